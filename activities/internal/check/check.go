// Package check runs the hints of acceptance criteria and gives their verdicts.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/service"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Checker checks criteria against one tree.
type Checker struct {
	// Dir is the root of the tree.
	Dir      string
	Settings config.Config
	Runner   proc.Runner
	// Environ is Tenaz's own environment.
	Environ []string
	// ExtraEnv holds NAME=value entries that override the clean environment.
	ExtraEnv []string
	// Trusted is optional. While it returns an error, every hint that starts a program fails.
	Trusted func() error
	// SHA256 says that the repository names its objects with SHA-256.
	SHA256 bool
	// Index is the folder in which structural hints cache what they parse. It is optional.
	Index string
	// Memo, if set, caches verdicts. Second means that the hints are being run again to confirm a failure,
	// so a cached pass must not be reused.
	Memo   *Memo
	Second bool
	// LayOver adds held-out files (tests hidden from the agent) to the tree, and calls run with a runner
	// whose commands see them. Only held-out hints need it.
	LayOver func(files []plan.HeldOutFile, run func(proc.Runner) error) error
	// OnStart and OnCheck are optional, and never called at the same time.
	OnStart func(plan.Hint)
	OnCheck func(step.Check)
}

// Criteria runs every automated hint and returns the verdicts in source order. The hints of one
// criterion always run in turn. It returns an error, and no verdicts, only if ctx ends or Tenaz itself
// cannot work.
func (c Checker) Criteria(ctx context.Context, criteria []plan.Criterion) ([]step.Check, error) {
	root, err := filepath.Abs(c.Dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, fmt.Errorf("find the tree to check: %w", err)
	}
	var hints []plan.Hint
	for _, criterion := range criteria {
		hints = append(hints, criterion.Hints...)
	}
	r := round{Checker: c, root: root, services: c.launcher().Pool(hints)}
	defer r.services.Stop()

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	results := make([][]step.Check, len(criteria))
	slots := make(chan struct{}, c.parallelism(criteria))
	var running sync.WaitGroup
	seen := 0
	for i, criterion := range criteria {
		earlier := hints[:seen]
		seen += len(criterion.Hints)
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			var err error
			if results[i], err = r.criterion(ctx, i, criterion, earlier); err != nil {
				abort(err)
			}
		})
	}
	running.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return slices.Concat(results...), nil
}

// StartServices starts the services that the hints name, for a caller that runs
// commands of its own. Criteria starts services itself, so call stop before calling it. If a service will
// not start, none is left running and the error is a *service.Failure.
func (c Checker) StartServices(ctx context.Context, hints []plan.Hint) (stop func(), err error) {
	pool := c.launcher().Pool(hints)
	for _, h := range hints {
		if err := pool.Need(ctx, h); err != nil {
			pool.Stop()
			return nil, err
		}
	}
	return pool.Stop, nil
}

func (c Checker) launcher() service.Launcher {
	return service.Launcher{Services: c.Settings.Services, Dir: c.Dir, Env: c.Env(), Runner: c.Runner, Timeout: c.timeout()}
}

func (c Checker) parallelism(criteria []plan.Criterion) int {
	// Without a sandbox, held-out files are on disk while their hint runs.
	if !c.Settings.Defaults.ParallelCriteria || (c.Runner.Sandbox == nil && plan.HasHeldOut(criteria)) {
		return 1
	}
	return max(4, runtime.GOMAXPROCS(0))
}

func (c Checker) timeout() time.Duration {
	return time.Duration(cmp.Or(c.Settings.Timeouts.CriterionSeconds, config.Default().Timeouts.CriterionSeconds)) * time.Second
}

// round holds the state of one call of Criteria.
type round struct {
	Checker
	// root is Dir with no symlink in it.
	root      string
	services  *service.Pool
	notifying sync.Mutex
}

