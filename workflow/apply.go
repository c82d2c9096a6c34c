package workflow

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

var (
	// ErrNewerFormat means that a later Tenaz wrote the history.
	ErrNewerFormat = errors.New("this run was recorded by a newer Tenaz; upgrade to go on with it")
	// ErrInconsistent means that an event does not fit the ones before it.
	ErrInconsistent = errors.New("the run's history contradicts itself")
)

// Apply folds an event into the state.
func Apply(s *State, e Event) error {
	if e.Version > FormatVersion {
		return fmt.Errorf("%w (format %d, and this one reads up to %d)", ErrNewerFormat, e.Version, FormatVersion)
	}
	if (s.run == "") != (e.Started != nil) {
		return fmt.Errorf("%w: a run starts once, and first", ErrInconsistent)
	}
	switch {
	case e.Started != nil:
		s.start(*e.Started, e.At)
	case e.Resumed != nil:
		s.resume(*e.Resumed)
	case e.Amended != nil:
		s.noteAccepted(e.Amended.Plan, e.At)
		s.amend(*e.Amended)
	case e.Reopened != nil:
		return s.onTask(e.Reopened.Task, func(t *task) {
			s.reopen(t, e.Reopened.SameBudget)
			if e.Version == 1 {
				t.findings = nil // in that format they ended when their task started over
			}
		})
	case e.Scheduled != nil:
		return s.scheduled(*e.Scheduled)
	case e.Claimed != nil:
		return s.onStep(e.Claimed.Step, func(o *openStep) { o.worker, o.paidFor = e.Claimed.Worker, o.Kind.Paid() })
	case e.Released != nil:
		return s.onStep(e.Released.Step, func(o *openStep) { o.worker = "" })
	case e.Cancelled != nil:
		return s.onStep(e.Cancelled.Step, s.close)
	case e.Finished != nil:
		return s.finished(*e.Finished)
	case e.Waiting != nil:
		return s.onTask(e.Waiting.Task, func(t *task) { t.call.fault, t.call.wait = nil, e.Waiting })
	case e.Judged != nil:
		return s.onTask(e.Judged.Task, func(t *task) { t.judged(*e.Judged) })
	case e.Stalled != nil:
		return s.onTask(e.Stalled.Task, func(t *task) { t.stallNoted, t.stall = true, new(t.feedback) })
	case e.Settled != nil:
		return s.onTask(e.Settled.Task, func(t *task) { s.settle(t, *e.Settled) })
	case e.FindingRaised != nil:
		return s.onTask(e.FindingRaised.Task, func(t *task) { t.findings = withFinding(t.findings, Finding{Finding: e.FindingRaised.Finding}) })
	case e.Proposed != nil:
		s.spent = s.spent.Plus(e.Proposed.Usage)
		if e.Proposed.Refused == "" {
			s.heals = append(s.heals, e.Proposed.Heal)
		}
	case e.SignedOff != nil:
		return s.onTask(e.SignedOff.Task, func(t *task) { s.signedOff(t, *e.SignedOff, e.At) })
	case e.Rejected != nil:
		return s.onTask(e.Rejected.Task, func(t *task) { s.reject(t, e.Rejected.Signature, e.At) })
	case e.Stopping != nil:
		s.stopping = e.Stopping
	case e.Ended != nil:
		s.ended = e.Ended
	default:
		return fmt.Errorf("%w: an event is empty", ErrInconsistent)
	}
	return nil
}

func (s *State) onTask(id plan.TaskID, do func(*task)) error {
	t := s.tasks[id]
	if t == nil {
		return fmt.Errorf("%w: there is no task %q", ErrInconsistent, id)
	}
	do(t)
	return nil
}

func (s *State) onStep(id step.ID, do func(*openStep)) error {
	o := s.findOpen(id)
	if o == nil {
		return fmt.Errorf("%w: step %q is not open", ErrInconsistent, id)
	}
	do(o)
	return nil
}

func (s *State) start(e Started, at time.Time) {
	s.run, s.settings, s.options = e.Run, e.Settings, e.Options
	s.prd, s.replaces, s.checkout.CarryOver = e.PRD.Path, e.Replaces, e.Inherited
	s.lastWorker, s.labelRechecks, s.red = map[int]step.Worker{}, map[string]recheckResult{}, map[HintOnTree]bool{}
	s.setPlan(e.Plan)
	s.inherit(e.Inherited, at)
	s.disownLeftovers()
	s.rebuildLists()
}

