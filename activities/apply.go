package activities

import "github.com/tenaz/tenaz/workflow/step"

// apply writes a recorded change into the tree. It is not cut short, and
// after a kill it can be repeated.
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
	if out.Done.Left, err = j.repo.Take(j.keep, j.Apply.Left, j.Apply.Base, out.Conflicts); err != nil {
		return step.Result{}, err
	}
	left, err := j.snapshot(j.Apply.Rules)
	return step.Result{Tree: left, Applied: &out}, err
}
