package report

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// ownChange tracks the edits that a task itself made, over all its rounds. A round starts with the checks that
// precede the agent's work, and ends when the task passes or fails. Task.Span differs: it covers only the
// latest round, and includes edits taken over from a failed attempt.
type ownChange struct {
	// earlier are the past rounds whose work is still in the tree.
	earlier []Span
	round   Span
	// base is the snapshot that the engine compares the current round's work with.
	base step.Tree
	// passed says that the round ended in a pass. restored says that it began by restoring edits set aside
	// earlier.
	passed, restored bool
}

// Changes returns what the task changed, in order, with a span for each round. For a task that changed
// nothing itself, it returns the edits that the task was judged on, if there are any.
func (t *Task) Changes() []Span {
	empty := func(s Span) bool { return s.From == s.To }
	if own := slices.DeleteFunc(append(slices.Clone(t.own.earlier), t.own.round), empty); len(own) > 0 {
		return own
	}
	return slices.DeleteFunc([]Span{t.Span}, empty)
}

// follow records the result of one of the task's steps.
func (c *ownChange) follow(h step.Header, result step.Result) {
	switch {
	case result.Merged != nil:
		c.round, c.base = Span{result.Tree, result.Merged.Work}, result.Merged.Base.Tree
	case h.Kind == step.Restore && result.Applied != nil:
		c.endRound(false)
		c.round, c.restored = Span{h.Input, result.Tree}, true
	case h.Kind.InCheckout(), h.Kind == step.Restore, result.Applied != nil:
		// These steps at most move the task's edits between folders, so there is nothing to record.
	case h.Kind == step.Preflight && result.Checked != nil:
		if !c.restored {
			c.endRound(slices.Contains(result.Checked.Inherited, h.TaskID))
			c.round.From = result.Tree
		}
		c.round.To, c.base = result.Tree, result.Checked.Base.Tree
		c.restored = false
	case result.Checked != nil:
		if c.round.From == c.base {
			c.round.From = result.Checked.Base.Tree
		}
		c.round.To, c.base = result.Tree, result.Checked.Base.Tree
	case c.round.From != "" && !c.passed:
		c.round.To = result.Tree
	}
}

// endRound closes the current round. It keeps the round's edits if the task passed, or if the next round
// builds on them (takenOver).
func (c *ownChange) endRound(takenOver bool) {
	if c.passed || takenOver {
		c.earlier = append(slices.Clip(c.earlier), c.round)
	}
	c.round, c.passed = Span{}, false
}

// reconciled updates the current round when a run is resumed. If the engine has moved the round's base, to
// leave out edits that the user made meanwhile, the round is measured from the new base.
func (c *ownChange) reconciled(e step.Edits) {
	if e.Base != c.base {
		c.round.From, c.base = e.Base, e.Base
	}
	c.round.To = e.Left
}

// Shelf is a failed task's change that was taken out of the tree.
type Shelf struct {
	Span
	// Name is the path of its patch file in the run's folder.
	Name string
}

func (t *Task) shelf() Shelf { return Shelf{t.Span, stemOf(t.ID, len(t.Attempts)) + ".shelved.patch"} }

// Patches returns the task's changes that are, or once were, kept outside the user's tree.
func (t *Task) Patches() []Shelf {
	if t.Unlanded {
		return append(slices.Clip(t.shelves), t.shelf())
	}
	return t.shelves
}
