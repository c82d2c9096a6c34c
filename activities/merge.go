package activities

import (
	"bytes"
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
	out.Base.Conflicts = nil
	for _, path := range conflicts {
		if tree.IsCache(path) || slices.Contains(j.Base.ByProducts, path) {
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

// unresolved returns the conflicted files that still hold more markers than the base's.
func (j job) unresolved(left step.Tree) []string {
	markers := func(t step.Tree, path string) int {
		content, _ := j.repo.ReadFile(j.keep, t, path)
		content = append([]byte("\n"), content...)
		return bytes.Count(content, []byte("\n<<<<<<< ")) + bytes.Count(content, []byte("\n>>>>>>> "))
	}
	return slices.DeleteFunc(slices.Clone(j.Base.Conflicts), func(path string) bool {
		return markers(left, path) <= markers(j.Base.Tree, path)
	})
}
