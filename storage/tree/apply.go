package tree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// Apply makes the change between two trees in the work tree. Each file is
// renamed into place whole, so after a kill the same call finishes the job.
//
// A file that already matches the new tree is skipped. A file that matches neither
// tree, or whose path goes through a symlink or another file, is left untouched and
// returned, sorted, as a conflict. The other files are still applied.
func (r *Repo) Apply(ctx context.Context, from, to step.Tree) (conflicts []string, err error) {
	return r.apply(ctx, from, to, syncEach)
}

// syncing says when the files that are written become safe on disk.
type syncing int

const (
	// syncEach syncs each file before renaming it, so a power cut leaves it either old or new.
	syncEach syncing = iota
	// syncByTheEnd syncs in the background, which is much faster. It suits a workspace,
	// which is written again after a crash.
	syncByTheEnd
)

func (r *Repo) apply(ctx context.Context, from, to step.Tree, when syncing) (conflicts []string, err error) {
	deltas, err := r.diff(ctx, from, to)
	if err != nil || len(deltas) == 0 {
		return nil, err
	}
	a := &applier{repo: r, when: when, began: time.Now(), arriving: pathSet{}, touched: map[string]bool{}}
	for _, d := range deltas {
		if !r.canContain(d.path) || d.to.Mode == submodule {
			return nil, fmt.Errorf("apply %s: %q is no place for a file of the work tree; nothing was changed", to, d.path)
		}
		if d.to.exists() {
			a.arriving.add(d.path, asFile)
		}
	}
	unlock, err := r.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	a.root, err = os.OpenRoot(r.checkout.Root)
	if err != nil {
		return nil, err
	}
	defer a.root.Close()
	a.syncs.SetLimit(syncsAtOnce)
	if err := errors.Join(a.apply(ctx, deltas), a.syncs.Wait()); err != nil {
		return nil, fmt.Errorf("apply %s: %w", to, err)
	}
	if len(a.conflicts) == 0 {
		r.loadIndex().advance(from, to, deltas)
	}
	slices.Sort(a.conflicts)
	return a.conflicts, nil
}

// advance updates the index after a change has been written, provided that the index was of the tree from. It
// records no metadata for the changed files, so the next snapshot still hashes them, but need not store them
// again.
func (x *index) advance(from, to step.Tree, deltas []delta) {
	if x.Tree != from || x.Files == nil {
		return
	}
	for _, d := range deltas {
		if d.to.exists() {
			x.Files[d.path] = indexed{Entry: d.to}
		} else {
			delete(x.Files, d.path)
		}
	}
	x.Tree = to
}

type applier struct {
	repo *Repo
	// root keeps every write inside the work tree, even if a folder is swapped
	// for a symlink after it was checked.
	root *os.Root
	// arriving are the files that the new tree adds or changes.
	arriving pathSet
	// touched are the folders to sync.
	touched   map[string]bool
	conflicts []string
	when      syncing
	began     time.Time
	syncs     errgroup.Group
}

// syncsAtOnce is how many files are synced in parallel, so that they share one commit of the disk's journal.
const syncsAtOnce = 16

