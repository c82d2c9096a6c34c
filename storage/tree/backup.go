package tree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Backup keeps the user's ignored files, which no snapshot holds, recoverable while commands work in the checkout.
// It holds a copy of each. Once an original has changed or gone, its copy moves to a numbered folder of the run and
// stays there. It never writes to the checkout, since the change may be the user's own, or their server's.
//
// Its only state is the copies themselves, so it carries on after a crash. Use it under the checkout's lock.
type Backup struct {
	repo *Repo
	// copies is shared by all runs, so that what a killed run has left is looked at by whichever comes next.
	copies string
	// Dir holds the run's numbered folders of earlier versions, from 1.
	Dir string
}

// maxVersioned is the size in bytes above which a run keeps only one earlier version of a file. A database, a log or
// a build's output changes at every step, and would otherwise fill the disk overnight.
const maxVersioned = 1 << 20

// Backup returns the backup for a run. It creates nothing.
func (r *Repo) Backup(run string) Backup {
	dir := filepath.Join(r.checkout.Store, "ignored")
	return Backup{repo: r, copies: filepath.Join(dir, "copies"), Dir: filepath.Join(dir, run)}
}

// Update sets aside the copies that are out of date, and copies the ignored files that have none, except caches.
// fits says whether there is room for a total size, of which some is still to be copied. The topmost ignored paths
// are taken from the smallest up, and those for which there is no room are returned.
func (b Backup) Update(ctx context.Context, scope step.Scope, fits func(total, toCopy uint64) bool) (tooLarge []string, err error) {
	current, err := b.setAside()
	if err != nil {
		return nil, err
	}
	tops, err := b.originals(ctx, scope, current)
	if err != nil {
		return nil, err
	}
	var total, toCopy uint64
	var missing []stamped
	for _, top := range tops {
		if len(top.missing) > 0 && !fits(total+top.size, toCopy+top.missingSize) {
			tooLarge = append(tooLarge, top.path)
			continue
		}
		total, toCopy, missing = total+top.size, toCopy+top.missingSize, append(missing, top.missing...)
	}
	if err := b.copyAll(ctx, missing); err != nil {
		return nil, fmt.Errorf("back up your ignored files: %w", err)
	}
	return tooLarge, nil
}

// ignoredTop is a topmost ignored path. missing are the files at or under it that have no copy.
type ignoredTop struct {
	path              string
	missing           []stamped
	size, missingSize uint64
}

// originals returns the topmost ignored paths, smallest first.
func (b Backup) originals(ctx context.Context, scope step.Scope, copied map[string]bool) ([]*ignoredTop, error) {
	ignored, err := b.repo.scanIgnored(ctx, scope, plan.HeldOutDir)
	tops := map[string]*ignoredTop{}
	for _, path := range ignored.tops {
		tops[path] = &ignoredTop{path: path}
	}
	kept := lo.Keyify(b.Changed())
	for _, f := range ignored.found {
		_, hasVersion := kept[f.path]
		if f.stamp.isDir() || IsCache(f.path) || slices.Contains(b.repo.logs, f.path) || (hasVersion && f.stamp.Size > maxVersioned) {
			continue
		}
		path := f.path
		for tops[path] == nil {
			path = dirOf(path)
		}
		top, size := tops[path], uint64(f.stamp.Size)
		if top.size += size; !copied[f.path] {
			top.missing, top.missingSize = append(top.missing, f), top.missingSize+size
		}
	}
	return slices.SortedFunc(maps.Values(tops), func(x, y *ignoredTop) int {
		return cmp.Or(cmp.Compare(x.size, y.size), cmp.Compare(x.path, y.path))
	}), err
}

