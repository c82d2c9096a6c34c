package workflow

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Legacy is what a run hands to the one that replaces it, so that starting
// over does not turn unaccepted edits into the user's own.
type Legacy struct {
	// Tree, Rules, Held and Head are the last that a step reported.
	Tree  step.Tree   `json:"tree,omitempty"`
	Rules step.Rules  `json:"rules,omitempty"`
	Held  step.Held   `json:"held,omitempty"`
	Head  step.Commit `json:"head,omitempty"`
	// Cut and Call are as in step.ReconcileInput, and the edits as in step.Unaccepted.
	Cut        bool                      `json:"cut,omitempty"`
	Call       step.ID                   `json:"call,omitempty"`
	Abandoned  []step.Edits              `json:"abandoned,omitempty"`
	Leftovers  []step.Edits              `json:"leftovers,omitempty"`
	Objections map[plan.TaskID]Objection `json:"objections,omitempty"`
	// Unpublished says that there are lessons in the store, to be written into the tree.
	Unpublished bool `json:"unpublished,omitempty"`
}

// Legacy returns what a run that replaces this one has to know.
func (s *State) Legacy() Legacy {
	l := s.checkout.Legacy
	l.Cut, l.Call = s.cutOff()
	l.Objections = s.objections()
	l.Abandoned = slices.Concat(l.Abandoned, s.openEdits())
	if len(l.Abandoned)+len(l.Leftovers) == 0 {
		l.Held = "" // no agent is suspected of having changed them
	}
	return l
}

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
	if status == Failed || t.findings > 0 {
		edits := s.editsOf(t)
		edits.Doubted = status != Failed
		s.Leftovers = append(s.Leftovers, edits)
	}
}

// shelveIsolated keeps work that never reached the user's tree for the task's next start.
func (s *State) shelveIsolated(t *task) {
	s.soiled = append(s.soiled, t.workspace)
	if t.base.Tree != "" || len(t.brought) > 0 {
		t.shelf = new(s.editsOf(t))
		t.shelf.Base = t.origin
		if t.base.Tree == "" { // it got no further than bringing them back
			t.shelf = &t.brought[0]
		}
	}
}
