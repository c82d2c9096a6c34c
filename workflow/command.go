package workflow

import (
	"errors"
	"fmt"
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

var (
	// ErrNotYours tells a worker that a step is closed or is another's.
	ErrNotYours = errors.New("the step is not this worker's")
	// ErrStopNow tells a worker to cut its step short and report what it has.
	ErrStopNow = errors.New("the run is stopping")
)

// Command is a request from outside the engine.
type Command interface {
	decide(s *State, now time.Time) ([]Event, error)
}

// Decide turns a command into events, or refuses it. The state is not changed.
func Decide(s *State, c Command, now time.Time) ([]Event, error) {
	events, err := c.decide(s, now)
	return stamp(events, now), err
}

// Stop asks a run to end after the attempts in progress, or with Now at once.
type Stop struct {
	Now bool
}

func (c Stop) decide(s *State, _ time.Time) ([]Event, error) {
	if s.ended != nil || s.stopsNow() || (s.stopping != nil && !c.Now) {
		return nil, nil
	}
	return []Event{{Stopping: &Stopping{Ended: Ended{Outcome: Interrupted}, Now: c.Now}}}, nil
}

// Claim asks for a step. A worker repeats it while it works, as its heartbeat.
type Claim Claimed

func (c Claim) decide(s *State, _ time.Time) ([]Event, error) {
	o := s.findOpen(c.Step)
	switch {
	case o == nil:
		return nil, ErrNotYours
	case o.worker != c.Worker && (o.worker != "" || s.stopsNow()):
		return nil, ErrNotYours
	case s.stopsNow():
		return nil, ErrStopNow
	case o.worker == "":
		return []Event{{Claimed: new(Claimed(c))}}, nil
	}
	return nil, nil
}

// Finish hands in a result. The first for an open step wins, whoever sends it.
type Finish step.Result

func (c Finish) decide(s *State, _ time.Time) ([]Event, error) {
	r := step.Result(c)
	o := s.findOpen(r.Step)
	switch {
	case o == nil, r.Interrupted && o.worker != r.Worker:
		return nil, ErrNotYours
	case !r.Fits(o.Kind):
		return nil, fmt.Errorf("the result of step %s is not that of a %s step", r.Step, o.Kind)
	}
	// The findings come first, so that no reader sees the task as passed without them.
	return append(s.flakyFindings(o.Header, r), Event{Finished: &r}), nil
}

// Abort says that a worker could not carry a step out. The engine stops and
// records nothing, so a resume finds the step as a crash would have left it.
type Abort struct {
	Step    step.ID
	Worker  step.Worker
	Message string
}

func (c Abort) decide(s *State, _ time.Time) ([]Event, error) {
	if o := s.findOpen(c.Step); o == nil || o.worker != c.Worker {
		return nil, ErrNotYours
	}
	return nil, nil
}

// expire takes a step back from a silent worker.
type expire Released

func (c expire) decide(s *State, _ time.Time) ([]Event, error) {
	if o := s.findOpen(c.Step); o == nil || o.worker == "" {
		return nil, nil
	}
	return []Event{{Released: new(Released(c))}}, nil
}

// abandon ends an invocation that is stopping at once, without waiting for silent workers. Their
// claims are kept, so that a resume can still collect their answers.
type abandon struct{}

func (abandon) decide(s *State, _ time.Time) ([]Event, error) {
	return []Event{{Ended: &s.stopping.Ended}}, nil
}

// tick only lets time pass.
type tick struct{}

func (tick) decide(*State, time.Time) ([]Event, error) { return nil, nil }

// Propose records a proposed correction of a hint. Send it only to a run that is not live.
type Propose Proposed

func (c Propose) decide(*State, time.Time) ([]Event, error) {
	return []Event{{Proposed: new(Proposed(c))}}, nil
}
