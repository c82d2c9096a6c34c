package cli

import (
	"strings"
	"testing"
)

func TestZurdoCommandLines(t *testing.T) {
	for typed, want := range map[string]string{
		"check-models -q":                    "doctor -q",
		"run prd.md --analyze --static-only": "analyze prd.md --static-only",
		"--analyze prd.md":                   "analyze prd.md",
		"--no-prompt run --heal prd.md":      "heal --no-prompt prd.md",
		"steer prd.md task-a --note --heal":  "steer prd.md task-a --note --heal",
		"run prd.md":                         "run prd.md",
	} {
		if got := strings.Join(fromZurdo(new(cli).root(), strings.Fields(typed)), " "); got != want {
			t.Errorf("%s: got %s", typed, got)
		}
	}
}
