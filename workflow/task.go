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
	if t.skipped() {
		return s.setAside(t)
	}
	if s.onOtherBranch(t) {
		return s.pauseForBranch(t)
	}
	if t.landing == behind && (t.phase == unverified || t.phase == checked) {
		if s.checkoutBusy(t) {
			return nil
		}
		return s.schedule(step.Merge, t)
	}
	switch t.phase {
	case notStarted:
		return s.startTask(t)
	case calling:
		return s.callAgain(t, now)
	case unverified:
		return s.schedule(step.Verify, t)
	case checked:
		return s.afterChecks(t)
	case shelving:
		return s.schedule(step.Apply, t)
	case shelved:
		return fail(t)
	}
	return nil
}

func (s *State) startTask(t *task) []Event {
	switch {
	case s.stopping != nil:
		return nil
	case t.shelf != nil:
		return s.schedule(step.Restore, t)
	}
	return s.schedule(step.Preflight, t)
}

// afterChecks decides what follows a pre-flight, a verify step or a gate.
func (s *State) afterChecks(t *task) []Event {
	switch {
	case t.noteUnseen():
		return s.attempt(t)
	case t.order == restartOrder, t.notes.unheard() && t.reason == "":
		return s.followUp(t)
	case s.nextGate(t) != "":
		return s.schedule(s.nextGate(t), t)
	case s.reviewDue(t):
		return s.scheduleCall(step.Review, t)
	case s.objectionsDue(t):
		return s.followUp(t)
	case t.mustLand():
		return s.land(t)
	case t.firstConflict():
		return s.scheduleCall(step.Agent, t)
	case t.inAttempt:
		return judge(t)
	case t.reason == "":
		return s.pass(t)
	}
	return s.afterFailure(t)
}

// afterFailure decides what follows a failed pre-flight or attempt.
func (s *State) afterFailure(t *task) []Event {
	switch {
	case t.repeats >= s.settings.Reason.StallAttempts && !t.justStalled():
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
	return t.reason != plan.AgentBlocked && t.halt == nil && t.attempts < s.lastAttempt(t)
}

// nextGate returns the gate that the task has to pass next, or "" if there is none.
// A task that passes its pre-flight has no work to judge, and work that is landing has
// passed the gates already.
func (s *State) nextGate(t *task) step.Kind {
	if t.reason != "" || t.lastCheck == step.Preflight || t.landing.underWay() {
		return ""
	}
	return t.lastCheck.NextGate(s.settings)
}

// judge ends an attempt. If a person had rejected the task and the agent gave up, the attempt fails even if the
// checks pass.
func judge(t *task) []Event {
	j := Judged{Task: t.ID, Attempt: t.attempts + 1, Reason: t.reason}
	gaveUp := t.call.answer.Blocked != ""
	if t.reason != "" || (gaveUp && t.rejectionNote() != "") {
		j.Fingerprint = fingerprint(t.reason, t.feedback)
		if gaveUp {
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
	return []Event{{Settled: &Settled{Task: t.ID, Status: Failed, Reason: t.reason, Halted: t.halt != nil}}}
}

func (s *State) lastAttempt(t *task) int {
	if t.MaxAttempts > 0 {
		return t.earlierAttempts + t.MaxAttempts
	}
	return t.earlierAttempts + s.settings.Defaults.MaxAttempts
}
