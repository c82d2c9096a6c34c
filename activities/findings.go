package activities

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/step"
)

// locateEdits returns a copy of the edits that findings are about, with Gone set on those that are no
// longer in the tree now.
func locateEdits(w workTree, edits []step.FindingEdit, now step.Tree) ([]step.FindingEdit, error) {
	edits = slices.Clone(edits)
	for i, e := range edits {
		gone, err := isGone(w, e, now)
		if err != nil {
			return nil, err
		}
		edits[i].Gone = gone
	}
	return edits, nil
}

// isGone reports whether an edit is no longer in the tree now. An edit that was present is gone once
// undoing it would change nothing. One that was gone is back once making it again would change nothing. In
// both cases it counts as present while the tree has its lines, even in another file.
func isGone(w workTree, e step.FindingEdit, now step.Tree) (bool, error) {
	if e.Secret != (step.Excerpt{}) {
		path, err := w.repo.FindInChanges(w.keep, e.Base, now, e.Secret)
		return path == "", err
	}
	paths, err := w.changed(e.Base, e.Left)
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
	if to, err = w.repo.Take(w.keep, from, to, paths); err != nil {
		return false, err
	}
	merged, conflicts, err := w.repo.Merge(w.keep, from, now, to)
	if err != nil {
		return false, err
	}
	flipped := merged == now && len(conflicts) == 0
	if gone := e.Gone != flipped; !gone {
		return false, nil
	}
	present, err := hasLinesOf(w, e, paths, now)
	if errors.Is(err, tree.ErrTooLarge) {
		return false, nil // the lines may be in the source file that cannot be read
	}
	return !present, err
}

// hasLinesOf reports whether the tree now still shows an edit's effect on the paths. Every line that the
// edit added must be in some changed file, and no line that it removed may be back in the paths.
func hasLinesOf(w workTree, e step.FindingEdit, paths []string, now step.Tree) (bool, error) {
	changedSince, err := w.changed(e.Base, now)
	if err != nil {
		return false, err
	}
	before, err1 := lines(w, e.Base, paths)
	after, err2 := lines(w, e.Left, paths)
	there, err3 := lines(w, now, paths)
	anywhere, err4 := lines(w, now, changedSince)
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
func lines(w workTree, t step.Tree, paths []string) (map[string]bool, error) {
	set := map[string]bool{}
	for _, path := range paths {
		content, err := w.repo.ReadFile(w.keep, t, path)
		if errors.Is(err, tree.ErrTooLarge) && lang.Of(path) == lang.NotCode {
			continue
		}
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
