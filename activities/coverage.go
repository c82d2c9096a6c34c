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
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// coverage measures how much of the task's change its tests run.
func coverage(ctx context.Context, j job) (step.Result, error) {
	files, err := change.Read(ctx, j.repo, j.Base.Tree, j.Input)
	if err != nil {
		return step.Result{}, err
	}
	store := filepath.Join(j.checkout.Store, "coverage")
	runner, err := j.writingTo(store)
	if err != nil {
		return step.Result{}, err
	}
	gate := cover.Gate{
		Dir: j.checkout.Root, Root: runner.Sandbox.Inside(j.checkout.Root), Store: store, Settings: j.Settings.Coverage,
		Timeout: time.Duration(cmp.Or(j.Settings.Timeouts.CriterionSeconds, config.Default().Timeouts.CriterionSeconds)) * time.Second,
		Runner:  runner, Env: j.environ(),
		StartServices: j.checker().StartServices,
		Doing:         j.doing,
	}
	covered, err := gate.Measure(ctx, files, plan.WithoutHeldOut(j.Task.Criteria))
	if err != nil {
		return step.Result{}, err
	}
	left, err := snapshotWithoutCounts(j)
	return step.Result{Tree: left, Covered: &covered}, err
}

// snapshotWithoutCounts deletes stray .profraw files and takes a snapshot. An instrumented Rust
// program writes one in its working directory if a test starts it with an empty environment.
func snapshotWithoutCounts(j job) (step.Tree, error) {
	left, err := j.snapshot()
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
	return j.snapshot()
}
