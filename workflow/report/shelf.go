package report

import "slices"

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
