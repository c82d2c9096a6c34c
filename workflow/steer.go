package workflow

import (
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// maxNote is the size of the longest note, in bytes. Every later prompt of the task carries it.
const maxNote = 16 << 10

// Steered is a person's correction of a task that has not passed.
type Steered struct {
	Task plan.TaskID `json:"task"`
	By   string      `json:"by"`
	// Note goes into the task's prompts until it passes. The task does not pass before an agent has had it.
	Note string `json:"note,omitempty"`
	// Restart ends the agent's call, and starts a new one in the same attempt, from the files as they are.
	Restart bool `json:"restart,omitempty"`
	// Skip fails the task with the reason plan.Skipped, and keeps its edits for a retry.
	Skip bool `json:"skip,omitempty"`
}

// Steer asks for a correction. It may come during an invocation of `tenaz run` or between two.
type Steer Steered

func (c Steer) decide(s *State, _ time.Time) ([]Event, error) {
	t := s.tasks[c.Task]
	switch {
	case t == nil || !slices.Contains(s.order, t):
		return nil, usageErrorf("%s", noSuchTask(s.prd, s.plan, c.Task))
	case len(c.Note) > maxNote:
		return nil, noteTooLong(c.Note)
	case t.regressed():
		return nil, usageErrorf("%s has passed and then regressed; hand it back with `tenaz run --retry %[1]s --note TEXT`", t.ID)
	case t.status.Green(), t.landing.underWay():
		return nil, usageErrorf("%s has passed its checks; send it back with `tenaz review --reject %[1]s --note TEXT`", t.ID)
	case c.Skip && t.skipped():
		return nil, nil // a repeat
	case c.Skip && t.status == Failed:
		return nil, usageErrorf("%s has failed, so it is set aside already", t.ID)
	case c.Restart && (t.status == Failed || t.skipped()):
		return nil, usageErrorf("%s has no attempt in hand; bring it back with `tenaz run --retry %[1]s`", t.ID)
	}
	c.Note, c.Restart = strings.TrimSpace(c.Note), c.Restart && t.inAttempt
	events := []Event{{Steered: new(Steered(c))}}
	if c.Skip {
		events = append(events, s.settleSkipped(t)...)
	}
	return events, nil
}

func noteTooLong(note string) error {
	return usageErrorf("the note has %d bytes, and the limit is %d; put the rest in the task's description", len(note), maxNote)
}

// settleSkipped returns the events that fail a skipped task and block all that depend on it. A task in progress is
// failed later, once it has stopped. The function next cannot do this, because it is not called between
// invocations of `tenaz run`.
func (s *State) settleSkipped(t *task) (events []Event) {
	if t.status != InProgress {
		events = append(events, Event{Settled: &Settled{Task: t.ID, Status: Failed, Reason: plan.Skipped}})
	}
	out := map[plan.TaskID]bool{t.ID: true}
	for _, d := range s.order {
		if i := slices.IndexFunc(d.DependsOn, func(id plan.TaskID) bool { return out[id] }); i >= 0 && d.status == Pending {
			out[d.ID] = true
			events = append(events, Event{Settled: &Settled{Task: d.ID, Status: Blocked, By: d.DependsOn[i]}})
		}
	}
	return events
}

// notes are what people have told a task's agent.
type notes struct {
	texts []string
	// sent is how many of the texts were in the latest prompt. heard is how many were in the prompt of the latest
	// call that ran to its end.
	sent, heard int
}

func (n notes) unheard() bool { return n.heard < len(n.texts) }

// order is a person's request to restart or skip the task, which has yet to be carried out.
type order int

const (
	noOrder order = iota
	restartOrder
	skipOrder
)

func (t *task) steered(e Steered) {
	if e.Note != "" && !slices.Contains(t.notes.texts, e.Note) {
		t.notes.texts = append(t.notes.texts, e.Note)
	}
	switch {
	case e.Skip:
		t.order = skipOrder
	case e.Restart:
		t.order, t.call.wait = restartOrder, nil
	}
}

func (t *task) skipped() bool { return t.order == skipOrder }

// setAside takes a skipped task's edits out of the user's tree, if they are there, and then fails it.
func (s *State) setAside(t *task) []Event {
	if t.workspace == 0 && t.phase != shelved && t.base.Tree != "" && t.base.Tree != s.Tree {
		return s.schedule(step.Apply, t)
	}
	return []Event{{Settled: &Settled{Task: t.ID, Status: Failed, Reason: plan.Skipped}}}
}

// overruled reports whether a person's correction or amendment has made an open step pointless. Steps that
// move edits between trees are always left to finish.
func (s *State) overruled(o *openStep) bool {
	t := s.tasks[o.TaskID]
	if t == nil || o.obsolete || !o.Kind.MayBeCut() {
		return false
	}
	return t.skipped() || (t.order == restartOrder && o.Kind == step.Agent) || (s.awaitsAmendment() && s.amendment.affected[t.ID])
}

// cuts reports whether an open step is to be cut short.
func (s *State) cuts(o *openStep) bool {
	outOfTime := s.stopping != nil && s.stopping.Outcome == TimeCap
	return s.stopsNow() || (outOfTime && o.Kind.Paid()) || s.overruled(o)
}
