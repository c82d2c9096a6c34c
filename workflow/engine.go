package workflow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

// Lease is how long a worker may be silent before its step is offered again.
const Lease = 15 * time.Second

// ErrEnded refuses a command that came after the engine stopped.
var ErrEnded = errors.New("the run has ended")

// History is where a run's events are kept. The engine alone appends to it.
type History interface {
	// Append stores all of the events or none, and returns once they are on disk.
	Append(ctx context.Context, events []Event) error
}

// Queue takes steps to workers. It may deliver one twice.
type Queue interface {
	// Offer is for any worker, unless one is named.
	Offer(ctx context.Context, s step.Step, to step.Worker) error
	// Lost signals that offers may have been dropped.
	Lost() <-chan struct{}
}

// Engine records what happens in one invocation of a run, and acts on it.
type Engine struct {
	state   *State
	history History
	queue   Queue
	observe func([]Event)
	clock   func() time.Time

	inbox chan request
	done  chan struct{}

	// unsynced events are applied, and ride along with the next that matter.
	unsynced []Event
	offered  map[step.ID]bool
	// silent counts ticks since each claim was last renewed. Ticks rather than
	// times, so that a suspended engine does not blame its workers on waking.
	silent map[step.ID]int
}

type request struct {
	command Command
	reply   chan error
}

const tickEvery = 250 * time.Millisecond

// NewEngine takes over the state. observe is told of events once they are on disk.
func NewEngine(s *State, h History, q Queue, clock func() time.Time, observe func([]Event)) *Engine {
	return &Engine{
		state: s, history: h, queue: q, clock: clock, observe: observe,
		inbox: make(chan request), done: make(chan struct{}),
		offered: map[step.ID]bool{}, silent: map[step.ID]int{},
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

// Run works until the invocation ends. After an error the history is as a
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
			if refusal, err = e.handle(ctx, r.command); err != nil {
				refusal = ErrEnded
			}
			r.reply <- refusal
		case <-ticker.C:
			err = e.tick(ctx)
		case <-e.queue.Lost():
			err = e.offerAgain(ctx)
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
		return nil, fmt.Errorf("the %s step could not run: %s", e.state.findOpen(abort.Step).Kind, abort.Message)
	}

	mustSync := false
	if len(events) == 0 {
		events = Next(e.state, now)
	}
	for ; len(events) > 0; events = Next(e.state, now) {
		for _, event := range events {
			if err := Apply(e.state, event); err != nil {
				return nil, err
			}
			e.unsynced = append(e.unsynced, event)
			// Losing the claim on a step that costs nothing loses nothing.
			mustSync = mustSync || event.Claimed == nil || e.state.findOpen(event.Claimed.Step).Kind.Paid()
		}
	}
	if mustSync {
		if err := e.history.Append(ctx, e.unsynced); err != nil {
			return nil, err
		}
		e.observe(e.unsynced)
		e.unsynced = nil
	}
	return nil, e.offer(ctx)
}

func (e *Engine) offer(ctx context.Context) error {
	for id := range e.offered {
		if e.state.findOpen(id) == nil {
			delete(e.offered, id)
			delete(e.silent, id)
		}
	}
	for _, o := range e.state.live() {
		if !e.offered[o.ID] {
			if err := e.queue.Offer(ctx, e.state.step(o.Header), o.worker); err != nil {
				return err
			}
			e.offered[o.ID] = true
		}
	}
	return nil
}

// offerAgain refills an emptied queue. Leases count afresh, since the workers
// could not be heard either.
func (e *Engine) offerAgain(ctx context.Context) error {
	clear(e.offered)
	clear(e.silent)
	return e.offer(ctx)
}

func (e *Engine) tick(ctx context.Context) error {
	var command Command = tick{}
	for _, o := range e.state.live() {
		// The local worker cannot die without the engine.
		if o.worker == "" || o.worker == step.Local {
			continue
		}
		if e.silent[o.ID]++; e.silent[o.ID] > int(Lease/tickEvery) {
			command = expire{Step: o.ID}
			delete(e.offered, o.ID)
			delete(e.silent, o.ID)
			break
		}
	}
	_, err := e.handle(ctx, command)
	return err
}
