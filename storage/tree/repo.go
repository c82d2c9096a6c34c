// Package tree takes snapshots of a checkout as git trees, compares them, and
// lays their differences back out as files.
//
// The trees live in a private repository in the store. It borrows no object and
// reads no setting of the user's, whose repository is only ever asked questions.
// A snapshot holds each file's bytes as they are on disk, so no filter,
// attribute, index flag or setting can hide a change from it.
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
	"github.com/tenaz/tenaz/workflow/step"
)

// Repo is a checkout and its snapshots. It is safe for concurrent use, and
// several processes may open the same checkout.
type Repo struct {
	checkout storage.Checkout
	// dir is the private repository.
	dir string
	// own is the folder of this work tree's index and lock.
	own     string
	store   git
	objects *objects
	newHash func() hash.Hash
	rules   *storage.Blobs
	// private are the git folder and the store, if they lie in the work tree.
	private []string
	// tracked maps a repository's path to its *trackedFiles.
	tracked sync.Map
	// config and lastHead are what git last said of the user's settings and HEAD.
	config   atomic.Pointer[answer[settings]]
	lastHead atomic.Pointer[answer[step.Commit]]
	// lastWalk is what the last listing of the work tree found of private files.
	lastWalk atomic.Pointer[leftOut]
	// lastRules are those that Rules last stored.
	lastRules   atomic.Pointer[answer[step.Rules]]
	isWorkspace bool
	// workspaces maps a root to its *Repo.
	workspaces sync.Map

	// mu is taken after the file lock, and guards index.
	mu    sync.Mutex
	index *index
}

// Open returns the checkout's snapshots, creating its store if need be.
func Open(ctx context.Context, c storage.Checkout) (*Repo, error) {
	return open(ctx, c, false)
}

// OpenEmpty is Open for a worker's store, which has no checkout of its own and is
// worked in only through In. Its objects are named by SHA-256 or by SHA-1, as
// those of the repository that it serves are.
func OpenEmpty(ctx context.Context, c storage.Checkout, sha256 bool) (*Repo, error) {
	r, err := open(ctx, c, sha256)
	if err == nil && r.SHA256() != sha256 {
		return nil, fmt.Errorf("the snapshots in %s are in another object format than the repository's: delete that folder", r.dir)
	}
	return r, err
}

func open(ctx context.Context, c storage.Checkout, wide bool) (*Repo, error) {
	if !filepath.IsAbs(c.Root) || !filepath.IsAbs(c.Store) {
		return nil, fmt.Errorf("open the snapshots: the root %q and the store %q must be absolute paths", c.Root, c.Store)
	}
	if err := c.Create(); err != nil {
		return nil, err
	}
	dir := filepath.Join(c.Store, "trees")
	r := &Repo{checkout: c, dir: dir, own: dir, store: privateGit(dir), rules: storage.NewBlobs(filepath.Join(dir, "rules"))}
	for _, path := range []string{c.GitDir, c.Store} {
		if rel, ok := strings.CutPrefix(path, c.Root+"/"); ok {
			r.private = append(r.private, rel)
		}
	}
	config, err := os.ReadFile(filepath.Join(dir, "config"))
	if errors.Is(err, fs.ErrNotExist) {
		config, err = r.create(ctx, wide)
	}
	if err != nil {
		return nil, fmt.Errorf("open the snapshots: %w", err)
	}
	r.newHash = sha1.New
	if strings.Contains(string(config), "sha256") {
		r.newHash = sha256.New
	}
	r.objects = &objects{dir: filepath.Join(dir, "objects"), newHash: r.newHash}
	return r, nil
}

// SHA256 reports whether trees are named by SHA-256 rather than SHA-1.
func (r *Repo) SHA256() bool { return r.newHash().Size() == sha256.Size }

// RuleBlobs returns the store in which a step.Rules is a step.Blob.
func (r *Repo) RuleBlobs() step.Blobs { return r.rules }

// create makes the private repository and returns its config. Unlike git init
// it can be killed and repeated, and it syncs what it writes.
func (r *Repo) create(ctx context.Context, wide bool) ([]byte, error) {
	config := "[core]\n\trepositoryformatversion = 1\n\tbare = true\n"
	// Git applies a binary patch only if it names blobs as the repository does.
	if user, ok := r.user(); ok {
		format, err := user.line(ctx, "rev-parse", "--show-object-format")
		if err != nil {
			return nil, err
		}
		wide = format == "sha256"
	}
	if wide {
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
	// The config comes last, since it marks the repository as whole.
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

func (r *Repo) lockPath() string { return filepath.Join(r.own, "work-tree.lock") }

// lock admits one user of the work tree at a time, of this process or any other.
func (r *Repo) lock(ctx context.Context) (unlock func(), err error) {
	release, err := lockFile(ctx, r.lockPath())
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	return func() {
		r.mu.Unlock()
		release()
	}, nil
}

func lockFile(ctx context.Context, path string) (unlock func(), err error) {
	file := flock.New(path)
	if _, err := file.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("lock the snapshots: %w", err)
	}
	return func() { _ = file.Unlock() }, nil
}

// reserved reports whether a name in the work tree belongs to git or Tenaz.
// The folders above it are the caller's to check.
func (r *Repo) reserved(path string) bool {
	return sameName(path, ".tenaz") || sameName(baseOf(path), ".git") ||
		slices.ContainsFunc(r.private, func(private string) bool { return sameName(path, private) })
}

// holdable reports whether a snapshot could hold a file at path.
func (r *Repo) holdable(path string) bool {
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

// Paths in a tree run from the root, which is "", with no leading slash.

func dirOf(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

func baseOf(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

func (r *Repo) abs(path string) string { return r.checkout.Root + "/" + path }
