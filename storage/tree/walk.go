package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// walker decides which files a snapshot holds.
type walker struct {
	repo   *Repo
	ctx    context.Context
	frozen plan.Globs
	// then follows the scope's rules and now today's. They may be the same.
	then, now *ignorer
	// kept are the files that the scope's rules hold on to.
	kept pathSet
	// withheld are left out unless they are among the literals, the frozen paths spelt out in full.
	withheld map[string]bool
	literals pathSet

	files, folders []string
	leftOut
	// use has been given the first so many of files.
	use   func(batch []string)
	given int
}

// leftOut is what a commit would not have.
type leftOut struct {
	// private are the files that are untracked or withheld, and skipped the folders that were not entered.
	private, skipped []string
}

const batchSize = 512

func (r *Repo) walk(ctx context.Context, scope step.Scope) (*walker, error) {
	return r.walkInBatches(ctx, scope, func([]string) {})
}

// walkInBatches is walk that also hands the files to use, as it finds them.
func (r *Repo) walkInBatches(ctx context.Context, scope step.Scope, use func(batch []string)) (*walker, error) {
	w := &walker{repo: r, ctx: ctx, frozen: scope.Frozen, use: use}
	var err error
	if w.now, err = r.liveIgnorer(ctx, scope.Rules != ""); err != nil {
		return nil, err
	}
	w.then = w.now
	if scope.Rules != "" {
		rules, err := r.readRules(ctx, scope.Rules)
		if err != nil {
			return nil, err
		}
		w.then, w.kept, w.withheld = rules.ignorer(), rules.kept(), rules.set()
	}
	return w, w.run()
}

// walkNow is walk under today's rules, less the files that are withheld.
func (r *Repo) walkNow(ctx context.Context, without withheld) (*walker, error) {
	live, err := r.liveIgnorer(ctx, false)
	if err != nil {
		return nil, err
	}
	w := &walker{repo: r, ctx: ctx, then: live, now: live, withheld: without.set(), use: func([]string) {}}
	return w, w.run()
}

func (w *walker) run() error {
	w.literals = pathSet{}
	for _, literal := range w.frozen.Literals() {
		w.literals.add(path.Clean(literal), asFile)
	}
	if err := w.visit("", nil, false); err != nil {
		return err
	}
	w.flush()
	w.repo.lastWalk.Store(new(w.leftOut))
	return nil
}

func (w *walker) flush() {
	w.use(w.files[w.given:])
	w.given = len(w.files)
}

// visit lists a folder. Tracked files are held whatever ignores them. In a bulky
// folder, today's rules count as well.
func (w *walker) visit(dir string, tracked pathSets, bulky bool) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	entries, err := w.read(dir)
	if err != nil {
		return err
	}
	w.folders = append(w.folders, dir)
	isRepo := dir == "" || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" })
	if isRepo && (dir == "" || tracked.has(dir, asSubmodule) || !w.ignores(dir, true, bulky)) {
		own, err := w.repo.trackedIn(w.ctx, dir)
		if err != nil {
			return err
		}
		tracked = append(slices.Clip(tracked), own)
	}
	for _, e := range entries {
		path := join(dir, e.Name())
		withheld := len(w.withheld) > 0 && within(path, w.withheld)
		pinned := func(as role) bool { return w.kept[path]&as != 0 || tracked.has(path, as) }
		switch {
		case w.repo.reserved(path):
		case e.IsDir():
			bulky := bulky || isBulky(e.Name(), w.kept[path]&asFolder != 0)
			enters := w.literals[path]&asFolder != 0 || !withheld && (pinned(asFolder|asSubmodule) || w.enters(path, bulky))
			if !enters {
				w.skipped = append(w.skipped, path)
			} else if err := w.visit(path, tracked, bulky); err != nil {
				return err
			}
		case e.Type().IsRegular(), e.Type() == fs.ModeSymlink && !nearGitmodules(path):
			if withheld || !tracked.has(path, asFile) {
				w.private = append(w.private, path)
			}
			if w.literals[path]&asFile != 0 || !withheld && (pinned(asFile) || w.holds(path, bulky)) {
				if w.files = append(w.files, path); len(w.files) == w.given+batchSize {
					w.flush()
				}
			}
		}
	}
	return nil
}

func (w *walker) ignores(path string, isDir, bulky bool) bool {
	// What a task in a workspace stops ignoring has to be held, or it would not land.
	return w.then.ignores(path, isDir) && (!w.repo.isWorkspace || w.now.ignores(path, isDir)) || (bulky && w.now.ignores(path, isDir))
}

func (w *walker) holds(file string, bulky bool) bool {
	return !w.ignores(file, false, bulky && (IsCache(file) || !w.frozen.Match(file)))
}

func (w *walker) enters(dir string, bulky bool) bool {
	return !w.ignores(dir, true, bulky && (IsCache(dir+"/") || !mayMatchUnder(w.frozen, dir)))
}

// With O_NONBLOCK, os.OpenFile makes four fewer system calls.
const folderFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC | unix.O_NONBLOCK

func (w *walker) read(dir string) ([]fs.DirEntry, error) {
	abs := w.repo.abs(dir)
	f, err := os.OpenFile(abs, folderFlags, 0)
	if err == nil {
		defer f.Close()
		var entries []fs.DirEntry
		if entries, err = f.ReadDir(-1); err == nil {
			return entries, nil
		}
	}
	switch {
	case dir == "":
		return nil, err
	case vanished(err):
		return nil, nil
	case errors.Is(err, fs.ErrPermission):
		// What no check can reach does not matter. But files in a folder that
		// can be entered and not listed could be used without being seen.
		if _, err := os.Lstat(abs + "/."); err != nil {
			return nil, nil
		}
		return nil, fmt.Errorf("%w: make the folder readable, or have git ignore it", err)
	}
	return nil, err
}

// nearGitmodules reports whether git would refuse a symlink at path.
func nearGitmodules(path string) bool {
	return strings.Contains("/"+strings.ToLower(path)+"/", "/.gitmodules/")
}

// mayMatchUnder errs towards yes. It only saves listing a folder in vain.
func mayMatchUnder(globs plan.Globs, dir string) bool {
	dir += "/"
	return slices.ContainsFunc(globs, func(glob string) bool {
		fixed := strings.TrimPrefix(glob, "./")
		if i := strings.IndexAny(fixed, `*?[{\`); i >= 0 {
			fixed = fixed[:i]
		}
		return strings.HasPrefix(dir, fixed) || strings.HasPrefix(fixed, dir)
	})
}

// pathSet is a set of paths and of the folders that lead to them.
type pathSet map[string]role

type role uint8

const (
	asFile role = 1 << iota
	asFolder
	asSubmodule
)

func (s pathSet) add(path string, as role) {
	s[path] |= as
	for dir := dirOf(path); dir != "" && s[dir]&asFolder == 0; dir = dirOf(dir) {
		s[dir] |= asFolder
	}
}

type pathSets []pathSet

func (sets pathSets) has(path string, as role) bool {
	for _, s := range sets {
		if s[path]&as != 0 {
			return true
		}
	}
	return false
}
