package workflow

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

var (
	// ErrNotYours tells a worker that a step is closed or is another's.
	ErrNotYours = errors.New("the step is not this worker's")
	// ErrStopNow tells a worker to cut its step short and report what it has.
	ErrStopNow = errors.New("the step is to stop")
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

// Stop asks a run to end after the attempts in progress, or at once if Now is set.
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
	case o.worker != c.Worker && (o.worker != "" || s.cuts(o)):
		return nil, ErrNotYours
	case s.cuts(o):
		return nil, ErrStopNow
	case o.worker == "":
		return []Event{{Claimed: new(Claimed(c))}}, nil
	case !o.awaitedUntil.IsZero():
		return []Event{{Silent: &Silent{Step: c.Step, Worker: c.Worker}}}, nil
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

// Failure says why a worker could not do a step.
type Failure struct {
	Worker step.Worker `json:"worker"`
	Reason string      `json:"reason"`
}

// GiveBack frees a step that its worker cannot do, for another worker to claim. It costs no attempt.
type GiveBack struct {
	Step    step.ID
	Failure Failure
}

func (c GiveBack) decide(s *State, _ time.Time) ([]Event, error) {
	if o := s.findOpen(c.Step); o == nil || o.worker != c.Failure.Worker {
		return nil, ErrNotYours
	}
	return []Event{{Released: &Released{Step: c.Step, Failure: &c.Failure}}}, nil
}

// Abort says that no worker can do a step. The engine stops and records nothing, so a resume finds
// the step as a crash would have left it.
type Abort struct {
	Step     step.ID
	Failures []Failure
}

func (c Abort) decide(s *State, _ time.Time) ([]Event, error) {
	if s.findOpen(c.Step) == nil {
		return nil, ErrNotYours
	}
	return nil, nil
}

// err returns the error with which the invocation of `tenaz run` ends.
func (c Abort) err(kind step.Kind) error {
	if len(c.Failures) == 1 && c.Failures[0].Worker == step.Local {
		return fmt.Errorf("the %s step could not run: %s", kind, c.Failures[0].Reason)
	}
	var reasons strings.Builder
	for _, f := range c.Failures {
		fmt.Fprintf(&reasons, "\n  on %s: %s", f.Worker.Place(), strings.ReplaceAll(f.Reason, "\n", "\n    "))
	}
	return fmt.Errorf("no worker could do the %s step:%s", kind, &reasons)
}

// expire takes a step back from a silent worker.
type expire step.ID

func (c expire) decide(*State, time.Time) ([]Event, error) {
	return []Event{{Released: &Released{Step: step.ID(c)}}}, nil
}

// awaitSilent records that the run will wait this much longer for a silent worker.
type awaitSilent struct {
	step step.ID
	left time.Duration
}

func (c awaitSilent) decide(s *State, now time.Time) ([]Event, error) {
	return []Event{{Silent: &Silent{Step: c.step, Worker: s.findOpen(c.step).worker, Until: now.Add(c.left)}}}, nil
}

// abandon ends an invocation of `tenaz run` that is stopping at once, without waiting for silent workers. Their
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

// Export records that the code written by `tenaz export` passed its checks. Send it only to a run that is not
// live.
type Export Exported

func (c Export) decide(*State, time.Time) ([]Event, error) {
	return []Event{{Exported: new(Exported(c))}}, nil
}
