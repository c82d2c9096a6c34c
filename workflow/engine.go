package workflow

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

// ErrEnded refuses a command that came after the engine stopped.
var ErrEnded = errors.New("the run has ended")

// History stores a run's events. Only this package appends to it: the Engine, or SubmitOffline.
type History interface {
	// Append stores all of the events or none, and returns once they are on disk.
	Append(ctx context.Context, events []Event) error
}

// Queue takes steps to workers. It may deliver one twice.
type Queue interface {
	// Post replaces the list of open steps that workers are offered. It must not wait for a worker.
	Post(b Board)
	// Hears reports whether the connections to workers in other processes are up.
	Hears() bool
}

// Engine records what happens in one invocation of `tenaz run`, and acts on it.
type Engine struct {
	state   *State
	history History
	queue   Queue
	observe func([]Event)
	clock   func() time.Time

	inbox chan request
	done  chan struct{}

	// unsynced events have been applied, and are written with the next event that must be on disk.
	unsynced []Event
	// silent counts the ticks since each claim was last renewed. Counting ticks, not time, keeps an
	// engine that was suspended from expiring every claim when it wakes.
	silent map[step.ID]int
}

type request struct {
	command Command
	reply   chan error
}

const tickEvery = 250 * time.Millisecond

// NewEngine returns an engine that owns the state from now on. observe is called with events once they
// are on disk.
func NewEngine(s *State, h History, q Queue, clock func() time.Time, observe func([]Event)) *Engine {
	return &Engine{
		state: s, history: h, queue: q, clock: clock, observe: observe,
		inbox: make(chan request), done: make(chan struct{}),
		silent: map[step.ID]int{},
	}
}

// Submit hands the engine a command, and returns once its events are recorded
// or it is refused. It is safe for concurrent use.
func (e *Engine) Submit(ctx context.Context, c Command) error {
	r := request{command: c, reply: make(chan error, 1)}
	select {
	case e.inbox <- r:
		return <-r.reply
	case <-e.done:
		return ErrEnded
	case <-ctx.Done():
		return ctx.Err()
	}
}

// SubmitOffline records a command for a run that has no engine, and returns its events. It does
// not apply them to the state. The caller must hold the lock that keeps the run from starting.
func SubmitOffline(ctx context.Context, s *State, h History, c Command, now time.Time) ([]Event, error) {
	events, err := Decide(s, c, now.UTC())
	if err != nil || len(events) == 0 {
		return nil, err
	}
	return events, h.Append(ctx, events)
}

// Run drives the run until this invocation ends. After an error the history is as a
// crash would have left it.
func (e *Engine) Run(ctx context.Context, begin Begin) (Ended, error) {
	defer close(e.done)
	refusal, err := e.handle(ctx, begin)
	if refusal != nil {
		return Ended{}, refusal
	}
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	for err == nil && e.state.ended == nil {
		select {
		case r := <-e.inbox:
			refusal, err = e.handle(ctx, r.command)
			if err != nil {
				refusal = ErrEnded
			}
			r.reply <- refusal
		case <-ticker.C:
			err = e.tick(ctx)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err != nil {
		return Ended{}, err
	}
	return *e.state.ended, nil
}

// handle records a command together with all that follows from it, then acts.
func (e *Engine) handle(ctx context.Context, c Command) (refusal, err error) {
	now := e.clock().UTC()
	events, refusal := Decide(e.state, c, now)
	if claim, ok := c.(Claim); ok && !errors.Is(refusal, ErrNotYours) {
		delete(e.silent, claim.Step)
	}
	if refusal != nil {
		return refusal, nil
	}
	if abort, ok := c.(Abort); ok {
		return nil, abort.err(e.state.findOpen(abort.Step).Kind)
	}

	if len(events) == 0 {
		events = next(e.state, now)
	}
	if len(events) == 0 {
		return nil, nil
	}
	if err := e.record(ctx, events, now); err != nil {
		return nil, err
	}
	maps.DeleteFunc(e.silent, func(id step.ID, _ int) bool {
		o := e.state.findOpen(id)
		return o == nil || o.worker == ""
	})
	e.queue.Post(e.state.board())
	return nil, nil
}

// record applies the events and all that follow from them, and appends them as one.
func (e *Engine) record(ctx context.Context, events []Event, now time.Time) error {
	mustSync := false
	for ; len(events) > 0; events = next(e.state, now) {
		for _, event := range events {
			if err := Apply(e.state, event); err != nil {
				return err
			}
			e.unsynced = append(e.unsynced, event)
			// A claim on a step that calls no model need not be on disk: after a crash the step simply runs again.
			mustSync = mustSync || event.Claimed == nil || e.state.findOpen(event.Claimed.Step).Kind.Paid()
		}
	}
	if !mustSync {
		return nil
	}
	if err := e.history.Append(ctx, e.unsynced); err != nil {
		return err
	}
	e.observe(e.unsynced)
	e.unsynced = nil
	return nil
}

func (e *Engine) tick(ctx context.Context) error {
	_, err := e.handle(ctx, e.afterSilence())
	return err
}
