package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/step"
)

// apply writes a recorded change into the work tree. It ignores cancellation, and is safe to repeat
// after a kill.
func apply(_ context.Context, j job) (step.Result, error) {
	out := step.Applied{Done: *j.Apply}
	wanted, err := j.repo.Take(j.keep, j.Apply.Left, j.Apply.Base, j.Apply.Contested)
	if err != nil {
		return step.Result{}, err
	}
	if out.Conflicts, err = j.repo.Apply(j.keep, j.Apply.Base, wanted); err != nil {
		return step.Result{}, err
	}
	kept, err := j.changed(wanted, j.Apply.Left)
	if err != nil {
		return step.Result{}, err
	}
	out.Conflicts = append(out.Conflicts, kept...)
	left, err := j.snapshotUnder(j.Apply.Rules)
	return step.Result{Tree: left, Applied: &out}, err
}

// land writes work that has passed into the user's tree, and keeps any edits that they have made meanwhile.
// On a conflict it returns the user's tree, and the engine then schedules a merge with that tree.
func land(_ context.Context, j job) (step.Result, error) {
	out := step.Applied{Done: *j.Apply}
	branch, err := j.repo.Branch(j.keep)
	if err != nil {
		return step.Result{}, err
	}
	if j.Branch != nil && branch != *j.Branch {
		out.OtherBranch = &branch
		return step.Result{Tree: j.Input, Applied: &out}, nil
	}
	now, err := j.snapshot()
	if err != nil {
		return step.Result{}, err
	}
	merged, conflicts, err := j.repo.Merge(j.keep, j.Apply.Base, now, j.Apply.Left)
	if err != nil {
		return step.Result{}, err
	}
	if len(conflicts) > 0 {
		out.Conflicts = slices.DeleteFunc(conflicts, isOtherSide)
		return step.Result{Tree: now, Applied: &out}, nil
	}
	if out.Conflicts, err = j.repo.Apply(j.keep, now, merged); err != nil || len(out.Conflicts) == 0 {
		return step.Result{Tree: j.Apply.Left, Applied: &out}, err
	}

	// Either the user has edited a file this very moment, or an ignored file is in the way.
	after, err := j.snapshot()
	if err != nil {
		return step.Result{}, err
	}
	notOld, err1 := j.changed(now, after)
	notNew, err2 := j.changed(merged, after)
	err = errors.Join(err1, err2)
	if err == nil && !slices.ContainsFunc(notOld, func(path string) bool { return slices.Contains(notNew, path) }) {
		err = fmt.Errorf("ignored files are in the way of %s; move them, and give the same command again to finish landing %s",
			strings.Join(out.Conflicts, ", "), j.TaskID)
	}
	return step.Result{Tree: after, Applied: &out}, err
}

// restore merges back in a task's shelved edits, which were taken out of the tree earlier. In a workspace,
// conflicts are left marked for the agent. In the user's tree, conflicting files are left as they are.
func restore(_ context.Context, j job) (step.Result, error) {
	out := step.Applied{Done: *j.Apply}
	merged, conflicts, err := j.repo.Merge(j.keep, j.Apply.Base, j.Input, j.Apply.Left)
	if err != nil {
		return step.Result{}, err
	}
	if j.Placement == step.Isolated {
		out.Done.Base, out.Done.Left = j.Input, merged
		out.Done.Conflicts = slices.Concat(j.Apply.Conflicts, conflicts)
	} else {
		if merged, err = j.repo.Take(j.keep, merged, j.Input, conflicts); err != nil {
			return step.Result{}, err
		}
		out.Conflicts = slices.DeleteFunc(conflicts, isOtherSide)
	}
	blocked, err := j.repo.Apply(j.keep, j.Input, merged)
	if err != nil {
		return step.Result{}, err
	}
	out.Conflicts = append(out.Conflicts, blocked...)
	if len(out.Conflicts) > 0 {
		if out.Done.Left, err = j.repo.Take(j.keep, out.Done.Left, out.Done.Base, out.Conflicts); err != nil {
			return step.Result{}, err
		}
	}
	left, err := j.snapshotUnder(j.Apply.Rules)
	return step.Result{Tree: left, Applied: &out}, err
}
