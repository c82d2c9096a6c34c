package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// walker decides which files a snapshot holds.
type walker struct {
	repo   *Repo
	ctx    context.Context
	frozen plan.Globs
	// recorded applies the ignore rules saved in the snapshot's scope, and live those on disk now. They are
	// the same if the scope has no rules.
	recorded, live *ignorer
	// newer is set if the rules on disk now count everywhere, and not only in tool folders. It starts git, so
	// it is called only for a path that would otherwise be new to the snapshot. err is its error.
	newer func() (*ignorer, error)
	err   error
	// kept are the files that stay in every snapshot even if they are ignored.
	kept pathSet
	// held are the files of the tree Scope.Holds, which also stay in the snapshot even if they are ignored.
	held pathSet
	// withheld are private paths to leave out of the snapshot, unless they are also in literals.
	withheld map[string]bool
	// literals are the frozen paths that have no wildcard.
	literals pathSet

	files, folders []string
	// outside are the topmost paths that the snapshot does not hold, apart from .git and .tenaz at the root.
	outside []string
	// empty are the folders that have nothing in them.
	empty []string
	// noWithheld keeps private files out of the snapshot even if a frozen path names one exactly.
	noWithheld bool
	uncommitted
	// use is called with each batch of files as the walk finds them. given is how many files it has been passed.
	use   func(batch []string)
	given int
}

// uncommitted is what a walk found that a commit would not have.
type uncommitted struct {
	// private are the files that are untracked or withheld.
	private []string
	// skipped are the folders that the walk did not enter.
	skipped []string
}

const batchSize = 512

func (r *Repo) walk(ctx context.Context, scope step.Scope) (*walker, error) {
	return r.walkInBatches(ctx, scope, func([]string) {})
}

// walkInBatches is like walk, but also calls use with each batch of files as it finds them.
func (r *Repo) walkInBatches(ctx context.Context, scope step.Scope, use func(batch []string)) (*walker, error) {
	w := &walker{repo: r, ctx: ctx, frozen: scope.Frozen, noWithheld: scope.NoWithheld, use: use}
	if scope.NewerRules {
		w.newer = sync.OnceValues(func() (*ignorer, error) { return r.liveIgnorer(ctx, false) })
	}
	var err error
	if w.held, err = r.pathsOf(ctx, scope.Holds); err != nil {
		return nil, err
	}
	if scope.Rules != "" {
		rules, err := r.readRules(ctx, scope.Rules)
		if err != nil {
			return nil, err
		}
		w.recorded, w.kept, w.withheld = rules.ignorer(), rules.kept(), rules.set()
	}
	if r.isWorkspace && w.recorded != nil {
		// An agent can change a workspace's git settings, so use the recorded ones.
		w.live = newIgnorer(w.recorded.global, w.recorded.foldCase, r.readIgnoreFile)
		return w, w.run()
	}
	// Cached git settings will do if the rules on disk matter only in folders such as node_modules.
	if w.live, err = r.liveIgnorer(ctx, scope.Rules != ""); err != nil {
		return nil, err
	}
	w.recorded = cmp.Or(w.recorded, w.live)
	return w, w.run()
}

// heldTree caches the paths of the tree that was last given as Scope.Holds.
type heldTree struct {
	tree  step.Tree
	paths pathSet
}

func (r *Repo) pathsOf(ctx context.Context, t step.Tree) (pathSet, error) {
	if t == "" {
		return nil, nil
	}
	if last := r.lastHeld.Load(); last != nil && last.tree == t {
		return last.paths, nil
	}
	files, err := r.list(ctx, t)
	if err != nil {
		return nil, err
	}
	paths := make(pathSet, len(files))
	for path := range files {
		paths.add(path, asFile)
	}
	r.lastHeld.Store(&heldTree{t, paths})
	return paths, nil
}

// walkNow walks the work tree under the ignore rules on disk now, leaving out the files in without.
func (r *Repo) walkNow(ctx context.Context, without withheld) (*walker, error) {
	live, err := r.liveIgnorer(ctx, false)
	if err != nil {
		return nil, err
	}
	w := &walker{repo: r, ctx: ctx, recorded: live, live: live, withheld: without.set(), use: func([]string) {}}
	return w, w.run()
}

func (w *walker) run() error {
	w.literals = pathSet{}
	for _, literal := range w.frozen.Literals() {
		if literal = path.Clean(literal); !w.noWithheld || !within(literal, w.withheld) {
			w.literals.add(literal, asFile)
		}
	}
	if err := cmp.Or(w.visit("", nil, false), w.err); err != nil {
		return err
	}
	w.flush()
	w.repo.lastWalk.Store(new(w.uncommitted))
	return nil
}

func (w *walker) flush() {
	w.use(w.files[w.given:])
	w.given = len(w.files)
}

