package activities

import (
	"context"
	"os"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// CheckOnce runs criteria in the folder root, outside any run. It needs no store.
func CheckOnce(ctx context.Context, root string, settings config.Config, criteria []plan.Criterion, progress step.Progress) ([]step.Check, error) {
	if err := learnSecretsAt(ctx, root); err != nil {
		return nil, err
	}
	checks, err := check.Checker{
		Dir: root, Settings: settings, Environ: os.Environ(),
		OnStart: func(h plan.Hint) { progress.Doing(step.Header{}, h.Text) },
		OnCheck: func(c step.Check) { maskedProgress{progress}.Checked(step.Header{}, c) },
	}.Criteria(ctx, criteria)
	maskChecks(checks)
	return checks, maskError(err)
}
