package tree

import (
	"context"
	"fmt"
	"io"
	"path"
	"strings"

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

// Patch writes the change between two trees as a patch for git apply. Any paths
// narrow it to those files and folders; they are names, not patterns.
func (r *Repo) Patch(ctx context.Context, w io.Writer, from, to step.Tree, paths ...string) error {
	if len(paths) > 0 {
		// As arguments, many paths would overflow the command line.
		var err error
		if to, err = r.Take(ctx, from, to, paths); err != nil {
			return err
		}
	}
	if from == to {
		return nil
	}
	if err := checkIDs("tree", from, to); err != nil {
		return err
	}
	p := r.store.command(ctx, "diff-tree", "-r", "--patch", "--binary", "--no-renames", string(from), string(to), "--")
	p.Stdout = w
	return p.explain(p.Run())
}

// Take returns onto with the named files and folders as they are in from. What
// from lacks is removed, as is a file that stands where a folder must go.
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
	unlock, err := r.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	return r.newWriter(ctx).tree(onto, edits)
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
	if deltas, ok := r.recent.get(from, to); ok {
		return deltas, nil
	}
	records, err := r.store.records(ctx, nil, "diff-tree", "-r", "-z", "--raw", "--no-renames", string(from), string(to), "--")
	if err != nil {
		return nil, fmt.Errorf("compare snapshots: %w", err)
	}
	var deltas []delta
	for ; len(records) > 0; records = records[2:] {
		fields := strings.Fields(strings.TrimPrefix(records[0], ":"))
		if len(fields) != 5 || len(records) < 2 {
			return nil, fmt.Errorf("git diff-tree: unexpected line %q", records[0])
		}
		d := delta{path: records[1]}
		if fields[4] != "A" {
			d.from = entry{mode(fields[0]), fields[2]}
		}
		if fields[4] != "D" {
			d.to = entry{mode(fields[1]), fields[3]}
		}
		deltas = append(deltas, d)
	}
	r.recent.put(from, to, deltas)
	return deltas, nil
}
