package activities

import (
	"context"
	"os"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/sandbox"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// CheckOnce runs criteria in the checkout, outside any run.
func CheckOnce(ctx context.Context, c storage.Checkout, settings config.Config, criteria []plan.Criterion, progress step.Progress) ([]step.Check, error) {
	root := c.Root
	if err := learnSecretsAt(ctx, root); err != nil {
		return nil, err
	}
	// Only held-out hints get a sandbox, so that their hidden test files are not written into the user's tree.
	var confined proc.Runner
	if plan.HasHeldOut(criteria) && WhyNoSandbox(settings.Sandbox) == "" {
		confined.Sandbox = usualSandbox().With(sandbox.Write, absolutePaths(root, settings.Sandbox.Write)...)
		confined.Sandbox.Code = sandbox.Mount{Path: root, From: root, Access: sandbox.Write}
	}
	checks, err := check.Checker{
		Dir: root, Settings: settings, Environ: os.Environ(), LayOver: layOver(confined, root, c.Store),
		OnStart: func(h plan.Hint) { progress.Doing(step.Header{}, h.Text) },
		OnCheck: func(verdict step.Check) { maskedProgress{progress}.Checked(step.Header{}, verdict) },
	}.Criteria(ctx, criteria)
	maskChecks(checks)
	return checks, maskError(err)
}
