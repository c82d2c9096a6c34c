package tree

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/step"
)

// A withheld file is one that was ignored when a run began or was resumed. It may
// hold the user's secrets, so neither a later ignore rule nor `git add` brings it
// into a snapshot. A file that a task freezes by name is snapshotted, but Conceal keeps it out of patches.

// withheld lists the private files that are kept out of snapshots. It is carried over when a run records new
// rules.
type withheld struct {
	// Run is the id of the run that last updated Paths.
	Run string `json:"withheld_in,omitempty"`
	// Paths are files, and folders that were too large to list.
	Paths [][]byte `json:"withheld,omitempty"`
}

func (w withheld) set() map[string]bool {
	set := make(map[string]bool, len(w.Paths))
	for _, path := range w.Paths {
		set[string(path)] = true
	}
	return set
}

func (r *Repo) withheldBy(ctx context.Context, id step.Rules) (withheld, error) {
	if id == "" {
		return withheld{}, nil
	}
	rules, err := r.readRules(ctx, id)
	return rules.withheld, err
}

// WithheldPaths returns the paths that the rules keep out of snapshots because they were once ignored.
func (r *Repo) WithheldPaths(ctx context.Context, id step.Rules) ([]string, error) {
	w, err := r.withheldBy(ctx, id)
	return slices.Sorted(maps.Keys(w.set())), err
}

// Withhold returns a copy of the rules that also keeps the files that are ignored now out of all later
// snapshots. If the rules come from another run, it drops that protection for files since committed or
// deleted.
func (r *Repo) Withhold(ctx context.Context, id step.Rules, run string) (step.Rules, error) {
	rules, err := r.readRules(ctx, id)
	if err != nil {
		return "", err
	}
	found, err := r.walk(ctx, step.Scope{Rules: id})
	if err != nil {
		return "", fmt.Errorf("list the ignored files: %w", err)
	}
	paths := rules.set()
	if run != "" && run != rules.Run {
		if err := r.release(ctx, paths); err != nil {
			return "", err
		}
		rules.Run = run
	}
	// The recorded and the live rules must both ignore a path. Otherwise an agent could
	// hide its own files by adding a rule.
	ignored := func(path string, isDir bool) bool {
		return found.recorded.ignores(path, isDir) && found.live.ignores(path, isDir) && !within(path, found.withheld)
	}
	for _, file := range found.private {
		if ignored(file, false) && found.kept[file] == 0 {
			paths[file] = true
		}
	}
	room := maxListed
	for _, dir := range slices.Sorted(slices.Values(found.skipped)) {
		if !ignored(dir, true) {
			continue
		}
		// Withhold single files rather than their folder where possible, so that a task can add files to it.
		files, whole := r.filesUnder(dir, room)
		if !whole {
			files = []string{dir}
		}
		room -= len(files)
		for _, file := range files {
			paths[file] = true
		}
	}
	rules.Paths = nil
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		rules.Paths = append(rules.Paths, []byte(path))
	}
	return r.saveRules(ctx, rules)
}

// release removes the paths that are gone, or that are in the checked-out commit.
func (r *Repo) release(ctx context.Context, paths map[string]bool) error {
	if len(paths) == 0 {
		return nil
	}
	maps.DeleteFunc(paths, func(path string, _ bool) bool {
		_, err := os.Lstat(r.abs(path))
		return vanished(err)
	})
	head, err := r.Head(ctx)
	if err != nil || head == "" {
		return err
	}
	user, _ := r.user()
	committed, err := user.Records(ctx, nil, "ls-tree", "-r", "-t", "-z", "--name-only", string(head))
	for _, path := range committed {
		delete(paths, path)
	}
	return err
}

// maxListed bounds how many files are listed in ignored folders.
const maxListed = 2000

// filesUnder lists up to limit files of an ignored folder, and none of a folder
// of dependencies or caches. whole says that it has left nothing out.
func (r *Repo) filesUnder(dir string, limit int) (files []string, whole bool) {
	whole = true
	_ = filepath.WalkDir(r.abs(dir), func(path string, e fs.DirEntry, err error) error {
		switch {
		case len(files) >= limit:
			whole = false
			return fs.SkipAll
		case err != nil:
			whole = false
		case !e.IsDir():
			files = append(files, strings.TrimPrefix(path, r.abs("")))
		case isToolFolder(e.Name(), true) || e.Name() == ".git":
			whole = false
			return fs.SkipDir
		}
		return nil
	})
	return files, whole
}

// WithholdLike returns a copy of the rules named by id, with the list of private files from the rules named by
// other.
func (r *Repo) WithholdLike(ctx context.Context, id, other step.Rules) (step.Rules, error) {
	if id == "" || other == "" || id == other {
		return id, nil
	}
	rules, err := r.readRules(ctx, id)
	if err != nil {
		return "", err
	}
	rules.withheld, err = r.withheldBy(ctx, other)
	if err != nil {
		return "", err
	}
	return r.saveRules(ctx, rules)
}

// Withheld returns those of the paths, from the root, that the rules keep out of snapshots as private.
func (r *Repo) Withheld(ctx context.Context, id step.Rules, paths []string) ([]string, error) {
	w, err := r.withheldBy(ctx, id)
	set := w.set()
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !within(filepath.Clean(path), set) }), err
}

// Conceal returns a copy of the tree to in which the private files match the tree from, so that a patch
// between the two shows nothing of them. Those are the withheld files, and any that is a copy of one in either tree.
// A copy is shown if it has the content of one of the accepted files, which a person has found not to be private.
func (r *Repo) Conceal(ctx context.Context, id step.Rules, from, to step.Tree, accepted ...step.Excerpt) (step.Tree, error) {
	w, err := r.withheldBy(ctx, id)
	if err != nil {
		return "", err
	}
	added, addedErr := r.Copies(ctx, from, to)
	removed, removedErr := r.Copies(ctx, to, from)
	if err := cmp.Or(addedErr, removedErr); err != nil {
		return "", err
	}
	paths := slices.Collect(maps.Keys(w.set()))
	for _, c := range slices.Concat(added, removed) {
		isAccepted := slices.ContainsFunc(accepted, func(file step.Excerpt) bool {
			e, err := r.entryAt(ctx, file.Tree, file.Path)
			return err == nil && e.ID == c.blob // an earlier run's tree may be gone
		})
		if !isAccepted {
			paths = append(paths, c.Path)
		}
	}
	return r.Take(ctx, to, from, paths)
}
