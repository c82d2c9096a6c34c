package queue

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tenaz/tenaz/workflow/step"
)

// ownBatch is how many messages a worker pulls at once from the subject that only it reads. From a
// subject that workers share, it pulls one.
const ownBatch = 256

// loop is a worker's main loop, in the run's process or another. It pulls invitations, which are queue
// messages that each name a step, from routes, which are the subjects that it may read, and does those steps.
// Only the goroutine in run touches its fields.
type loop struct {
	server Server
	client client
	name   step.Worker
	own    route
	// renewEvery is how often a claim is renewed, and so how soon the worker learns that a run is stopping.
	renewEvery time.Duration
	// jobs is how many tasks the worker may have at once.
	jobs int
	// routes returns the routes to pull from now. The loop calls it again after everything that happens.
	routes func() []route
	// ended is called for each job that has ended.
	ended func(*job)
	// wake makes the loop call routes again.
	wake <-chan struct{}
	// Closing drain makes the loop finish its running steps and start no more. Closing cut also interrupts them.
	drain, cut <-chan struct{}

	draining bool
	// waiting are the invitations that have been pulled and not started, oldest first.
	waiting []*job
	running map[step.ID]*job
	// reserved holds a job slot, until the given time, for each step that a run has said will follow.
	reserved map[step.ID]time.Time
	// pulling marks the routes with a pull under way. consumers caches each route's JetStream consumer between
	// pulls.
	pulling   map[route]bool
	consumers map[route]jetstream.Consumer

	// calls carries functions that other goroutines need the loop's goroutine to run.
	calls chan func()
	tasks sync.WaitGroup
}

// run pulls and does steps until ctx ends, or until drain or cut has been closed and no step is running.
func (l *loop) run(ctx context.Context) error {
	l.running, l.reserved, l.calls = map[step.ID]*job{}, map[step.ID]time.Time{}, make(chan func())
	l.pulling, l.consumers = map[route]bool{}, map[route]jetstream.Consumer{}
	defer l.tasks.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	work, cutWork := context.WithCancel(ctx)
	defer cutWork()
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()

	for !l.draining || len(l.running) > 0 {
		l.startWaiting(ctx, work)
		for _, r := range l.routes() {
			if !l.pulling[r] {
				l.pull(ctx, r)
			}
		}
		select {
		case call := <-l.calls:
			call()
		case <-l.wake:
		case now := <-ticker.C:
			maps.DeleteFunc(l.reserved, func(_ step.ID, until time.Time) bool { return now.After(until) })
		case <-l.drain:
			l.draining, l.drain = true, nil
		case <-l.cut:
			l.draining, l.cut = true, nil
			cutWork()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// inLoop has the loop's goroutine call f, unless the loop has ended.
func (l *loop) inLoop(ctx context.Context, f func()) {
	select {
	case l.calls <- f:
	case <-ctx.Done():
	}
}

// load returns how many job slots are in use. A step that only waits for an absent run uses none.
func (l *loop) load() int {
	load := len(l.reserved)
	for _, j := range l.running {
		if j.executing.Load() || time.Since(j.runSeen) < 2*heartbeat {
			load++
		}
	}
	return load
}

// pull starts one pull from a route.
func (l *loop) pull(ctx context.Context, r route) {
	consumer, batch := l.consumers[r], 1
	if r == l.own {
		batch = ownBatch
	}
	l.pulling[r] = true
	l.tasks.Go(func() {
		var err error
		if consumer == nil {
			consumer, err = l.server.consumer(ctx, r)
		}
		if err == nil {
			err = pullOnce(ctx, consumer, batch, func(msg jetstream.Msg) { l.inLoop(ctx, func() { l.receive(r, msg) }) })
		}
		if err != nil && sleep(ctx, retryAfter) {
			slog.Debug("cannot pull steps", "route", r, "error", err)
			consumer = nil // the server may have lost it
		}
		l.inLoop(ctx, func() { l.pulling[r], l.consumers[r] = false, consumer })
	})
}

func pullOnce(ctx context.Context, consumer jetstream.Consumer, batch int, deliver func(jetstream.Msg)) error {
	ctx, cancel := context.WithTimeout(ctx, pullFor)
	defer cancel()
	pulled, err := consumer.Fetch(batch, jetstream.FetchContext(ctx))
	if err != nil {
		return err
	}
	for msg := range pulled.Messages() {
		deliver(msg)
	}
	return pulled.Error()
}

func (l *loop) receive(r route, msg jetstream.Msg) {
	j := &job{ack: msg.Ack}
	switch err := json.Unmarshal(msg.Data(), &j.Invitation); {
	case err != nil, msg.Subject() != r.subject(j.Step), l.running[j.Step] != nil:
		_ = msg.Ack()
	case !slices.Contains(l.routes(), r):
		_ = msg.Nak() // the worker has filled up or stopped since it pulled
	case !slices.ContainsFunc(l.waiting, func(other *job) bool { return other.Step == j.Step }):
		l.waiting = append(l.waiting, j)
	}
}

// startWaiting starts each waiting job that has room. A job also waits for any other in its workspace,
// since a step that the run has taken back may still be running there.
func (l *loop) startWaiting(ctx, work context.Context) {
	l.waiting = slices.DeleteFunc(l.waiting, func(j *job) bool {
		for _, other := range l.running {
			if other.Step.Run() == j.Step.Run() && other.Workspace == j.Workspace {
				return false
			}
		}
		if _, reserved := l.reserved[j.Step]; l.draining || (!reserved && !j.Urgent && l.load() >= l.jobs) {
			return false
		}
		delete(l.reserved, j.Step)
		l.start(ctx, work, j)
		return true
	})
}

func (l *loop) start(ctx, work context.Context, j *job) {
	jobCtx, abandon := context.WithCancelCause(ctx)
	j.abandon, j.runSeen, l.running[j.Step] = abandon, time.Now(), j
	l.tasks.Go(func() {
		defer abandon(nil)
		jobWork, cut := context.WithCancel(jobCtx)
		defer cut()
		defer context.AfterFunc(work, cut)()
		if j.err = l.do(jobCtx, jobWork, j); errors.Is(j.err, ErrNoAnswer) && jobCtx.Err() != nil {
			j.err = context.Cause(jobCtx)
		}
		l.inLoop(ctx, func() {
			delete(l.running, j.Step)
			if j.next != "" && l.load() < l.jobs {
				l.reserved[j.next] = time.Now().Add(absentAfter)
			}
			l.ended(j)
		})
	})
}
