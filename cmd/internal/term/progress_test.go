package term

import (
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/step"
)

func TestOnlyATerminalGetsHeldOutOutput(t *testing.T) {
	t.Parallel()
	for _, width := range []func() int{nil, func() int { return 80 }} {
		var out strings.Builder
		p := Progress{Screen: &Screen{out: &out, width: width}}
		p.Checked(step.Header{}, step.Check{HeldOut: true, Stdout: step.Output{Text: "want 4217"}})
		if got := out.String(); strings.Contains(got, "4217") != p.Terminal() || strings.Contains(got, "tenaz report") == p.Terminal() {
			t.Errorf("terminal %v: got %q", p.Terminal(), got)
		}
	}
}
