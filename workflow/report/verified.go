package report

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// noteTrees follows the user's tree, and the one that a task would pass on.
func (r *Run) noteTrees(h step.Header, result step.Result) {
	if h.Placement == step.InPlace {
		r.sinceVerified = append(r.sinceVerified, result.Tree)
	}
	switch t := r.byID[h.TaskID]; {
	case t == nil:
	case h.Kind == step.Land: // its tree also has whatever the user has written since the merge
	case result.Merged != nil:
		t.tree = result.Merged.Work
	case h.Kind == step.Preflight && h.Placement == step.Isolated && result.Checked != nil && !result.Checked.Suspect:
		t.tree = h.Input // what these checks wrote never lands
	case !h.Kind.Paid():
		t.tree = result.Tree
	}
}

// verifiedBy takes the tree that a task has passed on. One that landed nothing
// passed on a copy of the user's tree, which others' work may have overtaken.
func (r *Run) verifiedBy(t *Task) {
	i := max(len(r.sinceVerified)-1, 0)
	if t.Unlanded {
		i = slices.Index(r.sinceVerified, t.tree)
	}
	if i >= 0 {
		r.Verified, r.sinceVerified = t.tree, r.sinceVerified[i:]
	}
}
