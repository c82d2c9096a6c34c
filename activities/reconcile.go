package activities

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/workflow/step"
)

// reconcile opens an invocation. Once nothing from the last one is running, it
// joins what the user has changed since to the base of every unaccepted edit.
func (j job) reconcile(ctx context.Context) (step.Result, error) {
	in := j.Reconcile
	j.progress.Doing(j.Header, "reading the tree")
	if err := j.runner.Await(ctx); err != nil {
		return step.Result{}, err
	}
	j.sweepSpools()
	if err := j.undoGuards(); err != nil {
		return step.Result{}, err
	}

	out := step.Reconciled{Rules: j.Base.Rules}
	var err error
	if out.RunnerSettings, out.Overruled, err = j.hold(); err != nil {
		return step.Result{}, err
	}
	if out.Rules == "" || len(in.Open)+len(in.Abandoned)+len(in.Leftovers) == 0 {
		if out.Rules, err = j.repo.Rules(j.keep, j.Base.Rules); err != nil {
			return step.Result{}, err
		}
	}
	if out.Rules, err = j.repo.Withhold(j.keep, out.Rules, j.ID.Run()); err != nil {
		return step.Result{}, err
	}
	if out.IgnoredFrozen, err = j.leftOut(out.Rules, in.Literals, j.repo.Ignored); err != nil {
		return step.Result{}, err
	}
	if out.IgnoredTargets, err = j.leftOut(out.Rules, in.Targets, j.repo.WouldIgnore); err != nil {
		return step.Result{}, err
	}
	j.IgnoredFrozen = out.IgnoredFrozen
	for _, e := range slices.Concat(in.Open, in.Abandoned, in.Leftovers) {
		j.Base.Frozen = slices.Concat(j.Base.Frozen, e.Frozen)
	}
	now, err := j.snapshot(out.Rules)
	if err != nil || j.Input == "" {
		return step.Result{Tree: now, Reconciled: &out}, err
	}

	user, err := j.usersChange(now)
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
	return step.Result{Tree: now, Reconciled: &out}, err
}

// leftOut returns those of the paths that are ignored, or that the rules withhold.
func (j job) leftOut(rules step.Rules, paths []string, ignored func(context.Context, []string) ([]string, error)) ([]string, error) {
	withheld, err := j.repo.Withheld(j.keep, rules, paths)
	if err != nil {
		return nil, err
	}
	found, err := ignored(j.keep, paths)
	return slices.Compact(slices.Sorted(slices.Values(append(found, withheld...)))), err
}

// remaining rebases edits, and drops those that this leaves nothing of.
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

// sweepSpools removes this run's calls whose results were recorded just before a crash.
func (j job) sweepSpools() {
	spools, _ := os.ReadDir(filepath.Dir(j.spool(j.ID)))
	for _, s := range spools {
		if id := step.ID(s.Name()); id.Run() == j.ID.Run() && id != j.Reconcile.Call && !slices.Contains(j.Reconcile.Calls, id) {
			j.Forget(id)
		}
	}
}

// usersChange is what the user did between two invocations.
type usersChange struct {
	job
	now step.Tree
	// since and head are the commits before and after.
	since, head step.Commit
	// paths differ from the last known tree. After a crash there are none: the
	// step that was cut off may have changed them, so only commits count.
	paths []string
	// contested are all that the user may have changed.
	contested []string
	files     int
}

func (j job) usersChange(now step.Tree) (usersChange, error) {
	u := usersChange{job: j, now: now, since: j.headWhenLastStepEnded()}
	var err error
	if u.head, err = j.repo.Head(j.keep); err != nil {
		return u, err
	}
	if u.contested, err = j.changed(j.Input, now); err != nil || !j.Reconcile.Cut {
		u.paths, u.files = u.contested, len(u.contested)
		return u, err
	}
	if exit, _ := proc.Receipt(j.spool(j.Reconcile.Call)); j.Reconcile.Call != "" {
		u.contested = slices.DeleteFunc(u.contested, func(path string) bool { return !j.lastWritten(path).After(exit.Ended) })
	}
	committed, err := u.adopt(j.Input)
	if err != nil {
		return u, err
	}
	paths, err := j.changed(j.Input, committed)
	u.files = len(paths)
	return u, err
}

// headWhenLastStepEnded keeps commits that an agent made before a crash from
// being taken for the user's.
func (j job) headWhenLastStepEnded() step.Commit {
	if j.Reconcile.Call == "" {
		return j.Reconcile.Head
	}
	exit, err := proc.Receipt(j.spool(j.Reconcile.Call))
	switch {
	case err == nil:
		return step.Commit(exit.Witness)
	case errors.Is(err, proc.ErrNoReceipt):
		if head, ok := j.repo.HeadAt(j.keep, exit.Ended.Add(lastSignOfLife)); ok {
			return head
		}
	}
	return j.Reconcile.Head
}

func (u usersChange) adopt(base step.Tree) (step.Tree, error) {
	if u.since == u.head || u.head == "" {
		return base, nil
	}
	return u.repo.Adopt(u.keep, base, u.now, u.since, u.head)
}

// underOpen rebases edits that reach up to the tree as it is now. A file that
// the agent changed stays the agent's until the user commits it.
func (u usersChange) underOpen(e step.Edits) (step.Edits, error) {
	agents, err := u.changed(e.Base, e.Left)
	if err != nil {
		return e, err
	}
	slices.Sort(agents)
	users := slices.DeleteFunc(slices.Clone(u.paths), func(path string) bool {
		_, found := slices.BinarySearch(agents, path)
		return found
	})
	if e.Base, err = u.adopt(e.Base); err != nil {
		return e, err
	}
	e.Left, e.Contested = u.now, slices.Concat(e.Contested, u.contested)
	e.Base, err = u.repo.Take(u.keep, e.Base, u.now, users)
	return e, err
}

// underLeftover drops from a failed task's edits the files that have since been
// put back or committed.
func (u usersChange) underLeftover(e step.Edits) (step.Edits, error) {
	paths, err := u.changed(e.Base, e.Left)
	if err != nil {
		return e, err
	}
	if e.Base, err = u.adopt(e.Base); err != nil {
		return e, err
	}
	if e.Contested, err = u.contest(e, paths, u.now); err != nil {
		return e, err
	}
	e.Left, err = u.repo.Take(u.keep, e.Base, u.now, paths)
	return e, err
}

// contest returns the contested files of a task's edits, with any of its paths
// that somebody else has written to since.
func (j job) contest(e step.Edits, paths []string, now step.Tree) ([]string, error) {
	since, err := j.changed(e.Left, now)
	since = slices.DeleteFunc(since, func(path string) bool { return !slices.Contains(paths, path) || slices.Contains(e.Contested, path) })
	return slices.Concat(e.Contested, since), err
}
