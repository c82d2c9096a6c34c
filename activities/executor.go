// Package activities carries out a run's steps, a file to each kind. An
// activity works in the directory that it is handed. It never decides what
// comes next, and never prints.
package activities

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/step"
)

// Executor implements step.Executor in one checkout.
type Executor struct {
	// name is the worker's.
	name     step.Worker
	checkout storage.Checkout
	repo     *tree.Repo
	blobs    step.Blobs
	progress step.Progress
	runner   proc.Runner
	// heldAt is whose test runners' settings are held, and where they are recorded.
	heldAt storage.Checkout
}

// New returns an executor that works in the checkout, and in workspaces of it.
func New(checkout storage.Checkout, repo *tree.Repo, blobs step.Blobs, progress step.Progress) *Executor {
	return &Executor{
		name: step.Local, checkout: checkout, heldAt: checkout, repo: repo, blobs: blobs, progress: maskedProgress{progress},
		runner: proc.Runner{Lock: filepath.Join(checkout.Store, "children.lock"), Spare: &proc.Spare{}},
	}
}

// job is one step being carried out.
type job struct {
	*Executor
	step.Step
	// checkout and repo are where it works: the executor's own, or a workspace.
	checkout storage.Checkout
	repo     *tree.Repo
	// lost says that the workspace has gone since the step's call was made.
	lost bool
	// keep outlives an interruption, for recording what the step left.
	keep context.Context
}

// Execute implements step.Executor.
func (e *Executor) Execute(ctx context.Context, s step.Step) (step.Result, error) {
	j, started := e.job(ctx, s), time.Now()
	var (
		result step.Result
		err    error
	)
	if s.Placement == step.Isolated {
		err = j.enter(ctx)
	}
	if err == nil {
		j.learnSecrets()
		result, err = j.run(ctx)
	}
	switch {
	case errors.Is(err, errCold):
		result, err = s.NotBegun(), nil
		result.WorkspaceLost = true
	case err != nil && ctx.Err() != nil && s.Placement == step.Isolated && !j.called():
		result, err = s.NotBegun(), nil
	case err != nil && ctx.Err() != nil && !s.Kind.Paid():
		result = step.Result{Interrupted: true}
		result.Tree, err = j.snapshot(j.Base.Rules)
	}
	if err == nil && s.Placement == step.InPlace {
		result.Head, err = j.repo.Head(j.keep)
	}
	if err == nil && !result.Interrupted {
		result.FindingEdits, err = j.locateDoubted(result.Tree)
	}
	// Checks that ran on a full disk are no verdict on anybody's work.
	if full := storage.CheckRoom(j.checkout.Root); full != nil {
		err = full
	}
	if result.Started.IsZero() {
		result.Started, result.Ended = started, time.Now()
	}
	result.Started, result.Ended = result.Started.UTC(), result.Ended.UTC()
	j.learnSecrets() // the step may have written some
	maskResult(&result)
	return result, maskError(err)
}

func (e *Executor) job(ctx context.Context, s step.Step) job {
	return job{Executor: e, Step: s, checkout: e.checkout, repo: e.repo, keep: context.WithoutCancel(ctx)}
}

func (j job) run(ctx context.Context) (step.Result, error) {
	if j.Collect {
		return j.collect()
	}
	switch j.Kind {
	case step.Reconcile:
		return j.reconcile(ctx)
	case step.Preflight:
		return j.preflight(ctx)
	case step.Agent:
		return j.agent(ctx)
	case step.Verify:
		return j.verify(ctx)
	case step.Coverage:
		return j.coverage(ctx)
	case step.Guard:
		return j.guard(ctx)
	case step.Diagnose:
		return j.diagnose(ctx)
	case step.Learn:
		return j.learn(ctx)
	case step.Publish:
		return j.publish()
	case step.Merge:
		return j.merge()
	case step.Land:
		return j.land()
	case step.Restore:
		return j.restore()
	case step.Apply:
		return j.apply()
	case step.Recheck:
		return j.recheck(ctx)
	case step.Complete:
		return j.complete(ctx)
	}
	return step.Result{}, fmt.Errorf("this worker does not know %q steps; upgrade it", j.Kind)
}

// Forget implements step.Executor.
func (e *Executor) Forget(id step.ID) {
	// What cannot be removed now is swept up by the next reconcile step.
	_ = os.RemoveAll(e.spool(id))
}

func (e *Executor) spool(id step.ID) string {
	return filepath.Join(e.checkout.Store, "calls", string(id))
}

// called reports whether the step's model call has been begun here.
func (j job) called() bool {
	_, err := proc.Receipt(j.spool(j.ID))
	return j.Kind.Paid() && !errors.Is(err, proc.ErrNeverStarted)
}

func (j job) snapshot(rules step.Rules) (step.Tree, error) {
	return j.repo.Snapshot(j.keep, j.scope(rules))
}

func (j job) scope(rules step.Rules) step.Scope {
	return step.Scope{Rules: rules, Frozen: slices.Concat(j.frozen(j.Base), j.IgnoredFrozen)}
}

// changed returns the paths that differ between two trees.
func (j job) changed(from, to step.Tree) ([]string, error) {
	changes, err := j.repo.Changes(j.keep, from, to)
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths, err
}

// InsideStep reports whether an agent or a check started this process.
func InsideStep() bool { return proc.Supervised() }
