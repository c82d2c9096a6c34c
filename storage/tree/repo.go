// Package tree takes snapshots of a checkout as git trees, compares them, and
// applies their differences to the files.
//
// The trees live in a private repository in the store. It shares no objects or
// settings with the user's repository, which only WriteBranch writes to. A snapshot holds
// each file's bytes as they are on disk, so no filter, attribute, index flag or
// setting can hide a change from it.
//
// A snapshot does not use `git add`, which also cannot follow ignore rules that were recorded earlier,
// and stops at nested repositories.
package tree

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/git"
	"github.com/tenaz/tenaz/workflow/step"
)

// Repo is a checkout and its snapshots. It is safe for concurrent use, and
// several processes may open the same checkout.
type Repo struct {
	checkout storage.Checkout
	// dir is the private repository, and git runs in it.
	dir     string
	git     git.Runner
	objects *objectReader
	newHash func() hash.Hash
	rules   *storage.Blobs
	// notes is the file that holds the checkout's privateNotes. noting is held while they are updated.
	notes  string
	noting sync.Mutex
	// stateDir holds this work tree's index and lock.
	stateDir string
	// reservedDirs are the git folder and the store, if they lie in the work tree.
	reservedDirs []string
	isWorkspace  bool
	// logs are the paths that AlsoIgnore was given, and alsoIgnored holds the ignore patterns for them.
	logs        []string
	alsoIgnored string
	// workspaces maps a workspace's root to its *Repo.
	workspaces sync.Map

	// tracked maps a repository's path to its *trackedFiles.
	tracked sync.Map
	// headLookups maps a git folder to the *git.Batch that Head uses.
	headLookups sync.Map
	// lastHeadRef is a string: the ref that git last said HEAD points to.
	lastHeadRef atomic.Value
	// lastSettings are the user's git settings as last read.
	lastSettings atomic.Pointer[settings]
	lastHeld     atomic.Pointer[heldTree]
	// lastWalk holds the untracked and skipped paths that the last walk of the work tree found.
	lastWalk atomic.Pointer[uncommitted]

	// mu is taken after the file lock, and guards index.
	mu    sync.Mutex
	index *index
}

// Open returns the checkout's snapshots, creating its store if need be.
func Open(ctx context.Context, c storage.Checkout) (*Repo, error) {
	return open(ctx, c, false)
}

// OpenEmpty is Open for a worker's store, which has no files of its own: all work
// happens in the workspaces that In returns. The sha256 flag must match the object
// format of the repository that the worker serves.
func OpenEmpty(ctx context.Context, c storage.Checkout, sha256 bool) (*Repo, error) {
	r, err := open(ctx, c, sha256)
	if err == nil && r.SHA256() != sha256 {
		return nil, fmt.Errorf("the snapshots in %s are in another object format than the repository's: delete that folder", r.dir)
	}
	return r, err
}

func open(ctx context.Context, c storage.Checkout, useSHA256 bool) (*Repo, error) {
	if !filepath.IsAbs(c.Root) || !filepath.IsAbs(c.Store) {
		return nil, fmt.Errorf("open the snapshots: the root %q and the store %q must be absolute paths", c.Root, c.Store)
	}
	if err := c.Create(); err != nil {
		return nil, err
	}
	dir := filepath.Join(c.Store, "trees")
	r := &Repo{checkout: c, dir: dir, stateDir: dir, git: privateGit(dir), rules: storage.NewBlobs(filepath.Join(dir, "rules"))}
	r.notes = notesIn(c.Store)
	for _, path := range []string{c.GitDir, c.Store} {
		if rel, ok := strings.CutPrefix(path, c.Root+"/"); ok {
			r.reservedDirs = append(r.reservedDirs, rel)
		}
	}
	config, err := os.ReadFile(filepath.Join(dir, "config"))
	if errors.Is(err, fs.ErrNotExist) {
		config, err = r.create(ctx, useSHA256)
	}
	if err != nil {
		return nil, fmt.Errorf("open the snapshots: %w", err)
	}
	r.newHash = sha1.New
	if strings.Contains(string(config), "sha256") {
		r.newHash = sha256.New
	}
	r.objects = newObjectReader(r.git, r.newHash)
	return r, nil
}

