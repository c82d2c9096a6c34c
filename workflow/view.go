package workflow

import (
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// TaskView is the state of a task as people and scripts see it. Every output reads it.
type TaskView struct {
	Status Status
	// Reason says why the task failed. BlockedBy is the dependency that holds it up.
	Reason    plan.Reason
	BlockedBy plan.TaskID
	// LastAttempt is the number of the last attempt that the task's budget allows.
	LastAttempt int
	// Free says that the task passed without using an attempt of its present budget.
	Free bool
	// Waiting is set while the task waits after a provider's fault.
	Waiting *Waiting
	// SilentWorker is set while the task waits for a silent worker that has its model call.
	SilentWorker *SilentWorker
	// Halt is the diagnosis that ended the task before its attempts ran out.
	Halt *step.Diagnosis

	// Unlanded says that the task's change is only in a workspace so far.
	Unlanded bool
	// Landing says that the change has passed the gates, and is being merged into the user's tree.
	Landing bool
	// Shelved says that the change has been set aside for the task's next start.
	Shelved bool

	// PassedOn is the tree on which the task passed. CheckedOn is the tree on which it was last checked.
	PassedOn, CheckedOn step.Tree
	// Unmet are the hints that failed, or were retired, at the last re-check.
	Unmet []step.UnmetHint
	// Findings are the task's findings, except those about an edit that has since been undone.
	Findings []step.Finding
	// Items are what a person has to sign off, or has signed off.
	Items []ReviewItem
	// Notes are what people have told the agent since the task last passed.
	Notes []string
	// Rejection is the latest rejection. It is dropped when the task is reopened after a sign-off.
	Rejection *Rejection
}

// SilentWorker is a worker that has gone silent, and the time at which its call will be offered again.
type SilentWorker struct {
	Name  step.Worker
	Until time.Time
}

// Regressed reports whether the task passed, and was red at the last re-check.
func (s TaskView) Regressed() bool { return s.Reason == plan.Regressed }

// OpenFindings returns the task's findings, and any rejection, that nobody has signed off.
func (s TaskView) OpenFindings() []ReviewItem {
	return slices.DeleteFunc(slices.Clone(s.Items), func(i ReviewItem) bool { return !i.Finding || i.SignedOff != nil })
}

// AwaitsSignOff reports whether the criterion with the index is manual, and nobody has signed it off.
func (s TaskView) AwaitsSignOff(criterion int) bool {
	return slices.ContainsFunc(s.Items, func(i ReviewItem) bool { return i.Number == criterion+1 && i.SignedOff == nil })
}

// HasOpenFindings reports whether OpenFindings would return any.
func (s TaskView) HasOpenFindings() bool { return len(s.OpenFindings()) > 0 }

// View returns the state of a task that is or was in the plan.
func (s *State) View(id plan.TaskID) TaskView {
	t := s.tasks[id]
	out := TaskView{
		Status: t.status, Reason: t.failure, BlockedBy: t.blockedBy,
		LastAttempt: s.lastAttempt(t), Waiting: t.call.wait, Halt: t.halt,
		Free:     t.status.Green() && t.attempts == t.earlierAttempts,
		Unlanded: t.status == InProgress && t.workspace > 0 && t.phase != notStarted && t.landing != landed,
		Landing:  t.landing.underWay(),
		Shelved:  t.shelf != nil && t.phase != shelving,
		PassedOn: t.passedOn, CheckedOn: t.checkedOn,
		Unmet: t.unmet, Items: s.items(t), Rejection: t.rejection, Notes: t.notes.texts,
	}
	for _, o := range s.open {
		if o.TaskID == id && !o.awaitedUntil.IsZero() {
			out.SilentWorker = &SilentWorker{o.worker, o.awaitedUntil}
		}
	}
	for _, f := range t.presentFindings() {
		out.Findings = append(out.Findings, f.Finding)
	}
	switch {
	case t.skipped():
		out.Status, out.Reason = Failed, plan.Skipped
	case !t.status.Green():
	case t.regressed():
		out.Status, out.Reason = Failed, plan.Regressed
	case len(unsigned(out.Items)) > 0:
		out.Status = PendingReview
	default:
		out.Status = Passed
	}
	return out
}

func (t *task) regressed() bool {
	return slices.ContainsFunc(t.unmet, func(l step.UnmetHint) bool { return l.Kind == step.Regressed })
}

// Verdict returns the outcome of a run that has no task left to work on. Tasks
// that --only left out count too, so that success means that nothing is known to be wrong.
func (s *State) Verdict() Outcome {
	var failed, regressed, hasFindings bool
	for _, t := range s.order {
		view := s.View(t.ID)
		failed = failed || t.skipped() || t.status == Failed || t.status == Blocked
		regressed = regressed || view.Regressed()
		hasFindings = hasFindings || view.HasOpenFindings()
	}
	switch {
	case failed:
		return TasksFailed
	case regressed, s.lastRecheck != nil && len(step.Red(s.lastRecheck.GateChecks())) > 0:
		return GateFailed
	case hasFindings:
		return OpenFindings
	}
	return AllPassed
}
