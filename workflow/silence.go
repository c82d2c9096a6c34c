package workflow

import (
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

const (
	// Lease is how long a worker may be silent before its step is offered to others, unless the step calls a
	// model.
	Lease = 15 * time.Second
	// stopGrace is how long a run that is stopping at once waits for a silent worker.
	stopGrace = 3 * time.Second
)

// patience returns how long a step's worker may be silent before the step is offered again. For a
// model call that is the call's own time limit, since until then the worker may still be making it.
func (s *State) patience(o *openStep) time.Duration {
	leftHub := o.claimedOnHub && s.options.Bus == ""
	if !o.Kind.Paid() || o.obsolete || leftHub {
		return Lease
	}
	limit := max(Lease, s.step(o.Header).CallLimit())
	if seconds := s.settings.Timeouts.SilentWorkerSeconds; seconds > 0 {
		return min(limit, time.Duration(seconds)*time.Second)
	}
	return limit
}

// afterSilence adds one clock tick to the silence of each worker that has claimed a step. It returns the
// command that follows: to wait for a worker, to take its step back, to give up on all silent workers,
// or only to let time pass.
func (e *Engine) afterSilence() Command {
	stopping := e.state.stopsNow()
	if !stopping && !e.queue.Hears() {
		// The connection is down, so silence is no sign that a worker has died. Start each count again, except for
		// a worker that the run was already waiting for.
		for _, o := range e.state.open {
			if o.awaitedUntil.IsZero() {
				delete(e.silent, o.ID)
			}
		}
		return tick{}
	}
	var (
		command Command = tick{}
		heard   bool
	)
	for _, o := range e.state.live() {
		// The local worker cannot die without the engine.
		if o.worker == "" || o.worker == step.Local {
			heard = heard || o.worker == step.Local
			continue
		}
		e.silent[o.ID]++
		silence := time.Duration(e.silent[o.ID]) * tickEvery
		heard = heard || silence <= stopGrace
		switch {
		case stopping, silence <= stopGrace:
		case silence > e.state.patience(o):
			command = expire(o.ID)
		case silence > Lease && o.awaitedUntil.IsZero():
			command = awaitSilent{o.ID, e.state.patience(o) - silence}
		}
	}
	if stopping && !heard && e.state.ended == nil {
		return abandon{}
	}
	return command
}
