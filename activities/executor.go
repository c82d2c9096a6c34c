// Package activities carries out a run's steps, with a file for each kind. A step
// works in the directory that it is given. It never decides what comes next, and never prints.
package activities

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/step"
)

// Executor implements step.Executor in one checkout.
type Executor struct {
	worker   step.Worker
	checkout storage.Checkout
	repo     *tree.Repo
	blobs    step.Blobs
	progress step.Progress
	runner   proc.Runner
	// workspaces maps the root of each workspace that this process has used to its *workspace.
	workspaces *sync.Map
	// lastChecks maps the root of the checkout and of each workspace to its lastChecks.
	lastChecks *sync.Map
	// settingsAt is the checkout from which the test runners' settings are read, and in whose store they are recorded.
	settingsAt storage.Checkout
	// protectsIgnored is set by ProtectIgnored.
	protectsIgnored bool
}

// New returns an executor that works in the checkout, and in workspaces of it.
func New(checkout storage.Checkout, repo *tree.Repo, blobs step.Blobs, progress step.Progress) *Executor {
	return &Executor{
		worker: step.Local, checkout: checkout, settingsAt: checkout, repo: repo, blobs: blobs, progress: maskedProgress{progress},
		runner:     proc.Runner{Lock: filepath.Join(checkout.Store, "children.lock"), Pool: &proc.Pool{}},
		workspaces: &sync.Map{}, lastChecks: &sync.Map{},
	}
}

// activities has the function that carries out each kind of step.
//
//exhaustive:enforce
var activities = map[step.Kind]func(context.Context, job) (step.Result, error){
	step.Reconcile: reconcile,
	step.Preflight: preflight,
	step.Agent:     agent,
	step.Verify:    verify,
	step.Coverage:  coverage,
	step.Guard:     runGuards,
	step.Review:    review,
	step.Diagnose:  diagnose,
	step.Learn:     learn,
	step.Apply:     apply,
	step.Publish:   publish,
	step.Restore:   restore,
	step.Merge:     merge,
	step.Land:      land,
	step.Recheck:   recheck,
	step.Complete:  complete,
}

// Execute implements step.Executor.
func (e *Executor) Execute(ctx context.Context, s step.Step) (step.Result, error) {
	if err := e.checkout.CheckRoot(); err != nil {
		return step.Result{}, err
	}
	j, started := e.newJob(ctx, s), time.Now()
	result, err := run(ctx, &j)
	switch {
	case errors.Is(err, errWorkspaceLost):
		result, err = s.NotBegun(), nil
		result.WorkspaceLost = true
	case err != nil && ctx.Err() != nil && s.Workspace > 0 && !j.modelCall().begun():
		result, err = s.NotBegun(), nil
	case err != nil && ctx.Err() != nil && !s.Kind.Paid():
		result = step.Result{Interrupted: true}
		result.Tree, err = j.snapshot()
	}
	if err == nil && s.Placement == step.InPlace {
		result.Head, err = e.repo.Head(j.keep)
		if s.Workspace > 0 {
			result.Tree = j.Input // what the step wrote in its workspace is not in the user's tree
		}
	}
	if err == nil && !result.Interrupted {
		result.FindingEdits, err = locateEdits(j.workTree, s.FindingEdits, result.Tree)
	}
	// A check that ran on a full disk says nothing about the work, so its result must not be recorded.
	if full := storage.CheckRoom(j.checkout.Root); full != nil {
		err = full
	}
	if err != nil && j.modelCall().begun() {
		err = step.AfterCallError{Err: err}
	}
	if s.Placement == step.Isolated {
		result.MissingPrograms = missingPrograms(s, result)
	}
	if result.Started.IsZero() {
		result.Started, result.Ended = started, time.Now()
	}
	result.Started, result.Ended = result.Started.UTC(), result.Ended.UTC()
	j.learnSecrets() // the step may have written a .env file
	maskResult(&result)
	return result, maskError(err)
}

// run moves the job into its workspace, if it has one, and carries it out.
func run(ctx context.Context, j *job) (step.Result, error) {
	activity := activities[j.Kind]
	switch {
	case activity == nil:
		return step.Result{}, fmt.Errorf("this worker does not know %q steps; upgrade it", j.Kind)
	case j.Collect:
		activity = collect
	}
	if j.Placement == step.InPlace && j.Complete != nil {
		return recheckUsersFiles(ctx, j, activity)
	}
	return enterAndDo(ctx, j, activity)
}

// recheckUsersFiles carries out a re-check of the user's files as they are now, their own edits included. It adds to
// the result which state of the ignored files the verdict is about.
func recheckUsersFiles(ctx context.Context, j *job, activity func(context.Context, job) (step.Result, error)) (result step.Result, err error) {
	if j.Workspace == 0 {
		// Stamp afterwards, or what the checks build in the checkout would always call for another re-check.
		if result, err = enterAndDo(ctx, j, activity); err == nil {
			result.Ignored, err = j.repo.StampIgnored(j.keep, j.Base.Rules)
		}
		return result, err
	}
	// The user may have ignored more files since the last task began.
	if j.Base.Rules, err = j.repo.Rules(j.keep, j.Base.Rules); err != nil {
		return result, err
	}
	// Stamp before the workspace gets its copy, so that a change made while the checks run calls for another.
	ignored, err := j.repo.StampIgnored(j.keep, j.Base.Rules)
	if err != nil {
		return result, err
	}
	now, err := j.snapshot()
	if err != nil {
		return result, err
	}
	j.Input = now
	result, err = enterAndDo(ctx, j, activity)
	result.Ignored = ignored
	return result, err
}

func enterAndDo(ctx context.Context, j *job, activity func(context.Context, job) (step.Result, error)) (step.Result, error) {
	var err error
	if j.Workspace > 0 {
		err = enterWorkspace(ctx, j)
	} else if j.runsCommands() {
		err = enterCheckout(ctx, j)
	}
	if err == nil && j.runsChecks() {
		err = advanceTimes(*j)
	}
	if err != nil {
		return step.Result{}, err
	}
	j.learnSecrets()
	return activity(ctx, *j)
}

// Close ends the processes that the executor keeps for later steps.
func (e *Executor) Close() { e.runner.Pool.Close() }

// Forget implements step.Executor.
func (e *Executor) Forget(id step.ID) {
	// What cannot be removed now is removed by the next reconcile step.
	_ = os.RemoveAll(e.spool(id))
}

// spool returns the folder that holds the prompt and output of a step's model call, and the record of how it ended.
func (e *Executor) spool(id step.ID) string {
	return filepath.Join(e.checkout.Store, "calls", string(id))
}

// InsideStep reports whether an agent or a check started this process.
func InsideStep() bool { return proc.Supervised() }