func (s *State) resume(r Resumed) {
	if !checksAlike(s.settings, r.Settings) {
		clear(s.red)
	}
	s.settings, s.options = r.Settings, r.Options
	s.Cut, s.Call = s.cutOff()
	s.reconciled, s.stopping, s.ended = false, nil, nil
	clear(s.labelRechecks)
	if s.lastRecheck != nil {
		s.lastRecheck.thisInvocation = false
	}
	for _, t := range s.active {
		t.call.fault = nil
	}
	s.rebuildLists()
}

func (s *State) amend(a Amended) {
	before := s.order
	maps.DeleteFunc(s.red, redefinedBy(s.plan, a.Plan))
	s.setPlan(a.Plan)
	for _, t := range before {
		if len(t.findings) > 0 && !slices.Contains(s.order, t) {
			s.adopt(t.ID, t.unsignedFindings())
			t.findings = nil
		}
	}
	s.disownLeftovers()
	s.lastRecheck = nil
	for _, t := range s.active {
		t.stale = true
	}
	s.rebuildLists()
}

// reopen leaves the lists of ready tasks to the survey that follows reconciling,
// so that reopening many tasks does not survey the plan for each.
func (s *State) reopen(t *task, sameBudget bool) {
	switch {
	case t.status != InProgress:
	case t.workspace > 0:
		s.shelveIsolated(t)
	case t.base.Tree != "":
		s.Abandoned = append(s.Abandoned, s.editsOf(t))
	}
	for _, o := range s.open {
		o.obsolete = o.obsolete || o.TaskID == t.ID
	}
	if !sameBudget {
		t.earlierAttempts = t.attempts
	}
	t.findings = t.unsignedFindings()
	if !t.rejection.Stands() {
		t.rejection = nil
	}
	t.status, t.round, s.active = Pending, round{earlierAttempts: t.earlierAttempts}, without(s.active, t)
	s.lastRecheck, s.recovered = nil, without(s.recovered, t)
}

func (s *State) scheduled(h step.Header) error {
	s.steps++
	s.open = append(s.open, &openStep{Header: h})
	if h.TaskID == "" {
		return nil
	}
	return s.onTask(h.TaskID, func(t *task) {
		t.busy, s.lastRecheck = true, nil
		if t.status == Pending {
			t.status, t.workspace, t.tree, t.origin = InProgress, h.Workspace, h.Input, h.Input
			s.ready, s.active = without(s.ready, t), append(s.active, t)
		}
		switch {
		case h.Kind == step.Agent:
			s.callScheduled(t, h)
		case h.Kind == step.Merge:
			t.landing = !t.behind
		case h.Kind == step.Apply && t.phase == checked:
			t.phase, t.shelf = shelving, new(s.editsOf(t))
		}
	})
}

func (s *State) callScheduled(t *task, h step.Header) {
	if !t.inAttempt {
		t.inAttempt, t.call = true, call{}
		s.iterations++
	}
	if t.call.model.Provider != h.Model.Provider {
		t.call.session = step.Session{}
	}
	t.phase, t.call.model, t.call.wait, t.conflicted = calling, h.Model, nil, false
}

func (s *State) close(o *openStep) {
	s.open = slices.DeleteFunc(s.open, func(other *openStep) bool { return other == o })
	if t := s.tasks[o.TaskID]; t != nil {
		t.busy = false
	}
}

func (t *task) judged(j Judged) {
	t.inAttempt, t.attempts, t.reason = false, j.Attempt, j.Reason
	t.feedback.Attempt, t.feedback.TimedOut = j.Attempt, t.call.timedOut
	if j.Fingerprint != t.fingerprint {
		t.fingerprint, t.repeats = j.Fingerprint, 0
	}
	t.repeats++
	t.stallNoted = false
}

func (s *State) settle(t *task, e Settled) {
	status := e.Status
	if t.status == InProgress {
		s.active = without(s.active, t)
		s.leave(t, status)
	} else {
		s.blocked = without(s.blocked, t)
	}
	t.status, t.passedOn = status, s.treeOf(t)
	t.failure, t.blockedBy = e.Reason, e.By
	t.hasSettled = t.hasSettled || status != Blocked
	if status.Green() {
		t.hasPassed, t.checkedOn = true, t.passedOn
		if t.rejection != nil {
			t.rejection.Answered = true
		}
		// A pass that the guards doubt is nothing to learn from.
		if t.stall != nil && len(t.presentFindings()) == 0 {
			s.recovered = append(s.recovered, t)
		}
		s.keepFindings(t)
	}
	// What a settled task's checks printed is for the report, not for the rules.
	t.feedback, t.actions = step.Feedback{}, nil
	s.notifyDependants(t)
}
