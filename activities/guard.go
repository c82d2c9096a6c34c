package activities

import (
	"context"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/guard"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// runGuards looks for signs that a task's tests are green for the wrong reason.
func runGuards(ctx context.Context, j job) (step.Result, error) {
	start, err := j.snapshot()
	if err != nil {
		return step.Result{}, err
	}
	checker := j.checker()
	in := guard.Input{
		Root: j.checkout.Root, Store: j.checkout.Store, InPlace: j.Workspace == 0,
		Settings: j.Settings.Guards, Baselines: j.Base.Baselines, MayChange: j.Task.MayChange,
		Runner: j.runner, Env: checker.Env(), Timeout: time.Duration(j.Settings.Timeouts.CriterionSeconds) * time.Second,
		Serve: func(ctx context.Context, h plan.Hint, r proc.Runner, env []string) (func(), error) {
			serving := checker
			serving.Runner, serving.ExtraEnv = r, env
			return serving.StartServices(ctx, []plan.Hint{h})
		},
		Written: func() ([]tree.Change, error) {
			now, err := j.snapshot()
			if err != nil {
				return nil, err
			}
			return j.repo.Changes(j.keep, start, now)
		},
		Doing: func(what string) { j.doing("guards, " + what) },
	}
	hints := lo.FlatMap(j.Task.Criteria, func(c plan.Criterion, _ int) []plan.Hint { return c.Hints })
	in.HeldOut, in.Hints = lo.FilterReject(hints, func(h plan.Hint, _ int) bool { return h.HeldOut })
	if in.Files, err = j.repo.Files(ctx, start); err != nil {
		return step.Result{}, err
	}
	if in.FilesBefore, err = j.repo.Files(ctx, j.Base.Tree); err != nil {
		return step.Result{}, err
	}
	if in.Change, err = change.Read(ctx, j.repo, j.Base.Tree, start); err != nil {
		return step.Result{}, err
	}
	in.Change = slices.DeleteFunc(in.Change, func(f change.File) bool { return slices.Contains(j.Base.ByProducts, f.Path) })

	guarded, err := guard.Run(ctx, in)
	if err != nil {
		return step.Result{}, err
	}
	left, err := j.snapshot()
	return step.Result{Tree: left, Gated: &guarded}, err
}
