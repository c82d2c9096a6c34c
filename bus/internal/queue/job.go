package queue

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// client is how a worker reaches runs. For the worker inside a run's process it is the Dispatcher itself.
type client interface {
	ask(ctx context.Context, req request) (reply, error)
	// prepare fetches whatever a claimed step needs, and returns the executor that is to run it.
	prepare(ctx context.Context, s step.Step) (executor, error)
}

type executor interface {
	step.Executor
	step.ArtifactStore
}

// job is an invitation that a worker has pulled.
type job struct {
	Invitation
	ack func() error
	// abandon ends the job without telling the run.
	abandon context.CancelCauseFunc
	// executing is true while the step itself runs.
	executing atomic.Bool
	// runSeen is when the step's run was last known to be live.
	runSeen time.Time

	// These are set when the job ends. claimed says that the run granted the step. failed says that err is the
	// worker's own failure, and was reported to the run. next is the task's following step, if this worker is to
	// do it.
	claimed, failed bool
	next            step.ID
	err             error
}

// do claims a job's step, executes it, and hands in the result or reports the failure. Cancelling the context work
// interrupts the step. Cancelling ctx also drops its result.
func (l *loop) do(ctx, work context.Context, j *job) error {
	grant, err := l.client.ask(ctx, request{Verb: claim, Step: j.Step, Worker: l.name})
	_ = j.ack() // also after a failed claim: a run that still wants a worker invites one again
	if j.claimed = err == nil; !j.claimed {
		return err
	}

	work, cut := context.WithCancel(work)
	defer cut()
	if grant.Stopping {
		cut()
	}
	renewals, stopRenewing := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for sleep(renewals, l.renewEvery) {
			r, err := l.client.ask(renewals, request{Verb: renew, Step: j.Step, Worker: l.name})
			if r.Stopping || errors.Is(err, workflow.ErrNotYours) {
				cut()
			}
		}
	})
	err = l.execute(ctx, work, j, grant.Step)
	stopRenewing()
	renewing.Wait()
	if j.failed = err != nil && !errors.Is(err, workflow.ErrNotYours) && ctx.Err() == nil; j.failed {
		_, called := errors.AsType[step.AfterCallError](err)
		_, _ = l.client.ask(ctx, request{Verb: fail, Step: j.Step, Worker: l.name, Reason: err.Error(), Called: called})
	}
	return err
}

func (l *loop) execute(ctx, work context.Context, j *job, s step.Step) error {
	result := s.NotBegun()
	e, err := l.client.prepare(work, s)
	if err == nil {
		slog.Debug("step started", "step", s.ID, "kind", s.Kind, "task", s.TaskID)
		j.executing.Store(true)
		result, err = e.Execute(work, s)
		j.executing.Store(false)
		slog.Debug("step ended", "step", s.ID, "error", err)
	}
	if err != nil && !errors.Is(err, errFetchCut) {
		return err
	}

	result.Step, result.Worker = s.ID, l.name
	r, err := l.client.ask(ctx, request{Verb: finish, Step: s.ID, Worker: l.name, Input: s.Input, Result: &result, store: e, of: &s})
	if err == nil || errors.Is(err, workflow.ErrNotYours) {
		e.Forget(s.ID)
	}
	if j.next = r.Next; r.Blame != "" {
		return errors.New(r.Blame)
	}
	return err
}
