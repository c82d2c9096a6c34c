package activities

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/step"
)

// locateDoubted says of each of the step's doubted edits whether it is gone from a tree.
func (j job) locateDoubted(now step.Tree) ([]step.FindingEdit, error) {
	edits := slices.Clone(j.FindingEdits)
	for i, e := range edits {
		gone, err := j.isGone(e, now)
		if err != nil {
			return nil, err
		}
		edits[i].Gone = gone
	}
	return edits, nil
}

// isGone reports whether an edit has left a tree. It leaves once undoing it would
// change nothing, and is back once making it would change nothing. Either way it
// is present while the tree has its lines, even in another file.
func (j job) isGone(e step.FindingEdit, now step.Tree) (bool, error) {
	paths, err := j.changed(e.Base, e.Left)
	if err != nil {
		return false, err
	}
	if slices.Contains(paths, e.Path) {
		paths = []string{e.Path}
	}
	from, to := e.Left, e.Base
	if e.Gone {
		from, to = e.Base, e.Left
	}
	if to, err = j.repo.Take(j.keep, from, to, paths); err != nil {
		return false, err
	}
	merged, conflicts, err := j.repo.Merge(j.keep, from, now, to)
	if err != nil {
		return false, err
	}
	flipped := merged == now && len(conflicts) == 0
	if gone := e.Gone != flipped; !gone {
		return false, nil
	}
	present, err := j.hasLinesOf(e, paths, now)
	return !present, err
}

// hasLinesOf reports whether a tree has gained, in any file, all the lines that an
// edit added to the paths, and lacks there all the lines that the edit removed.
func (j job) hasLinesOf(e step.FindingEdit, paths []string, now step.Tree) (bool, error) {
	changedSince, err := j.changed(e.Base, now)
	if err != nil {
		return false, err
	}
	before, err1 := j.lines(e.Base, paths)
	after, err2 := j.lines(e.Left, paths)
	there, err3 := j.lines(now, paths)
	anywhere, err4 := j.lines(now, changedSince)
	if err := errors.Join(err1, err2, err3, err4); err != nil || maps.Equal(before, after) {
		return false, err
	}
	for line := range after {
		if !before[line] && !anywhere[line] {
			return false, nil
		}
	}
	for line := range before {
		if !after[line] && there[line] {
			return false, nil
		}
	}
	return true, nil
}

// lines returns the set of lines in some files of a tree, with all white space removed.
func (j job) lines(t step.Tree, paths []string) (map[string]bool, error) {
	set := map[string]bool{}
	for _, path := range paths {
		content, err := j.repo.ReadFile(j.keep, t, path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range strings.Lines(string(content)) {
			set[strings.Join(strings.Fields(line), "")] = true
		}
	}
	delete(set, "")
	return set, nil
}
