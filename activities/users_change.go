package activities

import (
	"errors"
	"slices"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/workflow/step"
)

// lastSignOfLife is how long a model call's supervisor process may have lived after it last wrote to its folder.
const lastSignOfLife = 2 * time.Second

// usersChange is what the user did between two invocations.
type usersChange struct {
	workTree
	now step.Tree
	// since is the commit that was checked out when the last step ended. head is the one checked out now.
	since, head step.Commit
	// paths are the files that differ from the last recorded tree. After a crash this is empty: the step
	// that was cut off may have changed them, so only commits count as the user's.
	paths []string
	// contested are the paths that the user may have changed.
	contested []string
	files     int
}

func findUsersChange(j job, now step.Tree) (usersChange, error) {
	u := usersChange{workTree: j.workTree, now: now, since: headWhenLastStepEnded(j)}
	var err error
	if u.head, err = j.repo.Head(j.keep); err != nil {
		return u, err
	}
	if u.contested, err = j.changed(j.Input, now); err != nil || !j.Reconcile.Cut {
		u.paths, u.files = u.contested, len(u.contested)
		return u, err
	}
	if exit, _ := proc.Receipt(j.executor.spool(j.Reconcile.Call)); j.Reconcile.Call != "" {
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

// headWhenLastStepEnded returns the commit that was checked out when the last step ended. Only later
// commits are the user's: an agent may have committed before a crash.
func headWhenLastStepEnded(j job) step.Commit {
	if j.Reconcile.Call == "" {
		return j.Reconcile.Head
	}
	exit, err := proc.Receipt(j.executor.spool(j.Reconcile.Call))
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

// underOpen rebases the edits of an open task, one still in progress, onto the user's change. A file that
// the agent changed still counts as the agent's until the user commits it.
func (u usersChange) underOpen(e step.Edits) (step.Edits, error) {
	agents, err := u.changed(e.Base, e.Left)
	if err != nil {
		return e, err
	}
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
	if e.Contested, err = contested(u.workTree, e, paths, u.now); err != nil {
		return e, err
	}
	e.Left, err = u.repo.Take(u.keep, e.Base, u.now, paths)
	return e, err
}

// contested returns e.Contested, plus those of the paths that somebody has written to since the edits
// were made.
func contested(w workTree, e step.Edits, paths []string, now step.Tree) ([]string, error) {
	since, err := w.changed(e.Left, now)
	since = slices.DeleteFunc(since, func(path string) bool { return !slices.Contains(paths, path) || slices.Contains(e.Contested, path) })
	return slices.Concat(e.Contested, since), err
}