// visit lists a folder. Tracked files are included even if they are ignored. inTool says
// that dir is in a tool folder (see isToolFolder), where the live ignore rules count as well.
func (w *walker) visit(dir string, tracked pathSets, inTool bool) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	entries, err := w.read(dir)
	if err != nil {
		return err
	}
	w.folders = append(w.folders, dir)
	if len(entries) == 0 && dir != "" {
		w.empty = append(w.empty, dir)
	}
	isRepo := dir == "" || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" })
	// What an agent adds to a workspace's index is not added to the user's, so it makes no file tracked.
	if isRepo && !w.repo.isWorkspace && (dir == "" || tracked.has(dir, asSubmodule) || !w.ignores(dir, true, inTool)) {
		own, err := w.repo.trackedIn(w.ctx, dir)
		if err != nil {
			return err
		}
		tracked = append(slices.Clip(tracked), own)
	}
	for _, e := range entries {
		path := join(dir, e.Name())
		withheld := len(w.withheld) > 0 && within(path, w.withheld)
		pinned := func(as pathKind) bool { return (w.kept[path]|w.held[path])&as != 0 || tracked.has(path, as) }
		switch {
		case w.repo.reserved(path):
			// Mirror copies the checkout's outside paths into workspaces. A nested .git there points at the user's
			// repository, so list one only in a workspace.
			if w.repo.isWorkspace && dir != "" {
				w.outside = append(w.outside, path)
			}
		case e.IsDir():
			inTool := inTool || isToolFolder(e.Name(), w.kept[path]&asFolder != 0)
			enters := w.literals[path]&asFolder != 0 || (!withheld && (pinned(asFolder|asSubmodule) || w.enters(path, inTool)))
			if !enters {
				w.skipped, w.outside = append(w.skipped, path), append(w.outside, path)
			} else if err := w.visit(path, tracked, inTool); err != nil {
				return err
			}
		case e.Type().IsRegular(), e.Type() == fs.ModeSymlink && !inGitmodules(path):
			known := tracked.has(path, asFile) || (w.repo.isWorkspace && w.held[path] != 0)
			if withheld || !known {
				w.private = append(w.private, path)
			}
			if w.literals[path]&asFile != 0 || (!withheld && (pinned(asFile) || w.includes(path, inTool))) {
				w.files = append(w.files, path)
				if len(w.files) == w.given+batchSize {
					w.flush()
				}
			} else {
				w.outside = append(w.outside, path)
			}
		}
	}
	return nil
}

func (w *walker) ignores(path string, isDir, inTool bool) bool {
	if inTool && w.live.ignores(path, isDir) {
		return true
	}
	// A file that a task in a workspace stops ignoring must be in the snapshot, or it would never reach the checkout.
	if w.recorded.ignores(path, isDir) && (!w.repo.isWorkspace || w.live.ignores(path, isDir)) {
		return true
	}
	if w.newer == nil {
		return false
	}
	var newer *ignorer
	newer, w.err = w.newer()
	return w.err != nil || newer.ignores(path, isDir)
}

// includes reports whether the ignore rules let a file into the snapshot. Inside a folder such as node_modules
// (inTool), the rules on disk now apply too, except to a frozen file that is not a cache.
func (w *walker) includes(file string, inTool bool) bool {
	return !w.ignores(file, false, inTool && (IsCache(file) || !w.frozen.Match(file)))
}

func (w *walker) enters(dir string, inTool bool) bool {
	return !w.ignores(dir, true, inTool && (IsCache(dir+"/") || !mayMatchUnder(w.frozen, dir)))
}

// folderFlags open a folder for listing. With O_NONBLOCK, os.OpenFile makes four fewer system calls.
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
		// A folder that cannot be entered is skipped, since no check can read its files.
		// One that can be entered but not listed could hide files that a check uses.
		if _, err := os.Lstat(abs + "/."); err != nil {
			return nil, nil
		}
		return nil, fmt.Errorf("%w: make the folder readable, or have git ignore it", err)
	}
	return nil, err
}

// inGitmodules reports whether a name in path is .gitmodules. Git refuses a symlink at such a path.
func inGitmodules(path string) bool {
	return strings.Contains("/"+strings.ToLower(path)+"/", "/.gitmodules/")
}

// mayMatchUnder reports whether a glob could match a path in dir. A wrong yes only costs listing the folder.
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
type pathSet map[string]pathKind

// pathKind is a set of bits that says what a path in a pathSet is.
type pathKind uint8

const (
	asFile pathKind = 1 << iota
	asFolder
	asSubmodule
)

func (s pathSet) add(path string, as pathKind) {
	s[path] |= as
	for dir := dirOf(path); dir != "" && s[dir]&asFolder == 0; dir = dirOf(dir) {
		s[dir] |= asFolder
	}
}

type pathSets []pathSet

func (sets pathSets) has(path string, as pathKind) bool {
	for _, s := range sets {
		if s[path]&as != 0 {
			return true
		}
	}
	return false
}
