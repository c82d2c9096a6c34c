package cli

import (
	"cmp"
	"context"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

type verification struct {
	OK           bool           `json:"ok"`
	Checked      int            `json:"terminal_checked"`
	Changes      []statusChange `json:"changes"`
	WithFindings []plan.TaskID  `json:"open_findings"`
	GateFailed   bool           `json:"gate_failed"`
}

type statusChange struct {
	Task        plan.TaskID     `json:"task_id"`
	From        workflow.Status `json:"from"`
	To          workflow.Status `json:"to"`
	FailedHints []string        `json:"failed_hints"`
}

func (c *cli) verifyCommand() *cobra.Command {
	return c.withChecks(&cobra.Command{
		Use:   "verify PRD",
		Short: "Check a run's settled tasks against the tree as it is now",
		Long:  "Check a run's settled tasks against the tree as it is now. No agent is called,\nand the run's record does not change.",
	}, c.verify)
}

func (c *cli) verify(ctx context.Context, p *app.Project, doc app.Document, as format) error {
	run, v, err := p.Verify(ctx, doc, c.checkProgress(as))
	c.screen.Idle()
	if err != nil {
		return err
	}
	result := verification{Checked: len(v.Tasks), Changes: []statusChange{}, WithFindings: []plan.TaskID{}}
	result.GateFailed = len(step.Red(v.Gates)) > 0
	reds, needsRetry := 0, false
	for _, r := range v.Tasks {
		recorded := run.Task(r.ID)
		if r.Status == workflow.Failed {
			reds++
		}
		// Passing checks are not enough to pass a failed task. It must also pass the coverage and guard
		// checks, which only `run --retry` runs.
		needsRetry = needsRetry || (recorded.Status == workflow.Failed && !recorded.Regressed())
		if len(r.Findings) > 0 {
			result.WithFindings = append(result.WithFindings, r.ID)
		}
		if r.Status != recorded.Status {
			hints := lo.Map(r.Red, func(c step.Check, _ int) string { return c.Hint })
			result.Changes = append(result.Changes, statusChange{r.ID, recorded.Status, r.Status, hints})
		}
	}
	code := exit.OK
	switch {
	case reds > 0, needsRetry, result.GateFailed:
		code = exit.Red
	case len(result.WithFindings) > 0:
		code = exit.Doubted
	}
	result.OK = code == exit.OK
	if as == asJSON {
		return cmp.Or(answer(c.stdout, "verify", result), exit.With(code))
	}

	c.screen.Printf("\n%s checked: %d green, %d red", term.Plural(len(v.Tasks), "settled task"), len(v.Tasks)-reds, reds)
	for _, r := range v.Tasks {
		c.printVerified(r, run.Task(r.ID), term.Word(doc.Name))
	}
	for _, check := range step.Red(v.Gates) {
		c.screen.Printf("  the completion gate is red: %s", check.Hint)
	}
	return exit.With(code)
}

func (c *cli) printVerified(r workflow.VerifiedTask, recorded *report.Task, prd string) {
	id := r.ID
	hadFailed, fails := recorded.Status == workflow.Failed, r.Status == workflow.Failed
	switch {
	case hadFailed && fails:
		c.screen.Printf("  %s still fails (%s)", id, r.Reason)
	case fails:
		c.screen.Printf("  %s had passed, and is red now", id)
	case recorded.Regressed():
		c.screen.Printf("  %s had regressed, and is green now; record that with `tenaz run %s`", id, prd)
	case hadFailed:
		c.screen.Printf("  %s had failed, and its checks are green now; it passes only through `tenaz run %s --retry %[1]s`", id, prd)
	}
	for _, finding := range r.Findings {
		c.screen.Printf("  %s has an open finding: %s", id, finding.Text)
	}
}