// criterion checks one criterion. earlier are the hints of the task's previous criteria.
func (r *round) criterion(ctx context.Context, index int, criterion plan.Criterion, earlier []plan.Hint) ([]step.Check, error) {
	var checks []step.Check
	for i, h := range criterion.Hints {
		if h.Kind == plan.Manual {
			continue
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		notify(&r.notifying, r.OnStart, h)
		began := time.Now()
		check, err := r.runIfTrusted(ctx, h, slices.Concat(earlier, criterion.Hints[:i]))
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		check.Criterion, check.Duration = index, time.Since(began)
		check.Kind, check.Hint, check.HeldOut = h.Kind, h.Text, h.HeldOut
		notify(&r.notifying, r.OnCheck, check)
		checks = append(checks, check)
	}
	return checks, nil
}

// runIfTrusted checks a hint, but fails one that starts a program if r.Trusted returns an error. It calls
// Trusted again after a pass, since another task's agent may have changed the test runner's settings
// meanwhile.
func (r *round) runIfTrusted(ctx context.Context, h plan.Hint, earlier []plan.Hint) (step.Check, error) {
	if r.Trusted == nil || (h.Kind != plan.Shell && !r.services.Serves(h)) {
		return r.reuseOrRun(ctx, h, earlier)
	}
	if err := r.Trusted(); err != nil {
		return red(plan.NotRun, "%v", err), nil
	}
	check, err := r.reuseOrRun(ctx, h, earlier)
	if err != nil || !check.Passed {
		return check, err
	}
	if err := r.Trusted(); err != nil {
		return red(plan.NotRun, "%v", err), nil
	}
	return check, nil
}

// notify calls an optional listener while holding the lock.
func notify[T any](lock *sync.Mutex, listener func(T), event T) {
	if listener != nil {
		lock.Lock()
		defer lock.Unlock()
		listener(event)
	}
}

func (r *round) hint(ctx context.Context, h plan.Hint) (step.Check, error) {
	if r.Settings.Verification.Policy == config.RunnersOnly {
		h = h.Direct()
	}
	if err := r.admit(h); err != nil {
		return red(plan.NotRun, "%v", err), nil
	}
	if err := r.services.Need(ctx, h); err != nil {
		failure, ok := errors.AsType[*service.Failure](err)
		if !ok {
			return step.Check{}, err
		}
		check := red(plan.SpawnFailed, "%v", failure)
		check.Stderr = failure.Log
		return check, nil
	}
	if h.HeldOut {
		return r.heldOut(ctx, h)
	}
	if h.Kind == plan.Shell {
		return r.shell(ctx, h)
	}

	ctx, cancel := context.WithTimeout(ctx, r.timeout())
	defer cancel()
	switch h.Kind {
	case plan.HTTP:
		check := r.http(ctx, h)
		if !check.Passed {
			check.Stderr = r.services.Log(h)
		}
		return check, nil
	case plan.FileExists:
		return r.fileExists(ctx, h), nil
	case plan.FileAbsent:
		return r.fileAbsent(h), nil
	case plan.Grep, plan.NoGrep:
		return r.grep(ctx, h), nil
	case plan.Symbol, plan.References, plan.Callers:
		return r.structure(ctx, h), nil
	default:
		return red(plan.NotRun, "this build of Tenaz cannot check a [%s:] hint; use a grep or shell hint instead", h.Kind), nil
	}
}

func (r *round) heldOut(ctx context.Context, h plan.Hint) (check step.Check, err error) {
	if len(h.HeldOutFiles) == 0 {
		return red(plan.NotRun, "its task has no files in %s", plan.HeldOutDir), nil
	}
	err = r.LayOver(h.HeldOutFiles, func(with proc.Runner) (err error) {
		over := round{Checker: r.Checker, root: r.root, services: r.services}
		over.Runner = with
		check, err = over.shell(ctx, h)
		return err
	})
	return check, err
}

func green(evidence ...step.Evidence) step.Check { return step.Check{Passed: true, Evidence: evidence} }

func red(reason plan.Reason, format string, args ...any) step.Check {
	return step.Check{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// late returns the verdict on a hint that exceeded timeouts.criterion_seconds.
func (c Checker) late(what string) step.Check {
	return red(plan.TimedOut, "%s took over %s; if it needs longer, raise timeouts.criterion_seconds", what, c.timeout())
}
