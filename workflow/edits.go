package workflow

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// cutOff reports whether something may have changed the tree since the last
// result, and the agent's step if it was that.
func (s *State) cutOff() (bool, step.ID) {
	cut, call := s.Cut, s.Call
	for _, o := range s.open {
		switch {
		case o.Placement != step.InPlace, o.Kind == step.Merge:
		case o.paidFor:
			cut, call = true, o.ID
		case !o.Kind.Paid() && o.Kind != step.Reconcile:
			// Its claim is not synced, so it may have begun without one.
			cut = true
		}
	}
	return cut, call
}

func (s *State) openEdits() []step.Edits {
	var edits []step.Edits
	for _, t := range s.active {
		if t.base.Tree != "" && t.workspace == 0 {
			edits = append(edits, s.editsOf(t))
		}
	}
	return edits
}

func (s *State) editsOf(t *task) step.Edits {
	return step.Edits{
		Task: t.ID, Base: t.base.Tree, Left: s.treeOf(t),
		Rules: t.base.Rules, Frozen: slices.Concat(t.Frozen, t.base.Frozen),
		Conflicts: t.base.Conflicts, Contested: t.base.Contested, ByProducts: t.base.ByProducts, Baselines: t.base.Baselines,
	}
}

// leave notes what a task that has settled leaves unaccepted.
func (s *State) leave(t *task, status Status) {
	if t.workspace > 0 && status == Failed {
		s.shelveIsolated(t)
		return
	}
	// The task's base reached back past its own earlier leftovers.
	s.Leftovers = slices.DeleteFunc(slices.Clone(s.Leftovers), func(e step.Edits) bool { return e.Task == t.ID })
	// Even none are kept, since what an agent did may be in no tree.
	if status == Failed || len(t.found) > 0 {
		edits := s.editsOf(t)
		edits.HasFinding = status != Failed
		s.Leftovers = append(s.Leftovers, edits)
	}
}

// shelveIsolated keeps work that never reached the user's tree for the task's next start.
func (s *State) shelveIsolated(t *task) {
	s.dirtyWorkspaces = append(s.dirtyWorkspaces, t.workspace)
	if t.base.Tree != "" || len(t.restored) > 0 {
		t.shelf = new(s.editsOf(t))
		t.shelf.Base = t.origin
		if t.base.Tree == "" { // it got no further than bringing them back
			t.shelf = &t.restored[0]
		}
	}
}
