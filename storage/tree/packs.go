package tree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// maxPacks is how many packs may accumulate, one for each new tree, before the small ones are joined.
const maxPacks = 48

func (r *Repo) packDir() string { return filepath.Join(r.dir, "objects", "pack") }

func (r *Repo) packsLockPath() string { return filepath.Join(r.dir, "packs.lock") }

// lockPacks takes the shared lock that every writer holds while it adds a git pack. Before that, it compacts
// the packs under the exclusive lock, if they need it and nobody is writing.
func (r *Repo) lockPacks(ctx context.Context) (unlock func(), err error) {
	packs, temporary, err := r.listPacks()
	if err != nil {
		return nil, err
	}
	lock := flock.New(r.packsLockPath())
	if len(temporary) > 0 || len(packs) >= maxPacks {
		alone, _ := lock.TryLock()
		if !alone && len(packs) >= 2*maxPacks {
			// Wait for the other writers, which could otherwise postpone compacting for ever.
			alone, _ = lock.TryLockContext(ctx, lockRetry)
		}
		if alone {
			r.compact(ctx)
			_ = lock.Unlock()
		}
	}
	if _, err := lock.TryRLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("lock the snapshots: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// listPacks returns the names of the pack indexes, and of the files of unfinished writes.
// If a pack has gone since the last call, it drops the caches, which may name lost objects.
func (r *Repo) listPacks() (packs, temporary []string, err error) {
	o := r.objects
	o.mu.Lock()
	defer o.mu.Unlock()
	entries, err := os.ReadDir(r.packDir())
	if err != nil {
		return nil, nil, err
	}
	for _, e := range entries {
		switch name := e.Name(); {
		// A killed fast-import leaves a .keep file, which stops its pack from being joined.
		case strings.HasPrefix(name, "tmp_"), strings.HasPrefix(name, ".tmp-"), strings.HasSuffix(name, ".keep"):
			temporary = append(temporary, name)
		case strings.HasSuffix(name, ".idx"):
			packs = append(packs, name)
		}
	}
	if slices.ContainsFunc(o.packs, func(name string) bool { return !slices.Contains(packs, name) }) {
		o.folders, o.verified = nil, nil
		o.catFile.Reset()
	}
	o.packs = packs
	return packs, temporary, nil
}

// compact removes what killed writers left, and joins small packs. It drops no object.
// Errors are ignored, since a failure here costs only space or speed.
func (r *Repo) compact(ctx context.Context) {
	packs, temporary, _ := r.listPacks()
	for _, name := range temporary {
		os.RemoveAll(filepath.Join(r.packDir(), name))
	}
	if len(packs) >= maxPacks {
		_, _ = r.git.Line(ctx, "repack", "--geometric=2", "-d", "-n", "-q", "--window=0", "--no-write-bitmap-index")
	}
}
