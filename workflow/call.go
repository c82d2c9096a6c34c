package workflow

import (
	"fmt"
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

const (
	firstBackoff = 2 * time.Second
	maxBackoff   = 5 * time.Minute
	// defaultLimitWait is how long to wait after a usage limit that names no reset time.
	defaultLimitWait = 30 * time.Minute
	// The run pauses after maxTransientFaults in a row, which takes about two hours. By then it is an
	// outage or a broken set-up, and the user should hear of it.
	maxTransientFaults = 30
	// The run pauses once a task's call has been cut off maxCutOffs times in a row, since the task itself may be
	// what kills its workers.
	maxCutOffs = 4
)

// attempt opens a task's next attempt, or stops the run if it has reached its limit on attempts or cost.
func (s *State) attempt(t *task) []Event {
	if s.overIterations() {
		return s.stop(IterationCap, nil)
	}
	return s.scheduleCall(step.Agent, t)
}

// followUp calls the agent again within the task's open attempt, so that no further attempt is used. If none is
// open, it opens one.
func (s *State) followUp(t *task) []Event {
	if t.inAttempt {
		return s.scheduleCall(step.Agent, t)
	}
	return s.attempt(t)
}

// scheduleCall schedules a model call, if the run goes on and can afford one.
func (s *State) scheduleCall(kind step.Kind, t *task) []Event {
	if s.stopping != nil || s.overBudget() {
		return s.stop(CostCap, nil)
	}
	return s.schedule(kind, t)
}

func (s *State) overIterations() bool {
	limit := s.options.IterationCap(s.settings)
	return limit > 0 && s.iterations >= limit
}

func (s *State) overBudget() bool {
	limit := s.options.CostCap(s.settings)
	return limit > 0 && s.spent.CostUSD != nil && *s.spent.CostUSD >= limit
}

// stop starts to wind the run down, unless it is stopping already.
func (s *State) stop(outcome Outcome, fault *step.Fault) []Event {
	if s.stopping != nil {
		return nil
	}
	return []Event{{Stopping: &Stopping{Ended: Ended{Outcome: outcome, Fault: fault}}}}
}

// callAgain carries on an attempt whose agent did not get to finish.
func (s *State) callAgain(t *task, now time.Time) []Event {
	if t.call.cutOffs >= maxCutOffs {
		message := fmt.Sprintf("the call of %s was cut off %d times in a row on its worker", t.ID, t.call.cutOffs)
		return s.stop(Paused, &step.Fault{Kind: step.WorkerLost, Message: message})
	}
	if events := s.fallBack(t, now); events != nil {
		return events
	}
	if f := t.call.fault; f != nil {
		switch f.Kind {
		case step.UsageLimit:
			return wait(t, retryAt(t, now))
		case step.Transient:
			if t.call.faults > maxTransientFaults {
				return s.stop(Paused, f)
			}
			return wait(t, retryAt(t, now))
		case step.ModelRefused:
			return s.stop(ModelRefused, f)
		case step.CannotStart:
			return s.stop(CannotStart, f)
		case step.SessionLost: // the call starts afresh at once
		default:
			return s.stop(Paused, f)
		}
	}
	// The wait ends early if another provider or model is now to be used.
	if w := t.call.wait; w != nil && now.Before(w.Until) && t.call.model == s.executor(t) {
		if w.Fault.Kind == step.UsageLimit && s.options.NoWait {
			return s.stop(Paused, &w.Fault)
		}
		return nil
	}
	return s.scheduleCall(step.Agent, t)
}

func wait(t *task, until time.Time) []Event {
	return []Event{{Waiting: &Waiting{Task: t.ID, Until: until, Fault: *t.call.fault}}}
}

// retryAt returns when to call the provider again, after its fault has ended the task's call.
func retryAt(t *task, now time.Time) time.Time {
	f := *t.call.fault
	until := now.Add(min(firstBackoff<<min(t.call.faults-1, 16), maxBackoff))
	switch {
	case f.ResetsAt.After(until):
		until = f.ResetsAt
	case f.ResetsAt.IsZero() && f.Kind != step.Transient:
		until = now.Add(defaultLimitWait)
	}
	return until
}