func (b Backup) copyAll(ctx context.Context, files []stamped) error {
	if len(files) == 0 {
		return nil
	}
	// A copy gets its name only once it is whole.
	partial := b.copies + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.MkdirAll(partial, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, f := range files {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return b.copyFile(f, filepath.Join(partial, strconv.Itoa(i)))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return b.syncFolders(files)
}

// syncFolders makes the names of the files' copies survive a power cut, since an agent may now change the originals.
func (b Backup) syncFolders(files []stamped) error {
	folders := map[string]bool{b.repo.checkout.Store: true}
	for _, f := range files {
		for dir := filepath.Dir(filepath.Join(b.copies, f.path)); !folders[dir]; dir = filepath.Dir(dir) {
			folders[dir] = true
		}
	}
	for dir := range folders {
		// A folder is missing if its files vanished before they were copied.
		if err := storage.SyncDir(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (b Backup) copyFile(f stamped, temp string) error {
	original, err := openSource(b.repo.abs(f.path))
	if errors.Is(err, errNoFile) {
		return nil
	} else if err != nil {
		return err
	}
	defer original.close() //nolint:errcheck // only read
	if file, isFile := original.ReaderAt.(*os.File); isFile {
		err = writeLike(temp, file, f.stamp)
	} else {
		target, _ := io.ReadAll(io.NewSectionReader(original, 0, original.size))
		err = os.Symlink(string(target), temp)
	}
	if err != nil {
		return err
	}
	to := filepath.Join(b.copies, f.path)
	if err := os.RemoveAll(to); err != nil { // a folder that setAside has emptied may be in the way
		return err
	}
	return moveFile(temp, to)
}

// writeLike makes a synced file with the content, and with the stamp's permissions and modification time.
func writeLike(path string, content *os.File, like stamp) error {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, like.perm()|0o400)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Sync(), out.Close(), os.Chtimes(path, time.Time{}, time.Unix(0, like.Mtime)))
}

func moveFile(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// Close sets aside the copies that are out of date. If finished says that no command can still be at work in the
// checkout, it deletes the rest.
func (b Backup) Close(finished bool) error {
	if _, err := b.setAside(); err != nil || !finished {
		return err
	}
	return storage.RemoveTree(b.copies)
}

// setAside moves each copy whose original has changed or gone into a new numbered folder. It returns the others.
func (b Backup) setAside() (current map[string]bool, err error) {
	paths, err := filesIn(b.copies)
	if err != nil {
		return nil, err
	}
	last := 0
	folders, _ := os.ReadDir(b.Dir)
	for _, folder := range folders {
		n, _ := strconv.Atoi(folder.Name())
		last = max(last, n)
	}
	current = make(map[string]bool, len(paths))
	for _, path := range paths {
		if copied := filepath.Join(b.copies, path); isCopyOf(copied, b.repo.abs(path)) {
			current[path] = true
		} else if err := moveFile(copied, filepath.Join(b.Dir, strconv.Itoa(last+1), path)); err != nil {
			return nil, fmt.Errorf("keep the earlier version of %s: %w", path, err)
		}
	}
	return current, nil
}

// isCopyOf reports whether a copy still has its original's content. It reads them only if the metadata leaves a doubt.
func isCopyOf(copied, original string) bool {
	c, err1 := stampOf(copied)
	o, err2 := stampOf(original)
	switch {
	case err1 != nil || err2 != nil || c.Size != o.Size:
		return false
	case c.Mtime == o.Mtime && o.before(c):
		return true
	}
	sum, err1 := checksum(copied)
	other, err2 := checksum(original)
	return err1 == nil && err2 == nil && sum == other
}

// checksum identifies a file's content, or a symlink's target.
func checksum(path string) (string, error) {
	s, err := openSource(path)
	if err != nil {
		return "", err
	}
	defer s.close() //nolint:errcheck // only read
	h := sha256.New()
	_, err = io.Copy(h, io.NewSectionReader(s, 0, s.size))
	return fmt.Sprintf("%t %x", s.mode == symlink, h.Sum(nil)), err
}

// Changed returns the files of which the run has kept an earlier version, those nearest the top first.
func (b Backup) Changed() []string {
	paths, _ := filesIn(b.Dir)
	for i, path := range paths {
		_, paths[i], _ = strings.Cut(path, "/")
	}
	slices.SortFunc(paths, func(x, y string) int {
		return cmp.Or(strings.Count(x, "/")-strings.Count(y, "/"), cmp.Compare(x, y))
	})
	return slices.Compact(paths)
}

// filesIn lists the files and symlinks under a folder, which need not exist, as paths from it.
func filesIn(dir string) (paths []string, err error) {
	err = filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			paths = append(paths, path[len(dir)+1:])
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return paths, err
}
