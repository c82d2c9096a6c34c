package workflow

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// cutOff reports whether an unfinished step may have changed the user's tree. If that step is a model
// call, it returns its id too.
func (s *State) cutOff() (bool, step.ID) {
	cut, call := s.Cut, s.Call
	for _, o := range s.open {
		switch {
		case o.Workspace > 0, o.Kind == step.Merge:
		case o.paidFor:
			cut, call = true, o.ID
		case !o.Kind.Paid() && o.Kind != step.Reconcile:
			// The claim on a step that calls no model is not written to disk at once, so the step may have run
			// with no claim on record.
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

// leave records the edits that a task leaves unaccepted when it settles.
func (s *State) leave(t *task, status Status) {
	if t.workspace > 0 && status == Failed {
		s.shelveIsolated(t)
		return
	}
	if t.base.Tree == "" {
		return // it was skipped before its pre-flight had finished
	}
	// Drop the task's earlier leftovers. It took those edits over when it started, so they are part of its present
	// change.
	s.Leftovers = slices.DeleteFunc(slices.Clone(s.Leftovers), func(e step.Edits) bool { return e.Task == t.ID })
	// An empty change is recorded too, since the agent may have written to ignored files.
	if status == Failed || len(t.doubts()) > 0 {
		edits := s.editsOf(t)
		edits.HasFinding = status != Failed
		s.Leftovers = append(s.Leftovers, edits)
	}
}

// shelveIsolated saves the work in a task's workspace, so that the task's next start can restore it.
func (s *State) shelveIsolated(t *task) {
	s.dirtyWorkspaces = append(s.dirtyWorkspaces, t.workspace)
	if t.base.Tree != "" || len(t.restored) > 0 {
		t.shelf = new(s.editsOf(t))
		t.shelf.Base = t.origin
		if t.base.Tree == "" { // it stopped between the restore and the pre-flight
			t.shelf = &t.restored[0]
		}
	}
}
