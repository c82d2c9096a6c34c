package activities

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/guard"
	"github.com/tenaz/tenaz/workflow/step"
)

// reconcile is the first step whenever a run starts or resumes. It waits until every command of the
// previous invocation has ended. Then it finds what the user has changed since, and adds that to the base
// tree of each task's unaccepted edits, so that no task is judged for the user's change.
func reconcile(ctx context.Context, j job) (step.Result, error) {
	in := j.Reconcile
	j.doing("reading the tree")
	if err := j.runner.Await(ctx); err != nil {
		return step.Result{}, err
	}
	removeSpentSpools(j)
	if err := guard.Undo(j.checkout.Root, j.checkout.Store); err != nil {
		return step.Result{}, err
	}

	out := step.Reconciled{Rules: j.Base.Rules}
	var err error
	if out.RunnerSettings, err = recordRunnerSettings(j); err != nil {
		return step.Result{}, err
	}
	if out.Rules == "" || len(in.Open)+len(in.Abandoned)+len(in.Leftovers) == 0 {
		if out.Rules, err = j.repo.Rules(j.keep, j.Base.Rules); err != nil {
			return step.Result{}, err
		}
	}
	if err := j.repo.RemoveTempFiles(j.keep, out.Rules); err != nil {
		return step.Result{}, err
	}
	if out.Rules, err = j.repo.Withhold(j.keep, out.Rules, j.ID.Run()); err != nil {
		return step.Result{}, err
	}
	if out.IgnoredFrozen, err = leftOut(j, out.Rules, in.Literals); err != nil {
		return step.Result{}, err
	}
	branch, err := j.repo.Branch(j.keep)
	if err != nil {
		return step.Result{}, err
	}
	out.Branch = &branch
	j.IgnoredFrozen = out.IgnoredFrozen
	for _, e := range slices.Concat(in.Open, in.Abandoned, in.Leftovers) {
		j.Base.Frozen = slices.Concat(j.Base.Frozen, e.Frozen)
	}
	now, err := j.snapshotUnder(out.Rules)
	if err != nil {
		return step.Result{}, err
	}
	if j.Start == "" {
		if err := j.repo.RenewPrivate(j.keep); err != nil {
			return step.Result{}, err
		}
	}
	if err := j.repo.NotePrivate(j.keep, out.Rules, now); err != nil {
		return step.Result{}, err
	}
	result := step.Result{Tree: now, Reconciled: &out}
	if result.Ignored, err = j.repo.StampIgnored(j.keep, out.Rules); err != nil || j.Input == "" {
		return result, err
	}

	user, err := findUsersChange(j, now)
	if err != nil {
		return step.Result{}, err
	}
	out.Moved = user.files
	for _, e := range in.Open {
		if e, err = user.underOpen(e); err != nil {
			return step.Result{}, err
		}
		out.Open = append(out.Open, e)
	}
	if out.Abandoned, err = remaining(in.Abandoned, user.underOpen); err != nil {
		return step.Result{}, err
	}
	out.Leftovers, err = remaining(in.Leftovers, user.underLeftover)
	return result, err
}

// leftOut returns those of the paths that git ignores, or that the rules keep out of snapshots as private.
func leftOut(j job, rules step.Rules, paths []string) ([]string, error) {
	withheld, err := j.repo.Withheld(j.keep, rules, paths)
	if err != nil {
		return nil, err
	}
	found, err := j.repo.Ignored(j.keep, paths)
	return slices.Compact(slices.Sorted(slices.Values(append(found, withheld...)))), err
}

// remaining rebases edits, and drops those that become empty.
func remaining(edits []step.Edits, rebase func(step.Edits) (step.Edits, error)) ([]step.Edits, error) {
	var out []step.Edits
	for _, e := range edits {
		rebased, err := rebase(e)
		if err != nil {
			return nil, err
		}
		if rebased.Base != rebased.Left || e.Base == e.Left {
			out = append(out, rebased)
		}
	}
	return out, nil
}

// removeSpentSpools deletes the saved output of this run's model calls whose results are already recorded.
// A crash can leave it behind.
func removeSpentSpools(j job) {
	spools, _ := os.ReadDir(filepath.Dir(j.executor.spool(j.ID)))
	for _, s := range spools {
		if id := step.ID(s.Name()); id.Run() == j.ID.Run() && id != j.Reconcile.Call && !slices.Contains(j.Reconcile.Calls, id) {
			j.executor.Forget(id)
		}
	}
}
