package tree

import (
	"context"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// ignoredFiles is all that a work tree has besides the files of its snapshot.
type ignoredFiles struct {
	// tops are the topmost ignored paths.
	tops []string
	// found are those paths and all that is under them. A folder comes before its content.
	found []stamped
	// empty are the folders that are not ignored and have nothing in them.
	empty []string
}

func (s stamp) isDir() bool { return s.Mode&unix.S_IFMT == unix.S_IFDIR }

// scanIgnored lists what a snapshot with the scope leaves out, and what is at any further paths.
func (r *Repo) scanIgnored(ctx context.Context, scope step.Scope, more ...string) (ignoredFiles, error) {
	w, err := r.walk(ctx, scope)
	if err != nil {
		return ignoredFiles{}, err
	}
	tops := slices.Concat(w.outside, r.ownFiles(), more)
	return ignoredFiles{tops: tops, found: r.scan(ctx, tops), empty: w.empty}, ctx.Err()
}

// scan returns the paths and all that is under them. The list is incomplete if ctx has ended.
func (r *Repo) scan(ctx context.Context, tops []string) []stamped {
	s := scanner{repo: r, ctx: ctx, slots: make(chan struct{}, runtime.GOMAXPROCS(0))}
	s.stampAll("", tops, unix.AT_FDCWD)
	s.running.Wait()
	return slices.Concat(s.batches...)
}

// ownFiles returns what the user keeps in .tenaz, such as the settings and scripts. It leaves out the store, each
// run's folder of reports and logs, and the held-out tests, which agents must not see.
func (r *Repo) ownFiles() []string {
	entries, _ := os.ReadDir(r.abs(".tenaz"))
	var paths []string
	for _, e := range entries {
		path := ".tenaz/" + e.Name()
		if _, err := os.Lstat(r.abs(path + "/.run")); err != nil && e.Name() != "store" && path != plan.HeldOutDir {
			paths = append(paths, path)
		}
	}
	return paths
}

// scanner reads the metadata of everything under some folders, in parallel.
type scanner struct {
	repo    *Repo
	ctx     context.Context
	slots   chan struct{}
	running sync.WaitGroup

	mu      sync.Mutex
	batches [][]stamped
}

// stampAll records the named entries of a folder that is open as fd, and then those of each folder
// among them. It skips sockets, devices and whatever cannot be read.
func (s *scanner) stampAll(dir string, names []string, fd int) {
	batch := make([]stamped, 0, len(names))
	for _, name := range names {
		at := name
		if fd == unix.AT_FDCWD {
			at = s.repo.abs(name)
		}
		st, err := stampAt(fd, at)
		if kind := st.Mode & unix.S_IFMT; err == nil && (kind == unix.S_IFREG || kind == unix.S_IFLNK || kind == unix.S_IFDIR) {
			batch = append(batch, stamped{join(dir, name), st})
		}
	}
	s.mu.Lock()
	s.batches = append(s.batches, batch)
	s.mu.Unlock()
	for _, entry := range batch {
		if !entry.stamp.isDir() || s.ctx.Err() != nil {
			continue
		}
		select {
		case s.slots <- struct{}{}:
			s.running.Go(func() {
				s.enter(entry.path)
				<-s.slots
			})
		default:
			s.enter(entry.path)
		}
	}
}

func (s *scanner) enter(dir string) {
	f, err := os.OpenFile(s.repo.abs(dir), folderFlags, 0)
	if err != nil {
		return
	}
	defer f.Close()
	names, _ := f.Readdirnames(-1)
	s.stampAll(dir, names, int(f.Fd()))
}

// IgnoredFile is a file or symlink that no snapshot holds.
type IgnoredFile struct {
	Path   string
	Size   int64
	IsLink bool
}

// IgnoredFiles lists the files that a workspace would be given a copy of.
func (r *Repo) IgnoredFiles(ctx context.Context) ([]IgnoredFile, error) {
	ignored, err := r.scanIgnored(ctx, step.Scope{})
	var files []IgnoredFile
	for _, f := range ignored.found {
		if !f.stamp.isDir() {
			files = append(files, IgnoredFile{f.path, f.stamp.Size, f.stamp.Mode&unix.S_IFMT == unix.S_IFLNK})
		}
	}
	return files, err
}

func (s stamp) perm() fs.FileMode { return fs.FileMode(s.Mode & 0o777) }
