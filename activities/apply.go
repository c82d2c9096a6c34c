package activities

import (
	"context"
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

// land writes work that has passed into the user's tree. A conflict normally means that the user has
// just edited the file, and the engine merges again. If the snapshot shows no such edit, an ignored
// file is in the way and merging again would never help, so that is an error.
func land(ctx context.Context, j job) (step.Result, error) {
	result, err := apply(ctx, j)
	if err != nil || len(result.Applied.Conflicts) == 0 {
		return result, err
	}
	notOld, err := j.changed(j.Apply.Base, result.Tree)
	if err != nil {
		return result, err
	}
	notNew, err := j.changed(j.Apply.Left, result.Tree)
	if err == nil && !slices.ContainsFunc(notOld, func(path string) bool { return slices.Contains(notNew, path) }) {
		err = fmt.Errorf("ignored files are in the way of %s; move them, and give the same command again to finish landing %s",
			strings.Join(result.Applied.Conflicts, ", "), j.TaskID)
	}
	return result, err
}

// restore merges a task's shelved edits back in. In a workspace, conflicts are left marked for the
// agent. In the user's tree, conflicting files are left as they are.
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
