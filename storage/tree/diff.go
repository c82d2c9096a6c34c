package tree

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// ChangeKind is what became of a file.
type ChangeKind string

// The kinds of change. A rename is a deletion and an addition, and a new mode
// is a modification.
const (
	Added    ChangeKind = "added"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
)

// Change is a file that differs between two trees.
type Change struct {
	Path string
	Kind ChangeKind
}

// Changes returns the files that differ between two trees, sorted by path.
func (r *Repo) Changes(ctx context.Context, from, to step.Tree) ([]Change, error) {
	deltas, err := r.diff(ctx, from, to)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, d := range deltas {
		kind := Modified
		switch {
		case !d.from.exists():
			kind = Added
		case !d.to.exists():
			kind = Deleted
		}
		changes = append(changes, Change{d.path, kind})
	}
	return changes, nil
}

// ChangedPaths returns the sorted paths of the files that differ between two trees.
func (r *Repo) ChangedPaths(ctx context.Context, from, to step.Tree) ([]string, error) {
	deltas, err := r.diff(ctx, from, to)
	var paths []string
	for _, d := range deltas {
		paths = append(paths, d.path)
	}
	slices.Sort(paths)
	return paths, err
}

// Take returns a copy of the tree onto, with the named files and folders taken from the tree from. A path
// missing there is removed, and so is a file that is in the way of a new folder.
func (r *Repo) Take(ctx context.Context, onto, from step.Tree, paths []string) (step.Tree, error) {
	if len(paths) == 0 {
		return onto, nil
	}
	deltas, err := r.diff(ctx, onto, from)
	if err != nil {
		return "", err
	}
	named := map[string]bool{}
	for _, p := range paths {
		named[path.Clean(p)] = p != ""
	}
	edits := listing{}
	for _, d := range deltas {
		if named["."] || within(d.path, named) {
			edits[d.path] = d.to
		}
	}
	switch len(edits) {
	case 0:
		return onto, nil
	case len(deltas):
		return from, nil
	}
	return r.edit(ctx, onto, edits)
}

// within reports whether path, or a folder above it, is in the set.
func within(path string, set map[string]bool) bool {
	for ; path != ""; path = dirOf(path) {
		if set[path] {
			return true
		}
	}
	return false
}

// delta is one path that differs between two trees.
type delta struct {
	path     string
	from, to entry
}

func (r *Repo) diff(ctx context.Context, from, to step.Tree) ([]delta, error) {
	if from == to {
		return nil, nil
	}
	if err := checkIDs("tree", from, to); err != nil {
		return nil, err
	}
	deltas, err := r.objects.compare(ctx, nil, "", string(from), string(to))
	if err != nil {
		return nil, cmp.Or(r.CheckNotPruned(ctx, from, to), fmt.Errorf("compare snapshots: %w", err))
	}
	return deltas, nil
}

// compare appends the files that differ between two folders, in order of path. Either
// id may be "", for an empty folder.
func (o *objectReader) compare(ctx context.Context, deltas []delta, dir, from, to string) ([]delta, error) {
	old, oldErr := o.items(ctx, from)
	now, nowErr := o.items(ctx, to)
	err := cmp.Or(ctx.Err(), oldErr, nowErr)
	for err == nil && len(old)+len(now) > 0 {
		var a, b item
		switch {
		case len(now) == 0 || (len(old) > 0 && compareItems(old[0], now[0]) < 0):
			a, old = old[0], old[1:]
		case len(old) == 0 || compareItems(old[0], now[0]) > 0:
			b, now = now[0], now[1:]
		default:
			a, old = old[0], old[1:]
			b, now = now[0], now[1:]
		}
		switch {
		case a == b:
		case a.Mode == subtree || b.Mode == subtree:
			deltas, err = o.compare(ctx, deltas, join(dir, cmp.Or(a.name, b.name)), a.ID, b.ID)
		default:
			deltas = append(deltas, delta{join(dir, cmp.Or(a.name, b.name)), a.entry, b.entry})
		}
	}
	return deltas, err
}
