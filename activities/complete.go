package activities

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// complete checks the final tree once every task has passed. It runs all tasks' criteria again and, if
// those pass, the completion gate: a Voyage plan's Verification list and the completion command.
func complete(ctx context.Context, j job) (step.Result, error) {
	result, err := recheck(ctx, j)
	if err != nil || !result.Completed.Passed() {
		return result, err
	}
	out := result.Completed
	if list := j.Complete.Verification; len(list) > 0 {
		if out.Verification, err = runChecks(ctx, j, j.checker(), WithCompletionTimeout(list, j.Settings)); err != nil {
			return step.Result{}, err
		}
	}
	if command := j.Settings.Verification.CompletionCommand; command != "" {
		checker := j.checker()
		checker.Settings.Verification.Policy = config.AnyShell // the command is the user's own
		hint := plan.Hint{Kind: plan.Shell, Text: "shell: " + command, Command: command}
		if strings.Contains(strings.TrimSpace(command), "\n") {
			hint.Command = "set -e\n" + command // the shell would judge only the last line
		}
		checks, err := runChecks(ctx, j, checker, WithCompletionTimeout([]plan.Criterion{{Hints: []plan.Hint{hint}}}, j.Settings))
		if err != nil {
			return step.Result{}, err
		}
		out.Command = &checks[0]
	}
	if len(out.GateChecks()) == 0 {
		return result, nil
	}
	return recheckIfMoved(ctx, j, result)
}

// WithCompletionTimeout returns a copy of criteria that has the completion gate's time limit.
func WithCompletionTimeout(criteria []plan.Criterion, settings config.Config) []plan.Criterion {
	criteria = slices.Clone(criteria)
	for i, c := range criteria {
		criteria[i].Hints = slices.Clone(c.Hints)
		for n := range c.Hints {
			criteria[i].Hints[n].Timeout = time.Duration(settings.Timeouts.CompletionSeconds) * time.Second
		}
	}
	return criteria
}
