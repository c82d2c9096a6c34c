package activities

import (
	"context"
	"os"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// job is a step together with the place where it runs.
type job struct {
	step.Step
	// workTree is the user's checkout for a step in place, and otherwise the step's workspace.
	workTree
	// executor.checkout is always the user's checkout, even for a step in a workspace. On a remote worker
	// that checkout has a store but none of the user's files.
	executor *Executor
	// runner starts the step's commands, in their sandbox.
	runner proc.Runner
	// workspace is nil for a step that runs in the user's checkout.
	workspace *workspace
	// workspaceLost says that the workspace has disappeared since the step's model call was made.
	workspaceLost bool
	// notBackedUp are the ignored paths in the checkout that are too large to back up, and so must not be written to.
	notBackedUp []string
}

func (e *Executor) newJob(ctx context.Context, s step.Step) job {
	w := workTree{checkout: e.checkout, repo: e.repo, keep: context.WithoutCancel(ctx)}
	return job{Step: s, executor: e, runner: e.runner, workTree: w}
}

// scope says which files the step's snapshots hold.
func (j job) scope() step.Scope {
	scope := step.Scope{Rules: j.Base.Rules, Frozen: slices.Concat(frozenGlobs(j.Step, j.Base), j.IgnoredFrozen), NoWithheld: j.OnHub}
	scope.NewerRules = j.Kind == step.Land
	if j.Workspace > 0 || j.Kind == step.Land {
		// Otherwise a file that has become ignored would look deleted by the task, and landing would delete it.
		scope.Holds = j.Input
	}
	return scope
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
		Dir: j.checkout.Root, Settings: j.Settings, Runner: j.runner, Environ: os.Environ(),
		Trusted: j.checkRunnerSettings,
		LayOver: layOver(j.runner, j.checkout.Root, j.checkout.Store),
		Index:   j.executor.checkout.IndexDir(),
		SHA256:  len(j.Input) == 64,
		OnStart: func(h plan.Hint) { j.doing(h.Text) },
		OnCheck: func(c step.Check) { j.executor.progress.Checked(j.Header, c) },
	}
}

// users returns the user's checkout, for reading, or nil if that is on another machine.
func (j job) users() *tree.Repo {
	switch {
	case j.Origin == nil:
		return j.executor.repo
	case j.Origin.Root == "":
		return nil
	}
	return j.executor.repo.Reading(storage.Checkout{Root: j.Origin.Root, GitDir: j.Origin.GitDir})
}

// usersRoot returns the path of the user's checkout, or "" if that is on another machine.
func (j job) usersRoot() string {
	if j.Origin != nil {
		return j.Origin.Root
	}
	return j.executor.checkout.Root
}

// runsCommands reports whether the step may start a model call, a check's command or a service.
func (j job) runsCommands() bool {
	criteria := j.Task.Criteria
	switch {
	case j.Kind.Paid(),
		j.Kind == step.Coverage && j.Settings.Coverage.Command != "",
		j.Complete != nil && j.Settings.Verification.CompletionCommand != "":
		return true
	case j.Complete != nil:
		criteria = slices.Clone(j.Complete.Verification)
		for _, t := range j.Complete.Tasks {
			criteria = append(criteria, t.Criteria...)
		}
	}
	return slices.ContainsFunc(criteria, func(c plan.Criterion) bool {
		return slices.ContainsFunc(c.Hints, func(h plan.Hint) bool { return h.Kind == plan.Shell || h.Kind == plan.HTTP })
	})
}

// runsChecks reports whether the step runs the commands of criteria on its input tree.
func (j job) runsChecks() bool {
	return (j.Kind == step.Preflight || j.Kind == step.Verify || j.Complete != nil) && j.runsCommands()
}
