package tree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// maxPacks is how many packs may gather, one a new tree, before the small ones
// are joined.
const maxPacks = 48

func (r *Repo) packs() string { return r.objects.packDir() }

// lockToAdd lets its caller, beside any others, write in the folder of packs.
// First it tidies that, if there is need and nobody is writing there.
func (r *Repo) lockToAdd(ctx context.Context) (unlock func(), err error) {
	path := filepath.Join(r.dir, "packs.lock")
	names, err := r.objects.scan()
	if err != nil {
		return nil, err
	}
	if litter, packs := survey(names); len(litter) > 0 || packs >= maxPacks {
		sole := flock.New(path)
		free, _ := sole.TryLock()
		if !free && packs >= 2*maxPacks {
			// Writers that keep overlapping must not put it off for ever.
			free, _ = sole.TryLockContext(ctx, lockRetry)
		}
		if free {
			r.tidy(ctx)
			_ = sole.Unlock()
		}
	}
	shared := flock.New(path)
	if _, err := shared.TryRLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("lock the snapshots: %w", err)
	}
	return func() { _ = shared.Unlock() }, nil
}

// survey picks out the files of unfinished writes, and counts the packs.
func survey(names []string) (litter []string, packs int) {
	for _, name := range names {
		switch {
		// A stale .keep file would keep its pack from being joined.
		case strings.HasPrefix(name, "tmp_"), strings.HasPrefix(name, ".tmp-"), strings.HasSuffix(name, ".keep"):
			litter = append(litter, name)
		case strings.HasSuffix(name, ".idx"):
			packs++
		}
	}
	return litter, packs
}

// tidy clears what a killed writer left, and joins small packs. It drops no object.
// A failure here costs only space or speed, so it fails no snapshot.
func (r *Repo) tidy(ctx context.Context) {
	names, _ := r.objects.scan()
	litter, packs := survey(names)
	for _, name := range litter {
		os.Remove(filepath.Join(r.packs(), name))
	}
	if packs >= maxPacks {
		_, _ = r.store.line(ctx, "repack", "--geometric=2", "-d", "-n", "-q", "--window=0", "--no-write-bitmap-index")
		_, _ = r.objects.scan()
	}
}

// addPack moves a synced pack into the store. Its index makes it count, so that goes last.
func (r *Repo) addPack(name, pack, index string) error {
	if err := os.Rename(pack, filepath.Join(r.packs(), name+".pack")); err != nil {
		return err
	}
	if err := os.Rename(index, filepath.Join(r.packs(), name+".idx")); err != nil {
		return err
	}
	_, err := r.objects.scan()
	return err
}

// syncClose syncs a folder that was just opened, where the file system can.
func syncClose(dir *os.File, err error) error {
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
