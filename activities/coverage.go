package activities

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/cover"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// coverage measures how much of the task's change its tests run.
func (j job) coverage(ctx context.Context) (step.Result, error) {
	files, err := change.Read(ctx, j.repo, j.Base.Tree, j.Input)
	if err != nil {
		return step.Result{}, err
	}
	gate := cover.Gate{
		Root: j.checkout.Root, Store: filepath.Join(j.checkout.Store, "coverage"), Settings: j.Settings.Coverage,
		Timeout: time.Duration(cmp.Or(j.Settings.Timeouts.CriterionSeconds, config.Default().Timeouts.CriterionSeconds)) * time.Second,
		Runner:  j.runner, Env: append(os.Environ(), j.heldEnv()...),
		StartServices: j.checker().StartServices,
		Doing:         func(what string) { j.progress.Doing(j.Header, what) },
	}
	covered, err := gate.Measure(ctx, files, j.Task.Criteria)
	if err != nil {
		return step.Result{}, err
	}
	left, err := j.snapshotWithoutCounts()
	return step.Result{Tree: left, Covered: &covered}, err
}

// snapshotWithoutCounts first removes the counts that an instrumented Rust
// program drops where it runs, if a test starts it with an empty environment.
func (j job) snapshotWithoutCounts() (step.Tree, error) {
	left, err := j.snapshot(j.Base.Rules)
	if err != nil || left == j.Input {
		return left, err
	}
	changes, err := j.repo.Changes(j.keep, j.Input, left)
	if err != nil {
		return "", err
	}
	for _, c := range changes {
		if stray, _ := path.Match("default_*.profraw", path.Base(c.Path)); stray && c.Kind == tree.Added {
			if err := os.Remove(filepath.Join(j.checkout.Root, c.Path)); err != nil {
				return "", err
			}
		}
	}
	return j.snapshot(j.Base.Rules)
}
