package activities

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// keepFor is how long a worker keeps what no run has used.
const keepFor = 7 * 24 * time.Hour

// WorkerDir implements step.Host in a folder that one worker has to itself.
type WorkerDir struct {
	dir  string
	name step.Worker
	lock *storage.Lock
	// runnerSettings is the test runners' settings as they were before any agent ran here.
	runnerSettings step.RunnerSettings

	mu     sync.Mutex
	copies map[string]*checkoutCopy
}

// OpenWorkerDir takes the folder, or returns a *storage.HeldError.
func OpenWorkerDir(dir string) (*WorkerDir, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	lock, err := storage.TryLock(filepath.Join(dir, "worker.lock"))
	if err != nil {
		return nil, err
	}
	// The name outlives the process, so that a restart gets its own calls back.
	machine, _ := os.Hostname()
	name, err := identity(filepath.Join(dir, "name"), machine+"-"+strings.ToLower(rand.Text()[:6]))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Release())
	}
	h := &WorkerDir{dir: dir, name: step.Worker(name), lock: lock, copies: map[string]*checkoutCopy{}}
	if h.runnerSettings, err = placeOf(h.heldAt(), config.Default()).Record(); err != nil {
		return nil, errors.Join(err, lock.Release())
	}
	h.sweep()
	return h, nil
}

// Name returns the worker's.
func (h *WorkerDir) Name() step.Worker { return h.name }

// Close gives the folder up.
func (h *WorkerDir) Close() { _ = h.lock.Release() }

// Has implements step.Host.
func (*WorkerDir) Has(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func (h *WorkerDir) checkouts() string  { return filepath.Join(h.dir, "checkouts") }
func (h *WorkerDir) workspaces() string { return filepath.Join(h.dir, "workspaces") }

func (h *WorkerDir) heldAt() storage.Checkout {
	return storage.Checkout{Root: filepath.Join(h.workspaces(), "any"), Store: h.dir}
}

// CopyOf implements step.Host.
func (h *WorkerDir) CopyOf(ctx context.Context, o step.Origin, progress step.Progress) (step.CheckoutCopy, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	dir := filepath.Join(h.checkouts(), filepath.Base(o.ID))
	if g := h.copies[dir]; g != nil {
		return g, nil
	}
	c := storage.Checkout{Root: filepath.Join(dir, "empty", filepath.Base(o.Name)), Store: filepath.Join(dir, "store"), Workspaces: h.workspaces()}
	if err := os.MkdirAll(c.Root, 0o700); err != nil {
		return nil, err
	}
	repo, err := tree.OpenEmpty(ctx, c, o.SHA256)
	if err != nil {
		return nil, err
	}
	g := &checkoutCopy{Executor: New(c, repo, spooled{dir: filepath.Join(c.Store, "calls")}, progress), runnerSettings: h.runnerSettings}
	g.name, g.heldAt = h.name, h.heldAt()
	if err := g.runner.Await(ctx); err != nil {
		return nil, fmt.Errorf("wait for what this worker last started: %w", err)
	}
	h.copies[dir] = g
	return g, nil
}

// Clear implements step.Host. What cannot be removed now is swept up later.
func (h *WorkerDir) Clear(run string) {
	run = filepath.Base(run)
	_ = storage.RemoveTree(filepath.Join(h.workspaces(), run))
	for _, parent := range h.perRun() {
		for _, name := range names(parent) {
			if step.ID(name).Run() == run {
				_ = storage.RemoveTree(filepath.Join(parent, name))
			}
		}
	}
	h.sweep()
}

// perRun returns the folders whose entries are named after a run or its steps.
func (h *WorkerDir) perRun() []string {
	var dirs []string
	for _, name := range names(h.checkouts()) {
		dirs = append(dirs, filepath.Join(h.checkouts(), name, "store", "calls"), filepath.Join(h.checkouts(), name, "store", "held"))
	}
	return dirs
}

func (h *WorkerDir) sweep() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, parent := range append(h.perRun(), h.checkouts(), h.workspaces()) {
		for _, name := range names(parent) {
			path := filepath.Join(parent, name)
			if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > keepFor {
				delete(h.copies, path)
				_ = storage.RemoveTree(path)
			}
		}
	}
}

// names takes a folder that cannot be read for an empty one.
func names(dir string) []string {
	found, _ := storage.Folder(dir).List(".")
	return found
}
