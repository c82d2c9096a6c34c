package activities

import (
	"context"
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// verify runs every hint of a task, and looks for changes to frozen paths.
func verify(ctx context.Context, j job) (step.Result, error) {
	checks, err := j.checker().Criteria(ctx, j.Task.Criteria)
	if err != nil {
		return step.Result{}, err
	}
	left, err := j.snapshot()
	if err != nil {
		return step.Result{}, err
	}
	out := step.Checked{Checks: checks, Base: j.Base, Unresolved: unresolved(j.workTree, j.Base, left)}
	if err := noteByProducts(j, &out.Base, left, false); err != nil {
		return step.Result{}, err
	}
	// Look at the tree from before the checks too: the code under test could restore a frozen file
	// after using the edit.
	if out.Violations, err = frozenViolations(j, out.Base, j.Input, left); err != nil {
		return step.Result{}, err
	}
	return step.Result{Tree: left, Checked: &out}, markModified(j, checks, left)
}

// markModified flags the checks whose evidence is a file that the task changed.
func markModified(j job, checks []step.Check, left step.Tree) error {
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
