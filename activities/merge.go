package activities

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/step"
)

// merge lays an isolated task's work over the user's tree as it is now. It
// writes no file: the result is checked first.
func (j job) merge() (step.Result, error) {
	now, err := j.snapshot(j.Base.Rules)
	if err != nil {
		return step.Result{}, err
	}
	out := step.Merged{Base: j.Base}
	var conflicts []string
	if out.Work, conflicts, err = j.repo.Merge(j.keep, j.Merge.Origin, now, j.Merge.Work); err != nil {
		return step.Result{}, err
	}
	// Two copies of what the checks write are nothing for an agent to resolve.
	var caches []string
	out.Base.Conflicts = j.unresolved(j.Base, j.Merge.Work)
	for _, path := range conflicts {
		if file := otherSide.ReplaceAllString(path, ""); tree.IsCache(file) || slices.Contains(j.Base.ByProducts, file) {
			caches = append(caches, path)
		} else {
			out.Base.Conflicts = append(out.Base.Conflicts, path)
		}
	}
	if out.Work, err = j.repo.Take(j.keep, out.Work, now, caches); err != nil {
		return step.Result{}, err
	}

	// The base moves along, except where it reached back past a failed attempt's edits.
	inherited, err := j.changed(j.Merge.Origin, j.Base.Tree)
	if err == nil {
		out.Base.Tree, err = j.repo.Take(j.keep, now, j.Base.Tree, inherited)
	}
	return step.Result{Tree: now, Merged: &out}, err
}

// otherSide matches the name under which a merge leaves the side of a conflict
// that it could not mark in the file itself.
var otherSide = regexp.MustCompile(`~(yours|you-deleted-it|they-deleted-it|[0-9a-f]{40,64})$`)

func isOtherSide(path string) bool { return otherSide.MatchString(path) }

// unresolved returns the conflicted files that still hold more markers than the
// base's, and the other sides that are still there.
func (j job) unresolved(base step.Base, left step.Tree) []string {
	markers := func(t step.Tree, path string) int {
		content, err := j.repo.ReadFile(j.keep, t, path)
		if err == nil && isOtherSide(path) {
			return 1
		}
		content = append([]byte("\n"), content...)
		return bytes.Count(content, []byte("\n<<<<<<< ")) + bytes.Count(content, []byte("\n>>>>>>> "))
	}
	return slices.DeleteFunc(slices.Clone(base.Conflicts), func(path string) bool {
		return markers(left, path) <= markers(base.Tree, path)
	})
}
