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
// The snapshot holds each file and symlink, in nested repositories too, that
//   - scope.Rules do not ignore, or
//   - git tracks now, or tracked when the rules were recorded, or
//   - scope.Holds has, or
//   - scope.Frozen names without a wildcard.
//
// Without scope.NewerRules, an ignore rule that is newer than scope.Rules counts only in a well-known folder of
// dependencies, build output or caches. A withheld file (see Withhold) is left out
// unless scope.Frozen names it. A file that cannot be read counts as absent.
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
		// The index may name objects that have been lost, so try again without it.
		x = &index{}
		err = r.refresh(ctx, x, scope)
	}
	if err != nil {
		return "", err
	}
	return x.Tree, r.saveIndex(x)
}

// refresh stores the files in scope that have changed, and updates x to match the work
// tree. If it fails, x is unchanged.
func (r *Repo) refresh(ctx context.Context, x *index, scope step.Scope) error {
	now, err := r.fileTime()
	if err != nil {
		return err
	}
	paths, touched, err := r.touched(ctx, x, scope)
	if err != nil {
		return err
	}
	updates := make(map[string]indexed, len(touched))
	tree, err := r.writeTree(ctx, x.Tree, func(w *writer) (listing, error) {
		edits := listing{}
		for _, path := range x.removedFiles(paths, touched) {
			updates[path], edits[path] = indexed{}, entry{}
		}
		for _, t := range touched {
			was := x.Files[t.path].Entry
			e, err := w.addFile(r.abs(t.path), was)
			if err != nil {
				return nil, err
			}
			if e != was {
				edits[t.path] = e
			}
			file := indexed{Entry: e}
			if t.stamp.before(now) {
				file.Stamp = t.stamp
			}
			updates[t.path] = file
		}
		return edits, nil
	})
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
	x.Tree = tree
	x.unsaved += int64(len(updates))
	for _, t := range touched {
		x.unsaved += t.stamp.Size >> 14
	}
	return nil
}

// removedFiles returns the indexed files that are not among paths. touched must include every path that is new
// to x.
func (x *index) removedFiles(paths []string, touched []stamped) []string {
	stillIndexed := len(paths)
	for _, t := range touched {
		if !x.Files[t.path].Entry.exists() {
			stillIndexed--
		}
	}
	if stillIndexed == len(x.Files) {
		return nil // the usual case, which saves copying the map
	}
	removed := maps.Clone(x.Files)
	for _, path := range paths {
		delete(removed, path)
	}
	return slices.Collect(maps.Keys(removed))
}

type stamped struct {
	path  string
	stamp stamp
}

// touched returns the files in scope, and those of them whose metadata differs from what x recorded. It reads
// the metadata in parallel with the walk.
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

// openFolder keeps one folder open, to read the metadata of its files without the kernel resolving the whole
// path for each.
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
		*f = openFolder{repo: f.repo, dir: dir, fd: fd, open: true}
	}
	return stampAt(f.fd, baseOf(path))
}

func (f *openFolder) close() {
	if f.open {
		unix.Close(f.fd)
		f.open = false
	}
}
