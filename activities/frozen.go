package activities

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// frozenGlobs returns the globs of all files that the step's task may not change.
func frozenGlobs(s step.Step, base step.Base) plan.Globs {
	return slices.Concat(s.Task.Frozen, s.Settings.Verification.ProtectedPaths, base.Frozen)
}

// frozenViolations returns the frozen paths at which any of the trees differs from the base.
func frozenViolations(j job, base step.Base, trees ...step.Tree) ([]string, error) {
	frozen := frozenGlobs(j.Step, base)
	if len(frozen) == 0 {
		return nil, nil
	}
	literals := frozen.Literals()
	var found []string
	for _, t := range slices.Compact(trees) {
		paths, err := j.changed(base.Tree, t)
		if err != nil {
			return nil, err
		}
		for _, p := range paths {
			excused := tree.IsCache(p) || slices.Contains(base.ByProducts, p)
			if frozen.Match(p) && (!excused || slices.Contains(literals, p)) {
				found = append(found, p)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}

// noteByProducts records in base.ByProducts the files under frozen globs that the checks have just created,
// so that the agent is not blamed for them. Files that the checks rewrote are recorded only if untouched is
// set, which means that no agent has worked on the code yet.
func noteByProducts(j job, base *step.Base, left step.Tree, untouched bool) error {
	frozen := frozenGlobs(j.Step, *base)
	if len(frozen) == 0 {
		return nil
	}
	changes, err := j.repo.Changes(j.keep, j.Input, left)
	if err != nil {
		return err
	}
	for _, c := range changes {
		// Source code is never a by-product, or code under test could write a test helper into a frozen folder.
		if !frozen.Match(c.Path) || tree.IsCache(c.Path) || lang.IsCode(c.Path) {
			continue
		}
		if !untouched && j.has(base.Tree, c.Path) {
			continue // the agent may have deleted it, for the checks to write it anew
		}
		if c.Kind == tree.Added || (c.Kind == tree.Modified && untouched) {
			base.ByProducts = append(slices.Clip(base.ByProducts), c.Path)
		}
	}
	return nil
}

// reliesOn reports whether a task needs a file to be as the user left it: the task freezes it,
// or it is a protected path that one of the task's hints may read.
func reliesOn(s step.Step, file string) bool {
	if s.Task.Frozen.Match(file) {
		return true
	}
	mayRead := func(h plan.Hint) bool {
		return h.Kind == plan.Shell || h.Kind == plan.HTTP || slices.Contains(h.Paths(), file)
	}
	return s.Settings.Verification.ProtectedPaths.Match(file) &&
		slices.ContainsFunc(s.Task.Criteria, func(c plan.Criterion) bool { return slices.ContainsFunc(c.Hints, mayRead) })
}

// frozenBehindLinks returns, for each frozen glob that starts at a symbolic link, the same glob at the
// link's target. A snapshot holds only the link, so changes behind it would go unseen.
func frozenBehindLinks(j job) plan.Globs {
	var globs plan.Globs
	for _, glob := range frozenGlobs(j.Step, step.Base{}) {
		start, rest := path.Clean(glob), ""
		if len(plan.Globs{start}.Literals()) == 0 {
			start, rest = doublestar.SplitPattern(start)
		}
		target, err := filepath.EvalSymlinks(filepath.Join(j.checkout.Root, start))
		if inside, ok := strings.CutPrefix(target, j.checkout.Root+"/"); err == nil && ok && inside != start {
			globs = append(globs, path.Join(inside, rest))
		}
	}
	return globs
}
