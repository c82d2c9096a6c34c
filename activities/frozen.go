package activities

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// frozen returns every glob that binds the step's task.
func (j job) frozen(base step.Base) plan.Globs {
	return slices.Concat(j.Task.Frozen, j.Settings.Verification.ProtectedPaths, base.Frozen)
}

// violations returns the frozen paths at which any of the trees differs from the base.
func (j job) violations(base step.Base, trees ...step.Tree) ([]string, error) {
	frozen := j.frozen(base)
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

// sourceSuffixes are never by-products, or code under test could write itself a
// test helper in a frozen folder.
var sourceSuffixes = []string{".go", ".py", ".rs", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".sh", ".rb", ".java"}

// noteByProducts adds to the base the files under frozen globs that the checks
// have just made. Files that they rewrote count only if the checks ran on code
// that no agent of this task had touched.
func (j job) noteByProducts(base *step.Base, left step.Tree, untouched bool) error {
	frozen := j.frozen(*base)
	if len(frozen) == 0 {
		return nil
	}
	changes, err := j.repo.Changes(j.keep, j.Input, left)
	if err != nil {
		return err
	}
	for _, c := range changes {
		if !frozen.Match(c.Path) || tree.IsCache(c.Path) || slices.Contains(sourceSuffixes, path.Ext(c.Path)) {
			continue
		}
		if !untouched {
			// Writing back a file that the agent deleted does not make it the checks' own.
			if _, err := j.repo.ReadFile(j.keep, base.Tree, c.Path); err == nil {
				continue
			}
		}
		if c.Kind == tree.Added || c.Kind == tree.Modified && untouched {
			base.ByProducts = append(slices.Clip(base.ByProducts), c.Path)
		}
	}
	return nil
}

// reliesOn reports whether the task counts on a file's being as the user left it.
func (j job) reliesOn(file string) bool {
	mayRead := func(h plan.Hint) bool {
		return h.Kind == plan.Shell || h.Kind == plan.HTTP || slices.Contains(h.Paths(), file)
	}
	return j.Task.Frozen.Match(file) || j.Settings.Verification.ProtectedPaths.Match(file) &&
		slices.ContainsFunc(j.Task.Criteria, func(c plan.Criterion) bool { return slices.ContainsFunc(c.Hints, mayRead) })
}

// behindLinks returns the frozen globs that begin with a symbolic link, as they
// read from where it leads. A snapshot holds the link, not what is behind it.
func (j job) behindLinks() plan.Globs {
	var globs plan.Globs
	for _, glob := range j.frozen(step.Base{}) {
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
