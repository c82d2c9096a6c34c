package export

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// message returns the commit's message. again says that the task has an earlier commit.
func (c commit) message(again bool) string {
	if c.task == nil {
		return "Add my own changes to " + oneLine(term.Few(c.mine)) + "\n\nThe next commit builds on them.\n"
	}
	var b strings.Builder
	subject := oneLine(c.task.Title)
	if again {
		subject += " (reworked)"
	}
	fmt.Fprintf(&b, "%s\n\nChecked:\n", subject)
	for i, criterion := range c.task.Criteria {
		hints := lo.Map(criterion.Hints, func(h plan.Hint, _ int) string { return "[" + h.Text + "]" })
		fmt.Fprintf(&b, "- %s", oneLine(criterion.Text+" "+strings.Join(hints, " ")))
		if c.task.AwaitsSignOff(i) {
			b.WriteString(" (not signed off yet)")
		}
		b.WriteString("\n")
	}
	if coverage := c.task.Latest.Coverage; coverage != nil && coverage.Status != step.NotApplicable {
		fmt.Fprintf(&b, "- coverage: %s\n", coverage)
	}
	fmt.Fprintf(&b, "\nTenaz-Task: %s\nTenaz-Verified-Tree: %s\n", c.task.ID, c.verified)
	for _, finding := range c.task.OpenFindings() {
		fmt.Fprintf(&b, "Tenaz-Open-Finding: %s\n", oneLine(finding.Label))
	}
	return b.String()
}

// oneLine joins text into one line, since git could read a further line as a trailer or the start of a patch.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
