package activities

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/runnersettings"
	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// keepFor is how long a worker keeps a checkout's copy, a workspace or a call's output after its last use.
const keepFor = 7 * 24 * time.Hour

// WorkerDir implements step.WorkerDir in a folder that one worker has to itself.
type WorkerDir struct {
	dir  string
	name step.Worker
	lock *storage.Lock
	// runnerSettings records the test runners' settings as they were before any agent ran here.
	runnerSettings step.RunnerSettings

	mu     sync.Mutex
	copies map[string]*checkoutCopy
}

// OpenWorkerDir locks the folder for this worker. It returns a *storage.HeldError if another worker
// has it.
func OpenWorkerDir(dir string) (*WorkerDir, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	lock, err := storage.TryLock(filepath.Join(dir, "worker.lock"))
	if err != nil {
		return nil, err
	}
	// The name is stored, so that a restarted worker can still report the results of the calls that it had claimed.
	machine, _ := os.Hostname()
	name, err := readOrCreate(filepath.Join(dir, "name"), machine+"-"+strings.ToLower(rand.Text()[:6]))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Release())
	}
	w := &WorkerDir{dir: dir, name: step.Worker(name), lock: lock, copies: map[string]*checkoutCopy{}}
	if w.runnerSettings, err = runnerSettingsOf(w.settingsAt(), config.Default()).Record(); err != nil {
		return nil, errors.Join(err, lock.Release())
	}
	w.sweep()
	// Both are slow only the first time, so use them before a task has to wait.
	_ = proc.TrySandbox()
	_ = secret.Mask("")
	return w, nil
}

// Name returns the worker's name.
func (w *WorkerDir) Name() step.Worker { return w.name }

// Close unlocks the folder.
func (w *WorkerDir) Close() { _ = w.lock.Release() }

func (w *WorkerDir) checkouts() string  { return filepath.Join(w.dir, "checkouts") }
func (w *WorkerDir) workspaces() string { return filepath.Join(w.dir, "workspaces") }

func (w *WorkerDir) settingsAt() storage.Checkout {
	return storage.Checkout{Root: filepath.Join(w.workspaces(), "any"), Store: w.dir}
}

// CopyOf implements step.WorkerDir.
func (w *WorkerDir) CopyOf(ctx context.Context, o step.Origin, progress step.Progress) (step.CheckoutCopy, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	dir := filepath.Join(w.checkouts(), filepath.Base(o.ID))
	if g := w.copies[dir]; g != nil {
		if _, err := os.Stat(filepath.Join(g.repo.Dir(), "config")); err == nil { // a cache's cleaner may have deleted it
			return g, nil
		}
	}
	c := storage.Checkout{
		Root:  filepath.Join(dir, "empty", filepath.Base(o.Name)),
		Store: filepath.Join(dir, "store"), Workspaces: w.workspaces(),
	}
	if err := os.MkdirAll(c.Root, 0o700); err != nil {
		return nil, err
	}
	repo, err := tree.OpenEmpty(ctx, c, o.SHA256)
	if err != nil {
		return nil, err
	}
	g := &checkoutCopy{Executor: New(c, repo, spooled{dir: filepath.Join(c.Store, "calls")}, progress), runnerSettings: w.runnerSettings}
	g.worker, g.settingsAt = w.name, w.settingsAt()
	if err := g.runner.Await(ctx); err != nil {
		return nil, fmt.Errorf("wait for what this worker last started: %w", err)
	}
	w.copies[dir] = g
	return g, nil
}

// HasCall reports whether the step's model call was begun here, by this process or an earlier one.
func (w *WorkerDir) HasCall(id step.ID) bool {
	return slices.ContainsFunc(names(w.checkouts()), func(name string) bool {
		_, err := proc.Receipt(filepath.Join(w.checkouts(), name, "store", "calls", filepath.Base(string(id))))
		return err == nil || errors.Is(err, proc.ErrNoReceipt)
	})
}

// Clear implements step.WorkerDir. What cannot be removed now is swept up later.
func (w *WorkerDir) Clear(run string) {
	run = filepath.Base(run)
	_ = storage.RemoveTree(filepath.Join(w.workspaces(), run))
	for _, parent := range w.perRun() {
		for _, name := range names(parent) {
			if step.ID(name).Run() == run {
				_ = storage.RemoveTree(filepath.Join(parent, name))
			}
		}
	}
	w.sweep()
}

// perRun returns the folders whose entries are named after a run or its steps.
func (w *WorkerDir) perRun() []string {
	var dirs []string
	for _, name := range names(w.checkouts()) {
		store := filepath.Join(w.checkouts(), name, "store")
		dirs = append(dirs, filepath.Join(store, "calls"), filepath.Join(store, runnersettings.Folder))
	}
	return dirs
}

func (w *WorkerDir) sweep() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, parent := range append(w.perRun(), w.checkouts(), w.workspaces()) {
		for _, name := range names(parent) {
			path := filepath.Join(parent, name)
			if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > keepFor {
				delete(w.copies, path)
				_ = storage.RemoveTree(path)
			}
		}
	}
}

// names lists a folder. One that cannot be read counts as empty.
func names(dir string) []string {
	found, _ := storage.Folder(dir).List(".")
	return found
}
