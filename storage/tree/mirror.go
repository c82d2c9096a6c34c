package tree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// Mirror keeps a workspace supplied with copies of the user's ignored files, and undoes what an agent writes to
// ignored paths. It copies rather than links, so no write can reach an original. It does not mount overlays,
// because a mount point cannot be deleted and `rm -rf dist` is a common check. Its state is kept only in memory:
// after a crash, a new Mirror starts from scratch.
type Mirror struct {
	// from is the user's checkout, or nil if that is on another machine. to is the workspace.
	from, to *Repo
	// latest is the newest modification time that a copy may get. It is earlier than any source file in the
	// workspace, so that a build tool never takes a copy of the user's build output to be up to date.
	latest time.Time
	// copied holds the metadata that each original had when it was copied.
	copied map[string]stamp
	// pristine maps each copied file's path to the copy's change time, as a Mark. A different time later shows
	// that the copy has been written to.
	pristine sync.Map
	// inodes holds the inode of each copied folder in the workspace, to detect one that has been replaced.
	inodes map[string]uint64
	// empty are the user's folders that are not ignored and have nothing in them.
	empty []string
}

// NewMirror deletes every ignored file in the workspace, and returns a Mirror that has copied nothing yet.
func NewMirror(ctx context.Context, from, workspace *Repo, scope step.Scope, created time.Time) (*Mirror, error) {
	m := &Mirror{from: from, to: workspace, latest: created.Add(-time.Second), copied: map[string]stamp{}, inodes: map[string]uint64{}}
	w, err := workspace.walk(ctx, scope)
	if err != nil {
		return nil, err
	}
	for _, path := range append(w.outside, ".tenaz") {
		if err := storage.RemoveTree(workspace.abs(path)); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Refresh copies the user's ignored files that are new or changed since the last call, and deletes
// the copies of those that are gone. It returns the paths that it touched. Files that checks have built stay.
func (m *Mirror) Refresh(ctx context.Context, scope step.Scope) (touched []string, err error) {
	if m.from == nil {
		return nil, nil
	}
	users, err := m.from.scanIgnored(ctx, scope)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(m.to.checkout.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()

	var stale []stamped
	known := 0
	for _, f := range users.found {
		was, ok := m.copied[f.path]
		if ok {
			known++
		}
		if was != f.stamp && (!was.isDir() || !f.stamp.isDir()) {
			stale, touched = append(stale, f), append(touched, f.path)
		}
	}
	if known < len(m.copied) {
		gone := maps.Clone(m.copied)
		for _, f := range users.found {
			delete(gone, f.path)
		}
		for path := range gone {
			_ = root.Remove(path) // a folder stays if a check has built something in it
			delete(m.copied, path)
			touched = append(touched, path)
		}
	}
	m.empty = users.empty
	if err := m.copyAll(ctx, root, stale); err != nil {
		return nil, fmt.Errorf("copy your ignored files into the workspace: %w", err)
	}
	return touched, nil
}

// MakeEmptyFolders creates the user's folders that no tree can hold, because they have no file.
func (m *Mirror) MakeEmptyFolders() {
	root, err := os.OpenRoot(m.to.checkout.Root)
	if err != nil {
		return
	}
	defer root.Close()
	for _, dir := range m.empty {
		_ = root.MkdirAll(dir, 0o777) // the task may have put a file there
	}
}

func (m *Mirror) copyAll(ctx context.Context, root *os.Root, files []stamped) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for _, f := range files {
		if ctx.Err() != nil {
			break
		}
		if !f.stamp.isDir() {
			group.Go(func() error {
				err := m.copyFile(root, f)
				if made, statErr := stampOf(m.to.abs(f.path)); statErr == nil {
					m.pristine.Store(f.path, Mark(made.Ctime))
				}
				return err
			})
		} else if err := m.makeFolder(root, f.path); err != nil {
			return errors.Join(err, group.Wait())
		}
	}
	cancelled := ctx.Err()
	if err := errors.Join(group.Wait(), cancelled); err != nil {
		return err
	}
	for _, f := range files {
		m.copied[f.path] = f.stamp
	}
	return nil
}

func (m *Mirror) makeFolder(root *os.Root, path string) error {
	if info, err := root.Lstat(path); err == nil && !info.IsDir() {
		_ = root.Remove(path)
	}
	if root.MkdirAll(path, 0o777) != nil {
		return storage.CheckRoom(root.Name()) // otherwise the task has put a file in the way
	}
	made, err := stampOf(m.to.abs(path))
	m.inodes[path] = made.Inode
	return err
}

// copyFile copies one of the user's files into the workspace. It skips a file that has gone or cannot be read, or
// whose folder the task has replaced with a file.
func (m *Mirror) copyFile(root *os.Root, f stamped) error {
	original, err := openSource(m.from.abs(f.path))
	if errors.Is(err, errNoFile) {
		return nil
	} else if err != nil {
		return err
	}
	defer original.close() //nolint:errcheck // only read
	err = m.writeCopy(root, f, original)
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		if errors.Join(root.RemoveAll(f.path), root.MkdirAll("./"+dirOf(f.path), 0o777)) != nil {
			return storage.CheckRoom(root.Name())
		}
		err = m.writeCopy(root, f, original)
	}
	if errors.Is(err, unix.ENOTDIR) {
		return nil
	}
	return err
}

func (m *Mirror) writeCopy(root *os.Root, f stamped, original *source) error {
	file, isFile := original.ReaderAt.(*os.File)
	if !isFile {
		target, _ := io.ReadAll(io.NewSectionReader(original, 0, original.size))
		return root.Symlink(string(target), f.path)
	}
	out, err := root.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.stamp.perm())
	if err != nil {
		return err
	}
	// Between two files, io.Copy makes a clone on file systems that can.
	_, err = io.Copy(out, file)
	if err := errors.Join(err, out.Close()); err != nil {
		return err
	}
	modified := time.Unix(0, min(f.stamp.Mtime, m.latest.UnixNano()))
	return root.Chtimes(f.path, modified, modified)
}

