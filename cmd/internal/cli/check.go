package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
)

type checkAnswer struct {
	OK      bool          `json:"ok"`
	Results []checkResult `json:"results"`
	Manual  int           `json:"manual"`
}

type checkResult struct {
	Task    *plan.TaskID `json:"task_id"`
	Line    int          `json:"line"`
	Hint    string       `json:"hint"`
	Passed  bool         `json:"passed"`
	Reason  *plan.Reason `json:"failure_reason"`
	Message string       `json:"message,omitempty"`
}

func (c *cli) checkCommand() *cobra.Command {
	return c.withChecks(&cobra.Command{
		Use:   "check FILE",
		Short: "Run the criteria of a PRD or Voyage document once",
		Long:  "Run the criteria of a PRD or Voyage document once, on the tree as it is now.\nNo agent is called, and no state is kept.",
	}, c.check, asJUnit)
}

func (c *cli) check(ctx context.Context, p *app.Project, doc app.Document, as format) error {
	began := time.Now()
	checked, err := p.Check(ctx, doc, c.checkProgress(as))
	c.screen.Idle()
	if err != nil {
		return err
	}
	if !c.screen.Terminal() {
		for i, v := range checked.Verdicts {
			checked.Verdicts[i].Check = v.ForLog()
		}
	}
	result, code := checkAnswer{OK: true, Results: []checkResult{}, Manual: checked.Manual}, exit.OK
	var green, notRun int
	for _, v := range checked.Verdicts {
		r := checkResult{Task: lo.EmptyableToPtr(v.Task), Line: v.Line, Hint: v.Hint, Passed: v.Passed, Message: v.Message}
		if v.Passed {
			green++
		} else {
			r.Reason = &v.Reason
			result.OK, code = false, exit.Red
		}
		if v.Reason == plan.NotRun {
			notRun++
		}
		result.Results = append(result.Results, r)
	}
	if as == asJSON {
		return cmp.Or(answer(c.stdout, "check", result), exit.With(code))
	}
	if as == asJUnit {
		return cmp.Or(report.WriteChecksJUnit(c.stdout, doc.Path, began, checked.Verdicts), exit.With(code))
	}

	total := len(checked.Verdicts)
	c.screen.Printf("\n%s: %d green, %d red, %d NOT RUN", term.Plural(total, "check"), green, total-green-notRun, notRun)
	for _, v := range checked.Verdicts {
		if v.Reason == plan.NotRun {
			c.screen.Printf("  %s:%d: NOT RUN: %s", doc.Name, v.Line, v.Hint)
		} else if !v.Passed {
			c.screen.Printf("  %s:%d: %s: %s", doc.Name, v.Line, v.Reason, v.Hint)
		}
	}
	if checked.Manual > 0 {
		c.screen.Printf("  manual criteria, which are yours to check: %d", checked.Manual)
	}
	return exit.With(code)
}
