package workflow

import (
	"crypto/sha256"
	"fmt"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// fingerprint is the same for two attempts that failed in the same way. Output
// stays out of it, since timings, temporary paths and addresses differ each time.
func fingerprint(reason plan.Reason, f step.Feedback) string {
	h := sha256.New()
	fmt.Fprintf(h, "%s\nfrozen %q\nconflicts %q\n", reason, f.Violations, f.Conflicts)
	for _, c := range f.Red {
		fmt.Fprintf(h, "red %q %s %q\n", c.Hint, c.Reason, c.FailingTests)
	}
	if f.Coverage != nil {
		for _, file := range f.Coverage.Uncovered {
			fmt.Fprintf(h, "uncovered %q %d\n", file.Path, len(file.Lines))
		}
	}
	for _, g := range f.GateFailures {
		fmt.Fprintf(h, "guard %s %q\n", g.Guard, g.Path)
	}
	return fmt.Sprintf("sha256:%x", h.Sum(nil))
}
