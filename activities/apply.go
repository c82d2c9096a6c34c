package activities

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/step"
)

// apply writes a recorded change into the tree. It is not cut short, and after
// a kill it can be repeated.
func (j job) apply() (step.Result, error) {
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
	left, err := j.snapshot(j.Apply.Rules)
	return step.Result{Tree: left, Applied: &out}, err
}

// land is apply for work that has passed. A conflict is normally an edit of the
// user's, which merging again takes in. If no snapshot shows one, it never will.
func (j job) land() (step.Result, error) {
	result, err := j.apply()
	if err != nil || len(result.Applied.Conflicts) == 0 {
		return result, err
	}
	notOld, err := j.changed(j.Apply.Base, result.Tree)
	if err != nil {
		return result, err
	}
	notNew, err := j.changed(j.Apply.Left, result.Tree)
	if err == nil && !slices.ContainsFunc(notOld, func(path string) bool { return slices.Contains(notNew, path) }) {
		err = fmt.Errorf("ignored files are in the way of %s; move them, and give the same command again to finish landing %s", strings.Join(result.Applied.Conflicts, ", "), j.TaskID)
	}
	return result, err
}

// restore merges shelved edits back in. In a workspace, what clashes is left
// marked for the agent; in the user's tree, it is left out.
func (j job) restore() (step.Result, error) {
	out := step.Applied{Done: *j.Apply}
	merged, conflicts, err := j.repo.Merge(j.keep, j.Apply.Base, j.Input, j.Apply.Left)
	if err != nil {
		return step.Result{}, err
	}
	if j.Placement == step.Isolated {
		out.Done.Base, out.Done.Left, out.Done.Conflicts = j.Input, merged, slices.Concat(j.Apply.Conflicts, conflicts)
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
	if out.Conflicts = append(out.Conflicts, blocked...); len(out.Conflicts) > 0 {
		if out.Done.Left, err = j.repo.Take(j.keep, out.Done.Left, out.Done.Base, out.Conflicts); err != nil {
			return step.Result{}, err
		}
	}
	left, err := j.snapshot(j.Apply.Rules)
	return step.Result{Tree: left, Applied: &out}, err
}
