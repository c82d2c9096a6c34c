package workflow

import (
	"cmp"
	"fmt"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// isolation is the part of a task that concerns its workspace. Work reaches the user's tree by
// landing, one task at a time: it is merged with what has landed since it began, verified again if
// that changed it, and written. Edits that the user makes while `tenaz run` is working are merged only
// in that last step, so that their unfinished work cannot fail a task.
type isolation struct {
	// workspace is zero for a task in the user's tree.
	workspace int
	// tree is the task's work. origin is the user's tree that the work was built on.
	tree, origin step.Tree
	// restored are the task's own earlier edits, which were set aside and have been put back in the workspace.
	restored []step.Edits

	// branch is the user's branch when the task started. Its work may land only there.
	branch *step.Branch

	landing landing
	// conflicts counts the task's merges that had conflicts.
	conflicts int
}

// landing is how far a task's work has got towards the user's tree.
type landing int

const (
	notLanding landing = iota
	behind             // the user's tree changed while the run was stopped, and must be merged in first
	conflicted         // the last merge had conflicts, which no agent has seen yet
	merging            // the work has passed, and is being merged
	merged             // it has been merged, and is written once it has been verified
	landed             // it is in the user's tree
)

// underWay reports whether the work has passed and is landing, so that no other task may land.
func (l landing) underWay() bool { return l == merging || l == merged || l == landed }

// fallBehind records that the user's tree has changed, so that the user's fixes reach the task
// before anything more is checked or paid for.
func (t *task) fallBehind(users step.Tree) {
	switch {
	case t.phase == notStarted && t.restored == nil:
		t.tree, t.origin = users, users
	case t.landing.underWay():
		t.landing = merging
	default:
		t.landing = behind
	}
}

// mustLand reports whether the task has passing work that is not yet in the user's tree.
func (t *task) mustLand() bool {
	if t.workspace == 0 || t.reason != "" || t.lastCheck == step.Preflight || t.landing == landed {
		return false
	}
	return t.landing.underWay() || t.tree != t.origin
}

func (s *State) land(t *task) []Event {
	switch {
	case s.checkoutBusy(t):
		return nil
	case t.origin == s.Tree: // there is nothing to merge
		return s.schedule(step.Land, t)
	}
	return s.schedule(step.Merge, t)
}

// mergedOnto records the result of merging the task's work with the user's tree.
func (t *task) mergedOnto(users step.Tree, m step.Merged) {
	if m.Work != t.tree {
		t.markUnverified()
	}
	t.origin, t.tree = users, m.Work
	t.base = m.Base
	switch {
	case len(m.Base.Conflicts) > 0:
		t.conflicts++
		t.phase, t.landing = checked, conflicted
		t.reason, t.feedback.Conflicts = plan.MergeConflict, m.Base.Conflicts
	case t.landing == merging:
		t.landing = merged
	default:
		t.landing = notLanding
	}
}

// landedIn records a write to the user's tree. If the work clashed with an edit of the user's, it is
// merged again, this time with their edits.
func (t *task) landedIn(a step.Applied) {
	t.landing = landed
	if len(a.Conflicts) > 0 {
		t.landing = merging
	}
}

// onOtherBranch reports whether the user has left the branch that the task's work is for.
func (s *State) onOtherBranch(t *task) bool {
	return t.status == InProgress && t.workspace > 0 && t.branch != nil && s.branch != nil && *t.branch != *s.branch
}

// pauseForBranch stops the run, and keeps the task's work in the store.
func (s *State) pauseForBranch(t *task) []Event {
	name := func(b step.Branch) string { return cmp.Or(string(b), "a detached HEAD") }
	message := fmt.Sprintf("%s was begun on %s, and the checkout is now on %s, so its work is kept and has not landed",
		t.ID, name(*t.branch), name(*s.branch))
	return s.stop(Paused, &step.Fault{Kind: step.OtherBranch, Message: message})
}

// firstConflict reports whether the attempt has just met the task's first merge conflict.
// The agent gets to resolve that one without spending an attempt.
func (t *task) firstConflict() bool {
	return t.landing == conflicted && t.conflicts == 1 && t.inAttempt
}
