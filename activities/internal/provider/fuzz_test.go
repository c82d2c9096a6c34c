package provider

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// FuzzStream holds that where a stream is cut into writes changes nothing.
func FuzzStream(f *testing.F) {
	recorded, _ := filepath.Glob("testdata/*/4*.stdout")
	for _, path := range recorded {
		stream, _ := os.ReadFile(path)
		f.Add(stream[max(0, len(stream)-1500):], uint16(7))
	}
	f.Fuzz(func(t *testing.T, stream []byte, cut uint16) {
		for _, p := range config.Providers() {
			read := func(at int) Outcome {
				r := NewReader(Call{Model: config.Role{Provider: p}, Role: step.Executing, Scratch: "/nonexistent"}, func(step.Action) {})
				_, _ = r.Write(stream[:at])
				_, _ = r.Write(stream[at:])
				return r.Outcome(proc.Exit{}, "")
			}
			if a, b := read(0), read(int(cut)%(len(stream)+1)); a.Reply != b.Reply || a.Finished != b.Finished || (a.Fault == nil) != (b.Fault == nil) {
				t.Errorf("%s: %+v, or cut, %+v", p, a, b)
			}
		}
	})
}
