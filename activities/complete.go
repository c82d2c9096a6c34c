package activities

import (
	"context"
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// complete judges the final tree, once every task has passed.
func (j job) complete(ctx context.Context) (step.Result, error) {
	var out step.Completed
	if command := j.Settings.Verification.CompletionCommand; command != "" {
		checks, err := j.checker().Criteria(ctx, []plan.Criterion{{Hints: []plan.Hint{{
			Kind: plan.Shell, Text: "shell: " + command, Command: command,
			Timeout: time.Duration(j.Settings.Timeouts.CompletionSeconds) * time.Second,
		}}}})
		if err != nil {
			return step.Result{}, err
		}
		out.Gate = &checks[0]
	}
	left, err := j.snapshot(j.Base.Rules)
	return step.Result{Tree: left, Completed: &out}, err
}
