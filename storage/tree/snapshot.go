package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/tenaz/tenaz/workflow/step"
)

// Snapshot stores the work tree as it is, and returns once that is safe on disk.
//
// It holds every file and symlink that scope.Rules do not ignore, that the user
// tracks or tracked when the rules were recorded, or that scope.Frozen names
// literally, those in nested repositories included. A newer rule leaves a file
// out only in a well-known folder of dependencies, build output or caches.
// A file that the rules withhold is left out unless scope.Frozen names it.
// A file that cannot be read counts as absent.
func (r *Repo) Snapshot(ctx context.Context, scope step.Scope) (step.Tree, error) {
	t, err := r.snapshot(ctx, scope)
	if err != nil {
		return "", fmt.Errorf("snapshot %s: %w", r.checkout.Root, err)
	}
	return t, nil
}

func (r *Repo) snapshot(ctx context.Context, scope step.Scope) (step.Tree, error) {
	unlock, err := r.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	x := r.loadIndex()
	err = r.refresh(ctx, x, scope)
	if err != nil && x.Tree != "" && ctx.Err() == nil {
		// The index may rest on objects that have been lost.
		x = &index{}
		err = r.refresh(ctx, x, scope)
	}
	if err != nil {
		return "", err
	}
	return x.Tree, r.saveIndex(x)
}

// refresh makes x the index of exactly the files in scope, storing what it lacks. If it
// fails, x is as it was.
func (r *Repo) refresh(ctx context.Context, x *index, scope step.Scope) error {
	now, err := r.fileTime()
	if err != nil {
		return err
	}
	paths, touched, err := r.touched(ctx, x, scope)
	if err != nil {
		return err
	}
	w := r.newWriter(ctx)
	defer w.close()
	updates, edits := make(map[string]indexed, len(touched)), listing{}
	known, work := len(paths), int64(0)
	for _, t := range touched {
		was := x.Files[t.path].Entry
		if !was.exists() {
			known--
		}
		e, err := r.reread(w, r.abs(t.path), was)
		if err != nil {
			return err
		}
		if e != was {
			edits[t.path] = e
		}
		file := indexed{Entry: e}
		if t.stamp.before(now) {
			file.Stamp = t.stamp
		}
		updates[t.path] = file
		work += 1 + t.stamp.Size>>14
	}
	if known < len(x.Files) {
		gone := maps.Clone(x.Files)
		for _, path := range paths {
			delete(gone, path)
		}
		for path := range gone {
			updates[path], edits[path] = indexed{}, entry{}
			work++
		}
	}
	tree, err := w.tree(x.Tree, edits)
	if err != nil {
		return err
	}
	if x.Files == nil {
		x.Files = make(map[string]indexed, len(updates))
	}
	for path, file := range updates {
		if file.Entry.exists() {
			x.Files[path] = file
		} else {
			delete(x.Files, path)
		}
	}
	x.Tree, x.unsaved = tree, x.unsaved+work
	return nil
}

// reread stores the file at the absolute path, unless it is as it was.
func (r *Repo) reread(w *writer, path string, was entry) (entry, error) {
	if err := w.ctx.Err(); err != nil {
		return entry{}, err
	}
	if was.exists() {
		if e, err := r.hashFile(path); err != nil || e == was {
			return e, err
		}
	}
	return w.file(path)
}

type stamped struct {
	path  string
	stamp stamp
}

// touched returns the files in scope, and those of them that x cannot vouch for,
// with their present stamps. It stamps them while the walk goes on.
func (r *Repo) touched(ctx context.Context, x *index, scope step.Scope) (paths []string, touched []stamped, err error) {
	var (
		wg     sync.WaitGroup
		mu     sync.Mutex
		failed error
	)
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	found, err := r.walkInBatches(ctx, scope, func(batch []string) {
		wg.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			in := openFolder{repo: r}
			defer in.close()
			for _, path := range batch {
				if s, err := in.stampOf(path); err != nil || s != x.Files[path].Stamp {
					mu.Lock()
					touched = append(touched, stamped{path, s})
					if err != nil && !errors.Is(orNoFile(err), errNoFile) {
						failed = fmt.Errorf("%s: %w", path, err)
					}
					mu.Unlock()
				}
			}
		})
	})
	wg.Wait()
	if err != nil {
		return nil, nil, err
	}
	slices.SortFunc(touched, func(a, b stamped) int { return cmp.Compare(a.path, b.path) })
	return found.files, touched, failed
}

// openFolder keeps the last file's folder open, which spares the system from
// following the whole path again for the next.
type openFolder struct {
	repo *Repo
	dir  string
	fd   int
	open bool
}

func (f *openFolder) stampOf(path string) (stamp, error) {
	if dir := dirOf(path); !f.open || dir != f.dir {
		f.close()
		fd, err := unix.Open(f.repo.abs(dir), folderFlags, 0)
		if err != nil {
			return stampOf(f.repo.abs(path))
		}
		f.dir, f.fd, f.open = dir, fd, true
	}
	return stampAt(f.fd, baseOf(path))
}

func (f *openFolder) close() {
	if f.open {
		unix.Close(f.fd)
		f.open = false
	}
}
