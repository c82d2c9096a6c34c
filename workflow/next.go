package workflow

import (
	"fmt"
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

// next returns the events that follow from the state at the given time. The
// caller applies them and asks again until there are none.
func next(s *State, now time.Time) []Event {
	if s.run == "" || s.ended != nil {
		return nil
	}
	return stamp(s.nextForRun(now), now)
}

func stamp(events []Event, now time.Time) []Event {
	for i := range events {
		events[i].Version, events[i].At = FormatVersion, now
	}
	return events
}

func (s *State) nextForRun(now time.Time) []Event {
	if o := s.cancellable(); o != nil {
		return []Event{{Cancelled: &Cancelled{Step: o.ID}}}
	}
	if deadline := s.options.Deadline; !deadline.IsZero() && !now.Before(deadline) && s.stopping == nil && s.reconciled && s.working() {
		return s.stop(TimeCap, nil)
	}
	if provider, at := s.firstBack(); !at.IsZero() && !now.Before(at) {
		return []Event{{Unavailable: &Unavailable{Provider: provider}}}
	}
	if s.reconciled {
		if events := s.nextForTasks(now); events != nil {
			return events
		}
	}
	switch {
	case s.awaitsAmendment():
		return s.takeAmendment(now)
	case slices.ContainsFunc(s.live(), func(o *openStep) bool { return o.worker != "" || !s.cuts(o) }):
		return nil
	case s.stopping != nil && s.reconciled && !s.interrupted() && s.recheckDue() && !slices.ContainsFunc(s.active, s.onOtherBranch):
		return s.recheck()
	case s.stopping != nil && (!s.reconciled || s.unfinished()):
		return []Event{{Ended: &s.stopping.Ended}}
	case !s.reconciled:
		return s.schedule(step.Reconcile, nil)
	case s.working():
		return nil // a task is waiting after a provider's fault
	}
	return s.conclude()
}

// cancellable returns a step that the run should no longer wait for, or nil.
func (s *State) cancellable() *openStep {
	for _, o := range s.live() {
		if s.overruled(o) && (o.worker == "" || !o.awaitedUntil.IsZero()) {
			return o
		}
		// A stopping run can do without these steps. They are part of no attempt, and may be waiting for a worker
		// that never comes.
		optional := o.Kind == step.Preflight || (o.Kind == step.Recheck && s.interrupted())
		if s.stopping != nil && o.worker == "" && !o.paidFor && (s.cuts(o) || (optional && o.Placement == step.Isolated)) {
			return o
		}
	}
	return nil
}

// awaitsAmendment reports whether a changed PRD or changed settings are waiting to be applied. Until they
// are, the run starts no step.
func (s *State) awaitsAmendment() bool { return s.amendment != nil && s.stopping == nil }

func (s *State) nextForTasks(now time.Time) []Event {
	if len(s.blocked) > 0 {
		t := s.blocked[0]
		return []Event{{Settled: &Settled{Task: t.ID, Status: Blocked, By: s.blocker(t)}}}
	}
	for _, t := range s.active {
		if s.hasOpenStep(t) {
			continue
		}
		if events := s.advance(t, now); events != nil {
			return events
		}
	}
	if learner := s.lessonDue(); learner != nil && !s.checkoutBusy(nil) {
		return s.scheduleCall(step.Learn, learner)
	}
	if len(s.ready) > 0 && s.mayStart(s.ready[0]) {
		return s.advance(s.ready[0], now)
	}
	return nil
}

func (s *State) working() bool { return len(s.active) > 0 || len(s.ready) > 0 || s.lessonDue() != nil }

// unfinished reports whether a stop leaves anything undone.
func (s *State) unfinished() bool { return s.working() || s.recheckDue() || s.publishDue() }

func (s *State) interrupted() bool { return s.stopping != nil && s.stopping.Outcome == Interrupted }

func (s *State) stopsNow() bool { return s.stopping != nil && s.stopping.Now }

// conclude ends a run that has no task left to work on.
func (s *State) conclude() []Event {
	switch {
	case s.recheckDue():
		return s.recheck()
	case s.publishDue():
		return s.schedule(step.Publish, nil)
	}
	return []Event{{Ended: &Ended{Outcome: s.Verdict()}}}
}

// schedule returns the event that opens a step. t is nil for a step that belongs to no task.
func (s *State) schedule(kind step.Kind, t *task) []Event {
	if s.stopsNow() || s.awaitsAmendment() {
		return nil
	}
	h := step.Header{
		ID:        step.ID(fmt.Sprintf("%s-%d", s.run, s.steps+1)),
		Kind:      kind,
		Placement: step.InPlace,
		Input:     s.Tree,
	}
	if t != nil {
		h.TaskID, h.Workspace = t.ID, t.workspace
		switch {
		case kind.InCheckout():
			h.Workspace = 0
		case t.status == Pending && s.isolates(t):
			h.Placement, h.Workspace = step.Isolated, s.freeWorkspace()
		case t.workspace > 0:
			h.Placement, h.Input = step.Isolated, t.tree
		}
		if h.Placement == step.Isolated {
			h.Labels = t.RunsOn
		}
		h.EmptyFirst = t.phase == notStarted && slices.Contains(s.dirtyWorkspaces, h.Workspace)
		if t.inAttempt {
			h.Attempt = t.attempts + 1
		}
	}
	switch kind {
	case step.Agent:
		h.Attempt = t.attempts + 1
		h.Model, h.Purpose = s.executor(t), step.Executing
	case step.Diagnose:
		h.Attempt = t.attempts
		h.Model, h.Purpose = s.settings.Reasoner(), s.diagnosisDue(t)
	case step.Review:
		h.Model, h.Purpose = s.settings.Roles.Reviewer, step.Reviewing
	case step.Learn:
		h.Attempt = t.attempts
		h.Model, h.Purpose = s.settings.Reasoner(), step.Learning
		s.lendWorkspace(&h)
	case step.Recheck, step.Complete:
		s.lendWorkspace(&h)
		h.Labels = s.labelsDue()
		if h.Labels != nil {
			h.Placement, h.Workspace = step.Isolated, s.freeWorkspace()
			h.EmptyFirst = true
		}
	default: // other kinds need nothing more
	}
	h.LastWorker = s.lastWorker[h.Workspace]
	return []Event{{Scheduled: &h}}
}
