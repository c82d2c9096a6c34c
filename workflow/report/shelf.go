package report

import "slices"

// Shelf is a failed task's change that was taken out of the tree.
type Shelf struct {
	Span
	// Name is that of its patch among the run's views.
	Name string
}

func (t *Task) shelve() {
	t.Shelved, t.Unlanded, t.Shelves = true, false, append(t.Shelves, t.shelf())
}

func (t *Task) shelf() Shelf { return Shelf{t.Span, stemOf(t.ID, len(t.Attempts)) + ".shelved.patch"} }

// Patches returns the task's changes that are not in the user's tree, or once were not.
func (t *Task) Patches() []Shelf {
	if t.Unlanded {
		return append(slices.Clip(t.Shelves), t.shelf())
	}
	return t.Shelves
}
