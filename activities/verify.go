package activities

import (
	"context"
	"os"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// verify runs every hint of a task, and looks for changes to frozen paths.
func (j job) verify(ctx context.Context) (step.Result, error) {
	checks, err := j.checker().Criteria(ctx, j.Task.Criteria)
	if err != nil {
		return step.Result{}, err
	}
	left, err := j.snapshot(j.Base.Rules)
	if err != nil {
		return step.Result{}, err
	}
	out := step.Checked{Checks: checks, Base: j.Base, Unresolved: j.unresolved(j.Base, left)}
	if err := j.noteByProducts(&out.Base, left, false); err != nil {
		return step.Result{}, err
	}
	// Before the checks as well as after, since code under test could put a
	// file back once it has served.
	if out.Violations, err = j.violations(out.Base, j.Input, left); err != nil {
		return step.Result{}, err
	}
	return step.Result{Tree: left, Checked: &out}, j.markModified(checks, left)
}

func (j job) checker() check.Checker {
	return check.Checker{
		Dir: j.checkout.Root, Settings: j.Settings, Runner: j.runner, Environ: os.Environ(),
		Held:    j.heldEnv(),
		Index:   j.checkout.IndexDir(),
		SHA256:  len(j.Input) == 64,
		OnStart: func(h plan.Hint) { j.progress.Doing(j.Header, h.Text) },
		OnCheck: func(c step.Check) { j.progress.Checked(j.Header, c) },
	}
}

// markModified flags the checks whose evidence is a file that the task changed.
func (j job) markModified(checks []step.Check, left step.Tree) error {
	if !slices.ContainsFunc(checks, func(c step.Check) bool { return len(c.Evidence) > 0 }) {
		return nil
	}
	changed, err := j.changed(j.Base.Tree, left)
	for i, c := range checks {
		checks[i].EvidenceModified = slices.ContainsFunc(c.Evidence, func(e step.Evidence) bool {
			return slices.Contains(changed, e.Path)
		})
	}
	return err
}
