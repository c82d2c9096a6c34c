package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

type verification struct {
	OK      bool           `json:"ok"`
	Checked int            `json:"terminal_checked"`
	Changes []statusChange `json:"changes"`
}

type statusChange struct {
	Task        plan.TaskID     `json:"task_id"`
	From        workflow.Status `json:"from"`
	To          workflow.Status `json:"to"`
	FailedHints []string        `json:"failed_hints"`
}

func (c *cli) verifyCommand() *cobra.Command {
	return c.runsChecks(c.verify, &cobra.Command{
		Use:   "verify PRD",
		Short: "Check a run's settled tasks against the tree as it is now",
		Long:  "Check a run's settled tasks against the tree as it is now. No agent is called,\nand the run's record does not change.",
	})
}

func (c *cli) verify(ctx context.Context, p *app.Project, doc app.Document, as format) error {
	rechecks, err := p.Verify(ctx, doc, c.checkProgress(as))
	if c.screen.Idle(); err != nil {
		return err
	}
	result, code, reds := verification{Checked: len(rechecks), Changes: []statusChange{}}, exit.OK, 0
	for _, r := range rechecks {
		if !r.Green() {
			code = exit.Red
			reds++
		}
		if r.Status() != r.Task.Status {
			change := statusChange{Task: r.Task.ID, From: r.Task.Status, To: r.Status(), FailedHints: []string{}}
			for _, check := range step.Red(r.Checks) {
				change.FailedHints = append(change.FailedHints, check.Hint)
			}
			result.Changes = append(result.Changes, change)
		}
	}
	result.OK = reds == 0
	if as == asJSON {
		return cmp.Or(answer(c.stdout, "verify", result), exit.With(code))
	}

	c.screen.Printf("\n%s checked: %d green, %d red", term.Plural(len(rechecks), "settled task"), len(rechecks)-reds, reds)
	for _, r := range rechecks {
		switch was := r.Task.Status.Green(); {
		case was && !r.Green():
			c.screen.Printf("  %s had passed, and is red now", r.Task.ID)
		case was:
		case r.Green():
			c.screen.Printf("  %s had failed, and is green now; record that with `tenaz run %s --retry %[1]s`", r.Task.ID, term.Word(doc.Name))
		default:
			c.screen.Printf("  %s still fails (%s)", r.Task.ID, cmp.Or(r.Reason(), r.Task.Reason))
		}
	}
	return exit.With(code)
}
