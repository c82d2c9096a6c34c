package activities

import (
	"context"
	"path/filepath"
	"time"

	"github.com/tenaz/tenaz/activities/internal/prompt"
	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/step"
)

// workTree is a folder of code, and the repository that holds its snapshots.
type workTree struct {
	checkout storage.Checkout
	repo     *tree.Repo
	// keep is never cancelled, so that an interrupted step can still record what it left.
	keep context.Context
}

// changed returns the sorted paths that differ between two trees.
func (w workTree) changed(from, to step.Tree) ([]string, error) {
	return w.repo.ChangedPaths(w.keep, from, to)
}

// has reports whether a tree has a file at the path.
func (w workTree) has(t step.Tree, path string) bool { return w.repo.Has(w.keep, t, path) }

// lastWritten returns when a file last changed on disk. For a deleted file, that is when its folder did.
func (w workTree) lastWritten(path string) time.Time {
	for path = filepath.Join(w.checkout.Root, path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if at, err := storage.ChangedAt(path); err == nil {
			return at
		}
	}
	return time.Time{}
}

// promptDiff returns the start of a patch, one byte longer than a prompt shows, so that the prompt
// can say that it was cut. Secrets are masked, and files that the rules keep private are left out. If paths
// are given, the patch covers only those.
func (w workTree) promptDiff(rules step.Rules, from, to step.Tree, paths ...string) (string, error) {
	to, err := w.repo.Conceal(w.keep, rules, from, to)
	if err != nil {
		return "", err
	}
	var start patchStart
	err = w.repo.Preview(w.keep, &start, from, to, paths...)
	return secret.MaskRange(string(start), 0, min(len(start), prompt.MaxDiff+1)), err
}

// patchStart keeps as much of a patch as a prompt shows, and enough more to recognise a secret at the cut.
type patchStart []byte

func (b *patchStart) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), prompt.MaxDiff+secret.Reach-len(*b))]...)
	return len(p), nil
}
