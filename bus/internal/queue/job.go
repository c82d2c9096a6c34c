package queue

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// client is a worker's side of one step. Its methods match those of the Dispatcher.
type client interface {
	claim(ctx context.Context) (grant, error)
	// renew first waits until a renewal is due.
	renew(ctx context.Context) error
	// prepare returns the executor, once that has all that the step needs.
	prepare(ctx context.Context) (step.Executor, error)
	finish(ctx context.Context, r step.Result) (next step.ID, err error)
	giveBack(ctx context.Context, f failure) error
}

// job is an invitation that a worker has pulled.
type job struct {
	Invitation
	msg jetstream.Msg
	// abandon ends the job without a word to the run.
	abandon context.CancelCauseFunc
	// executing is true while the step itself runs.
	executing atomic.Bool
	// runAbsentSince is zero while the step's run is present.
	runAbsentSince time.Time

	// These are set when the job ends. header is zero if the claim was refused, and err is why the run
	// did not take a result.
	header   step.Header
	next     step.ID
	gaveBack bool
	err      error
}

// do claims the step, executes it, and hands in the result or gives the step back. Cancelling work
// interrupts the step, and cancelling ctx also drops its result.
func (j *job) do(ctx, work context.Context, c client) error {
	g, err := c.claim(ctx)
	_ = j.msg.Ack() // also after a failed claim: a run that still wants a worker invites one again
	if err != nil {
		return err
	}
	j.header = g.Step.Header

	work, cut := context.WithCancel(work)
	defer cut()
	if g.Stopping {
		cut()
	}
	renewals, stopRenewing := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for renewals.Err() == nil {
			if err := c.renew(renewals); errors.Is(err, workflow.ErrNotYours) || errors.Is(err, workflow.ErrStopNow) {
				cut()
			}
		}
	})
	err = j.execute(ctx, work, c, g.Step)
	stopRenewing()
	renewing.Wait()
	if err == nil || errors.Is(err, workflow.ErrNotYours) || ctx.Err() != nil {
		return err
	}
	_, called := errors.AsType[step.AfterCallError](err)
	_ = c.giveBack(ctx, failure{Reason: err.Error(), Called: called})
	j.gaveBack = true
	return err
}

func (j *job) execute(ctx, work context.Context, c client, s step.Step) error {
	executor, err := c.prepare(work)
	if err != nil && work.Err() != nil {
		_, err = c.finish(ctx, s.NotBegun())
		return err
	} else if err != nil {
		return err
	}

	slog.Debug("step started", "step", s.ID, "kind", s.Kind, "task", s.TaskID)
	j.executing.Store(true)
	result, err := executor.Execute(work, s)
	j.executing.Store(false)
	slog.Debug("step ended", "step", s.ID, "error", err)
	if err != nil {
		return err
	}

	switch j.next, err = c.finish(ctx, result); {
	case err == nil:
		executor.Forget(s.ID)
	case errors.Is(err, workflow.ErrNotYours):
		executor.Forget(s.ID)
		if fault := machineFault(s, result); fault != nil {
			return fault // the run has taken the step back because of it
		}
	case s.Kind.Paid():
		return step.AfterCallError{Err: err}
	}
	return err
}