func privateGit(dir string) git.Runner {
	return git.Isolated(dir).WithOptions(streamingOptions...).WithOptions(
		"--git-dir="+dir, "--no-replace-objects", "--literal-pathspecs",
		"-c", "core.fsync=objects,pack-metadata",
		"-c", "core.compression=1",
		// Always write a pack, which takes fewer syncs than a file for each object.
		"-c", "fastimport.unpackLimit=0",
		// Do not fail a snapshot over a file name that only Windows or macOS forbids.
		"-c", "core.protectNTFS=false", "-c", "core.protectHFS=false",
	)
}

// Dir returns the git folder of the snapshots.
func (r *Repo) Dir() string { return r.dir }

// SHA256 reports whether trees are named by SHA-256 rather than SHA-1.
func (r *Repo) SHA256() bool { return r.newHash().Size() == sha256.Size }

// RuleBlobs returns the store of recorded ignore rules. A step.Rules is the id of a blob in it.
func (r *Repo) RuleBlobs() step.Blobs { return r.rules }

// create makes the private repository and returns its config. Unlike git init
// it can be killed and repeated, and it syncs what it writes.
func (r *Repo) create(ctx context.Context, useSHA256 bool) ([]byte, error) {
	config := "[core]\n\trepositoryformatversion = 1\n\tbare = true\n"
	// Use the user's object format, or `git apply` would reject our binary patches.
	if user, ok := r.user(); ok {
		format, err := user.Line(ctx, "rev-parse", "--show-object-format")
		if err != nil {
			return nil, err
		}
		useSHA256 = format == "sha256"
	}
	if useSHA256 {
		config += "[extensions]\n\tobjectformat = sha256\n"
	}
	if err := storage.WriteFile(filepath.Join(r.dir, "HEAD"), []byte("ref: refs/heads/none\n")); err != nil {
		return nil, err
	}
	unlock, err := r.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	// The config comes last, since it marks the repository as complete.
	for _, file := range []struct{ name, content string }{
		{"objects/pack/.keep-folder", ""},
		{"refs/.keep-folder", ""},
		{"config", config},
	} {
		if err := storage.WriteFile(filepath.Join(r.dir, file.name), []byte(file.content)); err != nil {
			return nil, err
		}
	}
	return []byte(config), nil
}

// lockRetry is how often a lock that is taken is tried again.
const lockRetry = 2 * time.Millisecond

func (r *Repo) lockPath() string { return filepath.Join(r.stateDir, "work-tree.lock") }

// lock gives exclusive use of the work tree, against this process and any other.
func (r *Repo) lock(ctx context.Context) (unlock func(), err error) {
	file := flock.New(r.lockPath())
	if _, err := file.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("lock the snapshots: %w", err)
	}
	r.mu.Lock()
	return func() {
		r.mu.Unlock()
		_ = file.Unlock()
	}, nil
}

// reserved reports whether a name in the work tree belongs to git or Tenaz.
// It does not check the folders above path.
func (r *Repo) reserved(path string) bool {
	return sameName(path, ".tenaz") || sameName(baseOf(path), ".git") ||
		slices.ContainsFunc(r.reservedDirs, func(dir string) bool { return sameName(path, dir) })
}

// canContain reports whether a snapshot could hold a file at path.
func (r *Repo) canContain(path string) bool {
	if strings.HasPrefix(path, "/") || path == "" {
		return false
	}
	for ; path != ""; path = dirOf(path) {
		if name := baseOf(path); name == "" || name == "." || name == ".." || r.reserved(path) {
			return false
		}
	}
	return true
}

// The helpers below work on paths in a tree. Those are relative to the root, whose own path is "".

func dirOf(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

func baseOf(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

func (r *Repo) abs(path string) string { return r.checkout.Root + "/" + path }
