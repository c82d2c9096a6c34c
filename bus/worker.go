package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// heartbeat is also how soon a worker hears that the run is stopping.
const heartbeat = 200 * time.Millisecond

// Work executes the steps offered to a worker until ctx ends. The engine bounds
// how many run at once.
func (q *Queue) Work(ctx context.Context, name step.Worker, executor step.Executor) {
	w := &worker{queue: q, name: name, executor: executor}
	defer w.steps.Wait()
	for ctx.Err() == nil {
		if err := w.serve(ctx); err != nil && ctx.Err() == nil {
			slog.Debug("worker lost its queue", "error", err)
			time.Sleep(retryAfter)
		}
	}
}

type worker struct {
	queue    *Queue
	name     step.Worker
	executor step.Executor
	steps    sync.WaitGroup
	// running holds the ids of the steps in hand, which may be offered again.
	running sync.Map
}

// serve returns when the queue falls silent, as it does when the server changes hands.
func (w *worker) serve(ctx context.Context) error {
	consumer, err := w.consumer(ctx)
	if err != nil {
		return err
	}
	for {
		msg, err := next(ctx, consumer)
		if err != nil {
			return err
		}
		w.steps.Go(func() { w.take(ctx, msg) })
	}
}

func next(ctx context.Context, consumer jetstream.Consumer) (jetstream.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, tryFor)
	defer cancel()
	return consumer.Next(jetstream.FetchContext(ctx))
}

func (w *worker) consumer(ctx context.Context) (jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, tryFor)
	defer cancel()
	if err := w.queue.create(ctx); err != nil {
		return nil, err
	}
	return w.queue.store.js.CreateOrUpdateConsumer(ctx, stepStream, jetstream.ConsumerConfig{
		Name:              fmt.Sprintf("%s-%x", w.queue.name, w.name),
		FilterSubject:     w.queue.stepSubject(w.name),
		AckPolicy:         jetstream.AckExplicitPolicy,
		AckWait:           tryFor,
		InactiveThreshold: 24 * time.Hour,
	})
}

func (w *worker) take(ctx context.Context, msg jetstream.Msg) {
	var s step.Step
	if err := decode(ctx, w.queue.store.blobs, msg.Data(), &s); err != nil {
		slog.Warn("cannot read a queued step", "error", err)
		return
	}
	if _, inHand := w.running.LoadOrStore(s.ID, true); inHand {
		_ = msg.Ack()
		return
	}
	defer w.running.Delete(s.ID)
	claim := report{Claim: &workflow.Claim{Step: s.ID, Worker: w.name}}
	refusal := w.queue.send(ctx, claim)
	// From here the engine's lease, not the queue, covers this worker's death.
	_ = msg.Ack()
	if refusal != nil && !errors.Is(refusal, workflow.ErrStopNow) {
		return
	}

	stepCtx, cancel := context.WithCancel(ctx)
	if refusal != nil {
		// A call from before a crash may still have something to hand in.
		cancel()
	}
	var beating sync.WaitGroup
	beating.Go(func() {
		w.renew(stepCtx, claim)
		cancel()
	})
	slog.Debug("step started", "step", s.ID, "kind", s.Kind, "task", s.TaskID)
	result, err := w.executor.Execute(stepCtx, s)
	slog.Debug("step ended", "step", s.ID, "error", err)
	cancel()
	beating.Wait()
	if err == nil {
		err = w.handIn(ctx, s.ID, result)
	}
	if err != nil && ctx.Err() == nil {
		_ = w.queue.send(ctx, report{Abort: &workflow.Abort{Step: s.ID, Message: err.Error()}})
	}
}

// renew repeats a claim until ctx ends or the engine refuses it.
func (w *worker) renew(ctx context.Context, claim report) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if w.queue.send(ctx, claim) != nil {
				return
			}
		}
	}
}

func (w *worker) handIn(ctx context.Context, id step.ID, result step.Result) error {
	result.Step, result.Worker = id, w.name
	err := w.queue.send(ctx, report{Finish: new(workflow.Finish(result))})
	if err == nil || errors.Is(err, workflow.ErrNotYours) {
		w.executor.Forget(id)
		return nil
	}
	return err
}