// Mark is a moment on the clock of the workspace's file system.
type Mark int64

// Now returns a mark that is after every write so far, and not after any later one.
func (m *Mirror) Now() (Mark, error) {
	first, err := m.to.fileTime()
	now := first
	for err == nil && now.Ctime == first.Ctime {
		if now, err = m.to.fileTime(); now.Ctime == first.Ctime {
			time.Sleep(time.Millisecond)
		}
	}
	return Mark(now.Ctime), err
}

// WrittenSince returns the topmost ignored paths in the workspace under which anything has changed.
func (m *Mirror) WrittenSince(ctx context.Context, scope step.Scope, since Mark) ([]string, error) {
	ignored, err := m.to.scanIgnored(ctx, scope)
	written := pathSet{}
	for _, f := range ignored.found {
		if Mark(f.stamp.Ctime) >= since {
			written.add(f.path, asFile)
		}
	}
	return slices.DeleteFunc(ignored.tops, func(top string) bool { return written[top] == 0 }), err
}

// Reset deletes every ignored file in the workspace that is not an untouched copy, such as what checks have
// built. After the next Refresh the workspace is as a new one would be, at far less cost.
// It returns the paths that it deleted.
func (m *Mirror) Reset(ctx context.Context, scope step.Scope) (deleted []string, err error) {
	ignored, err := m.to.scanIgnored(ctx, scope)
	if err != nil {
		return nil, err
	}
	kept := make(map[string]stamp, len(m.copied))
	for _, f := range ignored.found {
		original, isCopy := m.copied[f.path]
		if mark, _ := m.pristine.Load(f.path); isCopy && (mark == Mark(f.stamp.Ctime) || (original.isDir() && f.stamp.isDir())) {
			kept[f.path] = original
			continue
		}
		if err := storage.RemoveTree(m.to.abs(f.path)); err != nil {
			return nil, err
		}
		deleted = append(deleted, f.path)
	}
	m.copied = kept
	m.removeEmptyFolders(ignored.empty)
	return append(deleted, slices.DeleteFunc(ignored.empty, func(dir string) bool { return slices.Contains(m.empty, dir) })...), nil
}

// removeEmptyFolders removes the workspace's empty folders, except those that the user has too. A snapshot holds
// no empty folder, so a new workspace would not have them.
func (m *Mirror) removeEmptyFolders(dirs []string) {
	for _, dir := range dirs {
		for dir != "" && !slices.Contains(m.empty, dir) && unix.Rmdir(m.to.abs(dir)) == nil {
			dir = dirOf(dir)
		}
	}
}

// TakeBack deletes all that has been written to ignored paths in the workspace since the mark, and
// returns those paths. The next Refresh restores the user's own files among them.
func (m *Mirror) TakeBack(ctx context.Context, scope step.Scope, since Mark) (written []string, err error) {
	ignored, err := m.to.scanIgnored(ctx, scope)
	if err != nil {
		return nil, err
	}
	removed := map[string]bool{}
	// untouched has the paths that remain. It is true for those that have not changed.
	untouched := make(map[string]bool, len(ignored.found))
	for _, f := range ignored.found {
		changed := Mark(f.stamp.Ctime) >= since
		switch {
		case removed[dirOf(f.path)]:
			removed[f.path] = true
			if changed && !f.stamp.isDir() {
				written = append(written, f.path)
			}
		case !changed, f.stamp.isDir() && m.inodes[f.path] == f.stamp.Inode:
			untouched[f.path] = !changed
		default:
			// Remove a new folder with all of its content. Files that were moved in with it keep their old change
			// times, and so would look untouched.
			if err := storage.RemoveTree(m.to.abs(f.path)); err != nil {
				return nil, err
			}
			removed[f.path], written = true, append(written, f.path)
		}
	}
	// Forget the copies that are gone, so that Refresh restores them. Those deleted before the mark, as by a
	// build's clean-up, stay deleted.
	for path := range m.copied {
		if _, remains := untouched[path]; !remains && (within(path, removed) || !goneEarlier(path, untouched)) {
			delete(m.copied, path)
		}
	}
	m.removeEmptyFolders(ignored.empty)
	return written, nil
}

// goneEarlier reports whether a missing path was deleted before the mark. It was if the nearest remaining folder
// above it has not changed since.
func goneEarlier(path string, untouched map[string]bool) bool {
	for dir := dirOf(path); dir != ""; dir = dirOf(dir) {
		if unchanged, remains := untouched[dir]; remains {
			return unchanged
		}
	}
	return false
}
