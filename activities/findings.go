package activities

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// locateDoubted says of each of the step's doubted edits whether it is gone from a
// tree. It is gone once undoing it would change nothing, and back once making it
// would change nothing. In between, as when its lines have been rewritten, it
// stays what it was.
func (j job) locateDoubted(now step.Tree) ([]step.DoubtedEdit, error) {
	edits := slices.Clone(j.Doubted)
	for i, e := range edits {
		from, to := e.Left, e.Base
		if e.Gone {
			from, to = e.Base, e.Left
		}
		made, err := j.hasChange(now, from, to, e.Path)
		if err != nil {
			return nil, err
		}
		if made {
			edits[i].Gone = !e.Gone
		}
	}
	return edits, nil
}

// hasChange reports whether a tree holds the change between two others: to the
// file at path if the change touches that, and otherwise all of it.
func (j job) hasChange(now, from, to step.Tree, path string) (bool, error) {
	paths, err := j.changed(from, to)
	if err != nil {
		return false, err
	}
	if slices.Contains(paths, path) {
		if to, err = j.repo.Take(j.keep, from, to, []string{path}); err != nil {
			return false, err
		}
	}
	merged, conflicts, err := j.repo.Merge(j.keep, from, now, to)
	return merged == now && len(conflicts) == 0, err
}
