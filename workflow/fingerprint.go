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
	fmt.Fprintf(h, "%s\nfrozen %q\n", reason, f.Violations)
	for _, c := range f.Red {
		fmt.Fprintf(h, "red %q %s %q\n", c.Hint, c.Reason, c.FailingTests)
	}
	return fmt.Sprintf("sha256:%x", h.Sum(nil))
}
