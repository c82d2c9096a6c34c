package activities

import (
	"bytes"
	"context"
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/step"
)

// merge merges the work in a task's workspace with what has landed since the task began. It writes no
// file, because the result is verified before it lands.
func merge(_ context.Context, j job) (step.Result, error) {
	now, out := j.Input, step.Merged{Base: j.Base}
	var conflicts []string
	var err error
	if out.Work, conflicts, err = j.repo.Merge(j.keep, j.Merge.Origin, now, j.Merge.Work); err != nil {
		return step.Result{}, err
	}
	// A conflict in a cache or in a file that the checks write needs no agent: take the user's side.
	var caches []string
	out.Base.Conflicts = unresolved(j.workTree, j.Base, j.Merge.Work)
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

	// The user's present tree becomes the task's base, from which its change is measured. Files whose edits
	// the task took over from a failed attempt keep their old base, so that those edits are still judged.
	inherited, err := j.changed(j.Merge.Origin, j.Base.Tree)
	if err == nil {
		out.Base.Tree, err = j.repo.Take(j.keep, now, j.Base.Tree, inherited)
	}
	return step.Result{Tree: now, Merged: &out}, err
}

// otherSide matches the suffix of the extra file in which a merge leaves one side of a conflict that
// cannot be marked inline.
var otherSide = regexp.MustCompile(`~(yours|you-deleted-it|they-deleted-it|[0-9a-f]{40,64})$`)

func isOtherSide(path string) bool { return otherSide.MatchString(path) }

// unresolved returns the conflicts that remain in a tree: files with more conflict markers than in the
// base, and extra files that the merge left.
func unresolved(w workTree, base step.Base, left step.Tree) []string {
	markers := func(t step.Tree, path string) int {
		if isOtherSide(path) && w.has(t, path) {
			return 1
		}
		content, _ := w.repo.ReadFile(w.keep, t, path) // a missing or large file has no markers
		content = append([]byte("\n"), content...)
		return bytes.Count(content, []byte("\n<<<<<<< ")) + bytes.Count(content, []byte("\n>>>>>>> "))
	}
	return slices.DeleteFunc(slices.Clone(base.Conflicts), func(path string) bool {
		return markers(left, path) <= markers(base.Tree, path)
	})
}
