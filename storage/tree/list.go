package tree

import (
	"context"
	"fmt"
	"slices"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// maxSearched bounds how many files of one ignored folder Private lists.
const maxSearched = 200

// Private returns the absolute paths of the files that git does not track, or that the rules keep out of
// snapshots. It lists at most maxSearched files of an ignored folder, and none of a folder such as
// node_modules. It reuses the last walk of the work tree, if there was one.
func (r *Repo) Private(ctx context.Context, rules step.Rules) ([]string, error) {
	found := r.lastWalk.Load()
	if found == nil {
		w, err := r.walk(ctx, step.Scope{Rules: rules})
		if err != nil {
			return nil, err
		}
		found = &w.uncommitted
	}
	paths := slices.Clone(found.private)
	for _, dir := range found.skipped {
		if !isToolFolder(baseOf(dir), false) {
			files, _ := r.filesUnder(dir, maxSearched)
			paths = append(paths, files...)
		}
	}
	for i, path := range paths {
		paths[i] = r.abs(path)
	}
	return paths, nil
}

// Relist makes the next call of Private walk the work tree again.
func (r *Repo) Relist() { r.lastWalk.Store(nil) }

// Private is like Repo.Private, but neither opens nor creates the checkout's store.
func Private(ctx context.Context, c storage.Checkout) ([]string, error) {
	return (&Repo{checkout: c}).Private(ctx, "")
}

// List returns the paths that a snapshot of the checkout would hold, in order. It stores nothing.
func List(ctx context.Context, c storage.Checkout) ([]string, error) {
	found, err := (&Repo{checkout: c}).walk(ctx, step.Scope{})
	if err != nil {
		return nil, fmt.Errorf("list the files of %s: %w", c.Root, err)
	}
	return slices.Sorted(slices.Values(found.files)), nil
}
