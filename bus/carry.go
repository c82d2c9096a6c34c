package bus

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// Submit sends a command to the workflow engine, and returns an error if the engine refuses it.
type Submit func(context.Context, workflow.Command) error

// carrier executes a claimed step, keeps the claim alive meanwhile, and submits the result to the engine.
// Local and remote workers both use it.
type carrier struct {
	name     step.Worker
	submit   Submit
	executor step.Executor
	// heartbeat is how often the claim is renewed, and so how soon the worker learns that the run is stopping.
	heartbeat time.Duration
}

// carry executes s and reports its result or error to the engine. claimed is the engine's answer to the first
// claim. Cancelling work interrupts the step; cancelling ctx also abandons the report.
func (c carrier) carry(ctx, work context.Context, s step.Step, claimed error) error {
	work, cut := context.WithCancel(work)
	defer cut()
	if claimed != nil {
		// The run is stopping. Execute still runs, already cancelled, as it may have a result saved before a
		// crash.
		cut()
	}
	beat, rest := context.WithCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() { c.renew(beat, s.ID, cut) })
	defer beating.Wait()
	defer rest()

	slog.Debug("step started", "step", s.ID, "kind", s.Kind, "task", s.TaskID)
	result, err := c.executor.Execute(work, s)
	slog.Debug("step ended", "step", s.ID, "error", err)
	if err == nil {
		result.Step, result.Worker = s.ID, c.name
		if err = c.submit(ctx, workflow.Finish(result)); err == nil || errors.Is(err, workflow.ErrNotYours) {
			c.executor.Forget(s.ID)
			return err
		}
	}
	if ctx.Err() == nil {
		_ = c.submit(ctx, workflow.Abort{Step: s.ID, Worker: c.name, Message: err.Error()})
	}
	return err
}

// renew repeats the claim on a step until ctx ends or the step goes to another worker. It calls cut to
// interrupt the step when the step is lost or the run is stopping.
func (c carrier) renew(ctx context.Context, id step.ID, cut func()) {
	ticker := time.NewTicker(c.heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		switch err := c.submit(ctx, workflow.Claim{Step: id, Worker: c.name}); {
		case errors.Is(err, workflow.ErrNotYours):
			cut()
			return
		case errors.Is(err, workflow.ErrStopNow):
			cut()
		}
	}
}

// granted reports whether the engine's answer to a claim means that the worker holds the step.
func granted(claimed error) bool { return claimed == nil || errors.Is(claimed, workflow.ErrStopNow) }
