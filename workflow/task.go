package workflow

import (
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// advance returns what happens next to a task that has no open step, or
// nothing if it has to wait.
func (s *State) advance(t *task, now time.Time) []Event {
	if t.behind && (t.phase == unverified || t.phase == checked) {
		if s.checkoutBusy(t) {
			return nil
		}
		return s.schedule(step.Merge, t)
	}
	switch t.phase {
	case notStarted:
		switch {
		case s.stopping != nil:
			return nil
		case t.shelf != nil:
			return s.schedule(step.Restore, t)
		}
		return s.schedule(step.Preflight, t)
	case calling:
		return s.callAgain(t, now)
	case unverified:
		return s.schedule(step.Verify, t)
	case shelving:
		return s.schedule(step.Apply, t)
	case shelved:
		return fail(t)
	}
	return s.afterChecks(t)
}

func (s *State) afterChecks(t *task) []Event {
	switch {
	case t.stale:
		return s.schedule(step.Verify, t)
	case t.noteUnseen():
		return s.attempt(t)
	case s.nextGate(t) != "":
		return s.schedule(s.nextGate(t), t)
	case t.mustLand():
		return s.land(t)
	case t.freeConflict():
		return s.scheduleCall(step.Agent, t)
	case t.inAttempt:
		return judge(t)
	case t.reason == "":
		return s.pass(t)
	case t.repeats >= s.settings.Reason.StallAttempts && !t.stallNoted:
		return []Event{{Stalled: &Stalled{Task: t.ID, Attempt: t.attempts, Fingerprint: t.fingerprint, Repeats: t.repeats}}}
	case s.diagnosisDue(t) != "":
		return s.scheduleCall(step.Diagnose, t)
	case s.mayRetry(t):
		return s.attempt(t)
	case s.settings.Defaults.OnFailure == config.Shelve && t.workspace == 0 && t.base.Tree != s.Tree:
		return s.schedule(step.Apply, t)
	}
	return fail(t)
}

func (s *State) mayRetry(t *task) bool {
	return t.reason != plan.AgentBlocked && !t.halted && t.attempts < s.lastAttempt(t)
}

// nextGate returns the step that green work has yet to get past, if any.
func (s *State) nextGate(t *task) step.Kind {
	switch {
	case t.reason != "", t.lastGate == step.Guard, t.lastGate == step.Preflight && !t.suspect:
		return ""
	case s.settings.Coverage.Enabled && t.lastGate != step.Coverage:
		return step.Coverage
	case s.settings.Guards.Enabled:
		return step.Guard
	}
	return ""
}

func judge(t *task) []Event {
	j := Judged{Task: t.ID, Attempt: t.attempts + 1, Reason: t.reason}
	if t.reason != "" || t.call.blocked && t.rejectionNote() != "" {
		j.Fingerprint = fingerprint(t.reason, t.feedback)
		if t.call.blocked {
			j.Reason = plan.AgentBlocked
		}
	}
	return []Event{{Judged: &j}}
}

func (s *State) pass(t *task) []Event {
	status := Passed
	if len(unsigned(s.items(t))) > 0 {
		status = PendingReview
	}
	return []Event{{Settled: &Settled{Task: t.ID, Status: status}}}
}

func fail(t *task) []Event {
	return []Event{{Settled: &Settled{Task: t.ID, Status: Failed, Reason: t.reason, Halted: t.halted}}}
}

func (s *State) lastAttempt(t *task) int {
	if t.MaxAttempts > 0 {
		return t.earlierAttempts + t.MaxAttempts
	}
	return t.earlierAttempts + s.settings.Defaults.MaxAttempts
}
