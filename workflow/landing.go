package workflow

import (
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// isolation is the part of a task that runs in a workspace. Its work reaches
// the user's tree by landing, one task at a time: merge, verify again if that
// gave a new tree, and land.
type isolation struct {
	// workspace is zero for a task in the user's tree.
	workspace int
	// tree is its work, and origin the user's tree that this was built on.
	tree, origin step.Tree
	// restored are its own edits from the shelf, which are in no tree of the user's.
	restored []step.Edits

	// behind says that the user has changed their tree since, between invocations.
	behind bool
	// landing is set from its merge until it has landed or is red.
	landing bool
	merged  bool
	landed  bool
	// conflicts counts its merges that had any, and conflicted says that the
	// last is still to be acted on.
	conflicts  int
	conflicted bool
}

// fallBehind notes that the user's tree has moved, so that what they mended
// there reaches the task before anything more is checked or paid for.
func (t *task) fallBehind(home step.Tree) {
	if t.phase == notStarted && t.restored == nil {
		t.tree, t.origin = home, home
	} else {
		t.behind = !t.landing
	}
}

// mustLand reports whether green work has yet to reach the user's tree.
func (t *task) mustLand() bool {
	free := t.lastGate == step.Preflight && !t.suspect
	return t.workspace > 0 && t.reason == "" && !t.landed && !free && (t.landing || t.tree != t.origin)
}

func (s *State) land(t *task) []Event {
	switch {
	case s.checkoutBusy(t):
		return nil
	case t.merged:
		return s.schedule(step.Land, t)
	}
	return s.schedule(step.Merge, t)
}

func (t *task) mergedOnto(home step.Tree, m step.Merged) {
	t.stale = m.Work != t.tree
	t.origin, t.tree, t.base, t.merged, t.behind = home, m.Work, m.Base, t.landing, false
	if len(m.Base.Conflicts) > 0 {
		t.phase, t.conflicts = checked, t.conflicts+1
		t.stale, t.conflicted, t.reason, t.feedback.Conflicts = false, true, plan.MergeConflict, m.Base.Conflicts
		t.leaveLanding()
	}
}

// landedIn takes in a write to the user's tree. Where the user had got to a
// file first, the work is merged again.
func (t *task) landedIn(a step.Applied) {
	t.landed, t.merged = len(a.Conflicts) == 0, false
}

func (t *task) leaveLanding() { t.landing, t.merged = false, false }

// freeConflict reports whether the attempt goes back to its agent unjudged.
func (t *task) freeConflict() bool { return t.conflicted && t.conflicts == 1 && t.inAttempt }
