package prompt

import (
	"fmt"

	"github.com/charmbracelet/x/ansi"

	"github.com/tenaz/tenaz/workflow/step"
)

// maxOutput is how many bytes of the failed checks' output a prompt quotes in all.
const maxOutput = 24 << 10

// feedback describes what was wrong when the task was last checked. Before the first attempt, that check
// was the pre-flight.
func (p *page) feedback(f step.Feedback, lastWords string) {
	switch {
	case len(f.Red)+len(f.Violations)+len(f.GateFailures) == 0 && f.Coverage == nil:
		p.earlierWork(lastWords)
		return
	case f.Attempt == 0 && f.Coverage == nil && len(f.GateFailures) == 0:
		p.earlierWork(lastWords)
		p.heading("Where The Checks Stand")
		p.paragraph("These were red just before you began, as is expected of work not yet done.")
		p.redChecks(f.Red, "Red")
		return
	}
	p.heading("Previous Iteration Feedback")
	p.paragraph("The last attempt did not pass. Its edits are still in the tree.")
	if f.TimedOut {
		p.paragraph("It ran out of time and was stopped, so work in smaller steps.")
	}
	f.Violations, f.Conflicts = nil, nil // func Task has already put these at the top of the prompt
	p.failures(f)
	p.quote("The last attempt's reply ended like this, and may be wrong:", lastWords)
}

// earlierWork quotes the reply of the task's last agent when this call does not follow a failed attempt, as
// after --retry. That reply may ask a question, which a person's note in this prompt answers.
func (p *page) earlierWork(lastWords string) {
	if lastWords != "" {
		p.heading("Earlier Work On This Task")
		p.paragraph("An agent has worked on this task before. See what it left in the tree, and carry on from there.")
		p.quote("Its reply ended like this, and may be wrong:", lastWords)
	}
}

func (p *page) failures(f step.Feedback) {
	if len(f.Violations) > 0 {
		p.paragraph("## Failed: frozen files were changed")
		p.bullets(f.Violations)
	}
	if len(f.Conflicts) > 0 {
		p.paragraph("## Failed: its work clashes with other work in these files")
		p.bullets(f.Conflicts)
	}
	p.redChecks(f.Red, "Failed")
	if len(f.Discarded) > 0 {
		p.paragraph("## Files that the checks did not see")
		p.paragraph("Git ignores these paths, so what the last attempt wrote there was discarded before the checks ran. " +
			"Put code where git tracks it, and list dependencies in the project's manifest and lock file:")
		p.bullets(f.Discarded)
	}
	if f.Coverage != nil {
		p.coverage(*f.Coverage)
	}
	if len(f.GateFailures) > 0 {
		p.paragraph("## Failed: the checks are green, but they do not show that the code is right")
		bullets(p, f.GateFailures, func(g step.Finding) string { return fmt.Sprintf("%s: %s", g.Guard, g) })
		p.paragraph("Undo whatever keeps the tests from running or from failing, then make the code pass them.")
	}
}

func (p *page) coverage(c step.Covered) {
	p.paragraph("## Failed: coverage")
	p.paragraph("The criteria hold, but the tests have to run the code that this task changed. Coverage is %s.", c)
	if len(c.Uncovered) > 0 {
		p.paragraph("No test runs these lines. Add tests that check what they do, or remove them if they are not needed:")
		bullets(p, c.Uncovered, step.FileLines.String)
	}
	for _, gap := range c.Gaps {
		p.paragraph("Not measured: %s", gap)
	}
}

// redChecks lists failed checks under a label. It stops quoting their output once it has quoted maxOutput.
func (p *page) redChecks(red []step.Check, label string) {
	quoted := 0
	for _, c := range red {
		p.paragraph("## %s: [%s]", label, c.Hint)
		p.paragraph("%s: %s", c.Reason, ansi.Strip(c.Message))
		if len(c.FailingTests) > 0 {
			p.paragraph("Failing tests:")
			p.bullets(c.FailingTests)
		}
		if quoted < maxOutput {
			p.quote("Standard output:", c.Stdout.Text)
			p.quote("Standard error:", c.Stderr.Text)
		}
		quoted += len(c.Stdout.Text) + len(c.Stderr.Text)
	}
}
