package activities

import (
	"slices"
	"strings"
	"testing"
)

func TestARefusalIsFoundWhereverTheOutputIsSplit(t *testing.T) {
	t.Parallel()
	filler := strings.Repeat("x", 300)
	for message, want := range map[string]bool{"Read-only file system": true, "EROFS": true, "read-only file": false} {
		output := []byte(filler + message + filler)
		for size := 1; size <= len(output); size++ {
			var f refusalFinder
			for part := range slices.Chunk(output, size) {
				must(f.Write(part))
			}
			if f.found != want {
				t.Fatalf("%q in writes of %d bytes: found is %v", message, size, f.found)
			}
		}
	}
}