func (a *applier) apply(ctx context.Context, deltas []delta) error {
	// Removals come first, to clear the way for files that become folders and
	// folders that become files.
	var writes []delta
	var blobs []string
	for _, d := range deltas {
		for dir := dirOf(d.path); dir != "" && !a.touched[dir]; dir = dirOf(dir) {
			a.touched[dir] = true
		}
		if d.to.exists() {
			writes, blobs = append(writes, d), append(blobs, d.to.ID)
		} else if err := errors.Join(ctx.Err(), a.remove(d)); err != nil {
			return err
		}
	}
	err := a.repo.objects.read(ctx, blobType, blobs, func(i int, content io.Reader) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return a.write(writes[i], content)
	})
	if err != nil {
		return err
	}
	a.touched["."] = true
	for dir := range a.touched {
		if info, err := a.root.Lstat(dir); err == nil && info.IsDir() && a.obstacle(dir) == "" {
			if err := storage.SyncDir(a.repo.abs(dir)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *applier) remove(d delta) error {
	if obstacle := a.obstacle(d.path); obstacle != "" {
		// A file or symlink has replaced a folder above the path, so there is nothing to remove.
		// It is a conflict only if someone else's symlink still leads to a file of that name.
		if _, err := os.Lstat(a.repo.abs(d.path)); err == nil && a.arriving[obstacle]&asFile == 0 {
			a.conflicts = append(a.conflicts, d.path)
		}
		return nil
	}
	info, have, err := a.inspect(d.path)
	switch {
	case err != nil:
		return err
	case info == nil:
	case have == d.from:
		if err := a.root.Remove(d.path); err != nil {
			return err
		}
	case info.IsDir() && a.arriving[d.path]&asFolder != 0:
		return nil
	default:
		a.conflicts = append(a.conflicts, d.path)
		return nil
	}
	// Remove the folders that are now empty. Do so even if the file was gone already,
	// since an earlier call may have been killed between the two steps.
	for dir := dirOf(d.path); dir != "" && a.arriving[dir]&asFolder == 0; dir = dirOf(dir) {
		if err := a.root.Remove(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return nil
}

func (a *applier) write(d delta, content io.Reader) error {
	if a.obstacle(d.path) != "" {
		a.conflicts = append(a.conflicts, d.path)
		return nil
	}
	temp := tempFor(d.path)
	if err := a.root.Remove(temp); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	info, have, err := a.inspect(d.path)
	if err != nil || have == d.to {
		return err
	}
	// An empty folder in the file's place can be removed without losing anything.
	if info != nil && info.IsDir() && !d.from.exists() && a.root.Remove(d.path) == nil {
		info = nil
	}
	if have != d.from || (info != nil && !have.exists()) {
		a.conflicts = append(a.conflicts, d.path)
		return nil
	}
	if dir := dirOf(d.path); dir != "" {
		if err := a.root.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	if err = a.create(temp, d.to.Mode, info, content); err == nil {
		err = a.root.Rename(temp, d.path)
	}
	if err != nil {
		_ = a.root.Remove(temp)
	}
	return err
}

// create writes a file that keeps the permissions of old, if that is a file.
func (a *applier) create(path string, m mode, old fs.FileInfo, content io.Reader) error {
	if m == symlink {
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return a.root.Symlink(string(target), path)
	}
	perm := fs.FileMode(0o666)
	if m == executable {
		perm = 0o777
	}
	f, err := a.root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	err = fill(f, m, old, content)
	if err == nil && a.when == syncByTheEnd {
		// Give every file the same modification time. Otherwise make would rebuild a generated file whose source
		// happened to be written after it.
		err = a.root.Chtimes(path, a.began, a.began)
	}
	if err != nil {
		return errors.Join(err, f.Close())
	}
	sync := func() error { return errors.Join(f.Sync(), f.Close()) }
	if a.when == syncEach {
		return sync()
	}
	a.syncs.Go(sync)
	return nil
}

func fill(f *os.File, m mode, old fs.FileInfo, content io.Reader) error {
	if old != nil && old.Mode().IsRegular() {
		perm := old.Mode().Perm()
		switch {
		case m == regular && perm&0o100 != 0:
			perm &^= 0o111
		case m == executable && perm&0o100 == 0:
			perm |= 0o100 | perm&0o044>>2
		}
		if err := f.Chmod(perm); err != nil {
			return err
		}
	}
	_, err := io.Copy(f, content)
	return err
}

// obstacle returns the first ancestor of path that exists but is not a folder, such as a file or a symlink.
func (a *applier) obstacle(path string) string {
	for i := range len(path) {
		if path[i] != '/' {
			continue
		}
		if info, err := os.Lstat(a.repo.abs(path[:i])); err == nil && !info.IsDir() {
			return path[:i]
		}
	}
	return ""
}

// inspect returns what is at path. The info is nil if nothing is, and the entry is
// zero for anything but a readable file or a symlink.
func (a *applier) inspect(path string) (fs.FileInfo, entry, error) {
	info, err := a.root.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
		return nil, entry{}, nil
	}
	if err != nil {
		return nil, entry{}, err
	}
	e, err := a.repo.hashFile(a.repo.abs(path))
	return info, e, err
}
