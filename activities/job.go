package activities

import (
	"context"
	"os"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// job is a step together with the place where it runs.
type job struct {
	step.Step
	// workTree is the user's checkout for a step in place, and otherwise the step's workspace.
	workTree
	// executor.checkout is the user's checkout in either case, or on a worker its store alone.
	executor *Executor
	// workspaceLost says that the workspace has disappeared since the step's model call was made.
	workspaceLost bool
}

func (e *Executor) newJob(ctx context.Context, s step.Step) job {
	return job{Step: s, executor: e, workTree: workTree{checkout: e.checkout, repo: e.repo, keep: context.WithoutCancel(ctx)}}
}

// scope says which files the step's snapshots hold.
func (j job) scope() step.Scope {
	return step.Scope{Rules: j.Base.Rules, Frozen: slices.Concat(frozenGlobs(j.Step, j.Base), j.IgnoredFrozen)}
}

// snapshot records the work tree as it is now.
func (j job) snapshot() (step.Tree, error) { return j.repo.Snapshot(j.keep, j.scope()) }

// snapshotUnder is snapshot with other ignore rules than the task's.
func (j job) snapshotUnder(rules step.Rules) (step.Tree, error) {
	j.Base.Rules = rules
	return j.snapshot()
}

// doing reports the slow thing that the step has just begun.
func (j job) doing(what string) { j.executor.progress.Doing(j.Header, what) }

// checker returns what runs hints in the work tree.
func (j job) checker() check.Checker {
	return check.Checker{
		Dir: j.checkout.Root, Settings: j.Settings, Runner: j.executor.runner, Environ: os.Environ(),
		Trusted: j.checkRunnerSettings,
		Index:   j.executor.checkout.IndexDir(),
		SHA256:  len(j.Input) == 64,
		OnStart: func(h plan.Hint) { j.doing(h.Text) },
		OnCheck: func(c step.Check) { j.executor.progress.Checked(j.Header, c) },
	}
}

// usersRoot returns the path of the user's checkout, or "" if that is on another machine.
func (j job) usersRoot() string {
	if j.Origin != nil {
		return j.Origin.Root
	}
	return j.executor.checkout.Root
}
