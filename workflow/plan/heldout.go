package plan

import (
	"io/fs"
	"slices"
)

// HeldOutDir holds the tests that agents are not shown, in a folder for each task. It is relative to the
// repository root.
const HeldOutDir = ".tenaz/held-out"

// HeldOutFile is a test, or a test's data, that the agent is not shown.
type HeldOutFile struct {
	// Path is where the file appears in the tree while a held-out hint runs.
	Path    string      `json:"path"`
	Content []byte      `json:"content"`
	Mode    fs.FileMode `json:"mode"`
}

// HasHeldOut reports whether any of the criteria has a held-out hint.
func HasHeldOut(criteria []Criterion) bool {
	return slices.ContainsFunc(criteria, func(c Criterion) bool {
		return slices.ContainsFunc(c.Hints, func(h Hint) bool { return h.HeldOut })
	})
}

// WithoutHeldOut returns the criteria without their held-out hints.
func WithoutHeldOut(criteria []Criterion) []Criterion {
	criteria = slices.Clone(criteria)
	for i, c := range criteria {
		criteria[i].Hints = slices.DeleteFunc(slices.Clone(c.Hints), func(h Hint) bool { return h.HeldOut })
	}
	return criteria
}
