package tree

import (
	"context"
	"slices"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// maxSearched bounds how many files of one ignored folder Private lists.
const maxSearched = 200

// Private returns the absolute paths of the files that git does not track or that
// the rules withhold. Of an ignored folder it gives only the first few, and none
// if tools fill it. It lists the tree only if no snapshot has done so yet.
func (r *Repo) Private(ctx context.Context, rules step.Rules) ([]string, error) {
	found := r.lastWalk.Load()
	if found == nil {
		w, err := r.walk(ctx, step.Scope{Rules: rules})
		if err != nil {
			return nil, err
		}
		found = &w.leftOut
	}
	paths := slices.Clone(found.private)
	for _, dir := range found.skipped {
		if !isBulky(baseOf(dir), false) {
			files, _ := r.filesUnder(dir, maxSearched)
			paths = append(paths, files...)
		}
	}
	for i, path := range paths {
		paths[i] = r.abs(path)
	}
	return paths, nil
}

// Relist has the next call of Private list the tree again.
func (r *Repo) Relist() { r.lastWalk.Store(nil) }

// Private is Repo.Private for a checkout that need have no store.
func Private(ctx context.Context, c storage.Checkout) ([]string, error) {
	return (&Repo{checkout: c}).Private(ctx, "")
}
