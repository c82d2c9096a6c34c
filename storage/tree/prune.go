package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// Prune removes every snapshot except those in keep. It first writes those into a new pack, so a kill at any
// moment loses none of them. known lists other trees that the history names; asking for one later gives
// storage.ErrPruned instead of storage.ErrDamaged. No workspace may be in use.
func (r *Repo) Prune(ctx context.Context, keep, known []step.Tree) error {
	if err := r.prune(ctx, distinct(keep), distinct(known)); err != nil {
		return fmt.Errorf("prune the snapshots: %w", err)
	}
	return nil
}

func (r *Repo) prune(ctx context.Context, keep, known []step.Tree) error {
	unlock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	packs := flock.New(r.packsLockPath())
	if _, err := packs.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	defer packs.Close()

	// keep may name a tree that an earlier prune removed, for example if its task has since failed.
	lacking, err := r.Lacks(ctx, keep)
	if err != nil {
		return err
	}
	var revisions strings.Builder
	for _, t := range keep {
		if !slices.Contains(lacking, t) || !r.checkout.WasPruned(string(t)) {
			fmt.Fprintln(&revisions, t)
		}
	}
	objects, err := r.git.Output(ctx, strings.NewReader(revisions.String()), "rev-list", "--objects", "--stdin")
	if err != nil {
		return fmt.Errorf("%w: %w", storage.ErrDamaged, err)
	}
	hash, err := r.git.Output(ctx, strings.NewReader(objects), "pack-objects", "--quiet", "--window=0", filepath.Join(r.packDir(), "pack"))
	if err != nil {
		return err
	}

	known = slices.DeleteFunc(known, func(t step.Tree) bool { return slices.Contains(keep, t) })
	// Delete the index file, since the next snapshot would build on the tree that it names, which may be
	// pruned.
	if err := os.Remove(r.indexPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := errors.Join(storage.SyncDir(r.stateDir), storage.SyncDir(r.packDir()), storage.MarkPruned(r.checkout, known)); err != nil {
		return err
	}
	if err := r.removeObjectsExcept("pack-" + strings.TrimSpace(hash)); err != nil {
		return err
	}
	_, _, err = r.listPacks() // drops the caches
	return err
}

// removeObjectsExcept deletes all loose objects and temporary files, and every pack but one.
func (r *Repo) removeObjectsExcept(pack string) error {
	// Indexes go first, since git ignores a pack that has none.
	for _, pattern := range []string{"objects/pack/*.idx", "objects/pack/*", "objects/??", tempPrefix + "*"} {
		names, _ := fs.Glob(os.DirFS(r.dir), pattern) // fails only for a bad pattern
		for _, name := range names {
			if strings.HasPrefix(baseOf(name), pack) || baseOf(name) == ".keep-folder" {
				continue
			}
			if err := os.RemoveAll(filepath.Join(r.dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckNotPruned returns storage.ErrPruned if Prune has removed any part of one of the trees.
func (r *Repo) CheckNotPruned(ctx context.Context, trees ...step.Tree) error {
	marked := slices.DeleteFunc(distinct(trees), func(t step.Tree) bool { return !r.checkout.WasPruned(string(t)) })
	if len(marked) == 0 {
		return nil
	}
	lacking, err := r.Lacks(ctx, marked)
	if len(lacking) > 0 {
		return fmt.Errorf("a snapshot that this needs is no longer kept: %w", storage.ErrPruned)
	}
	return err
}
