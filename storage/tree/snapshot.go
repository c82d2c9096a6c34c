package tree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/tenaz/tenaz/workflow/step"
)

// Snapshot stores the work tree as it is, and returns once that is safe on disk.
//
// It holds every file and symlink that scope.Rules do not ignore, that the user
// tracks or tracked when the rules were recorded, or that scope.Frozen names
// literally, those in nested repositories included. A newer rule leaves a file
// out only in a well-known folder of dependencies, build output or caches.
// A file that cannot be read counts as absent.
func (r *Repo) Snapshot(ctx context.Context, scope step.Scope) (step.Tree, error) {
	t, err := r.snapshot(ctx, scope)
	if err != nil {
		return "", fmt.Errorf("snapshot %s: %w", r.Root(), err)
	}
	return t, nil
}

func (r *Repo) snapshot(ctx context.Context, scope step.Scope) (step.Tree, error) {
	unlock, err := r.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	found, err := r.walk(ctx, scope)
	if err != nil {
		return "", err
	}
	last := r.loadIndex()
	next, err := r.refresh(ctx, last, found.files)
	if err != nil && last.Tree != "" && ctx.Err() == nil {
		// The index may rest on objects that have been lost.
		last = &index{}
		next, err = r.refresh(ctx, last, found.files)
	}
	if err != nil {
		return "", err
	}
	if next == last {
		return last.Tree, nil
	}
	return next.Tree, r.saveIndex(next)
}

// refresh returns the index of exactly these paths, storing what last lacks. It
// returns last itself if that is still right.
func (r *Repo) refresh(ctx context.Context, last *index, paths []string) (*index, error) {
	now, err := r.fileTime()
	if err != nil {
		return nil, err
	}
	touched, err := r.touched(last, paths)
	if err != nil {
		return nil, err
	}
	if len(touched) == 0 && len(paths) == len(last.Files) && last.Tree != "" {
		return last, nil
	}
	w := r.newWriter(ctx)
	defer w.close()
	next := &index{Files: make(map[string]indexed, len(paths))}
	edits := listing{}
	for _, path := range paths {
		file := last.Files[path]
		if stamp, ok := touched[path]; ok {
			e, err := r.reread(w, r.abs(path), file.Entry)
			if err != nil {
				return nil, err
			}
			if e != file.Entry {
				edits[path] = e
			}
			if file = (indexed{Entry: e}); stamp.before(now) {
				file.Stamp = stamp
			}
		}
		if file.Entry.exists() {
			next.Files[path] = file
		}
	}
	for path := range last.Files {
		if _, ok := next.Files[path]; !ok {
			edits[path] = entry{}
		}
	}
	next.Tree, err = w.tree(last.Tree, edits)
	return next, err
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

// touched returns the present stamps of the paths that last cannot vouch for.
func (r *Repo) touched(last *index, paths []string) (map[string]stamp, error) {
	var (
		wg   sync.WaitGroup
		mu   sync.Mutex
		all  = map[string]stamp{}
		errs []error
	)
	for part := range slices.Chunk(paths, 500+len(paths)/runtime.GOMAXPROCS(0)) {
		wg.Go(func() {
			found := map[string]stamp{}
			var failed error
			for _, path := range part {
				s, err := stampOf(r.abs(path))
				if err != nil && !errors.Is(orNoFile(err), errNoFile) {
					failed = err
				}
				if err != nil || s != last.Files[path].Stamp {
					found[path] = s
				}
			}
			mu.Lock()
			defer mu.Unlock()
			maps.Copy(all, found)
			errs = append(errs, failed)
		})
	}
	wg.Wait()
	return all, errors.Join(errs...)
}
