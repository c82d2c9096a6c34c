package change

import (
	"slices"
	"strings"
)

// Hunk is a run of lines that a change replaced. Either side may be empty. Lines keep their endings.
type Hunk struct {
	Old, New []string
	// Line is where the hunk begins in the new text, from 1.
	Line int
}

// Hunks returns the differences between two texts, in order.
func Hunks(old, now string) (hunks []Hunk) {
	oldLines, newLines := slices.Collect(strings.Lines(old)), slices.Collect(strings.Lines(now))
	added, removed := Diff(oldLines, newLines)
	for i, j := 1, 1; len(added)+len(removed) > 0; i, j = i+1, j+1 {
		h := Hunk{Line: j}
		for ; len(removed) > 0 && removed[0] == i; i, removed = i+1, removed[1:] {
			h.Old = append(h.Old, oldLines[i-1])
		}
		for ; len(added) > 0 && added[0] == j; j, added = j+1, added[1:] {
			h.New = append(h.New, newLines[j-1])
		}
		if h.Old != nil || h.New != nil {
			hunks = append(hunks, h)
		}
	}
	return hunks
}

// Revert returns the new text with each of the hunks taken back.
func Revert(now string, hunks []Hunk) string {
	lines := slices.Collect(strings.Lines(now))
	for _, h := range slices.Backward(hunks) {
		lines = slices.Replace(lines, h.Line-1, h.Line-1+len(h.New), h.Old...)
	}
	return strings.Join(lines, "")
}
