package workflow

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// TaskView is the verdict on a task. Every output reads it.
type TaskView struct {
	Status Status
	// Reason says why the task failed, and BlockedBy which dependency holds it up.
	Reason    plan.Reason
	BlockedBy plan.TaskID
	// CheckedOn is the tree on which a task that passed was last checked.
	CheckedOn step.Tree
	// Unmet are its hints that were red or retired at the last re-check.
	Unmet []step.UnmetHint
	// Findings leaves out those whose edit has left the tree.
	Findings []step.Finding
	// Items are what a person has to sign off, or has.
	Items []ReviewItem
	// Rejection is the latest rejection, if it has had one since it last started over.
	Rejection *Rejection
}

// Regressed reports whether the task passed, and was red at the last re-check.
func (s TaskView) Regressed() bool { return s.Reason == plan.Regressed }

// HasOpenFindings reports whether the task has a finding or a rejection that nobody has signed off.
func (s TaskView) HasOpenFindings() bool {
	return slices.ContainsFunc(s.Items, func(i ReviewItem) bool { return i.Finding && i.SignedOff == nil })
}

// View returns the verdict on a task that is or was in the plan.
func (s *State) View(id plan.TaskID) TaskView {
	t := s.tasks[id]
	out := TaskView{
		Status: t.status, Reason: t.failure, BlockedBy: t.blockedBy, CheckedOn: t.checkedOn,
		Unmet: t.unmet, Items: s.items(t), Rejection: t.rejection,
	}
	for _, f := range t.presentFindings() {
		out.Findings = append(out.Findings, f.Finding)
	}
	switch {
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
	var failed, regressed, doubted bool
	for _, t := range s.order {
		standing := s.View(t.ID)
		failed = failed || t.status == Failed || t.status == Blocked
		regressed = regressed || standing.Regressed()
		doubted = doubted || standing.HasOpenFindings()
	}
	switch {
	case failed:
		return TasksFailed
	case regressed, s.lastRecheck != nil && len(step.Red(s.lastRecheck.GateChecks())) > 0:
		return GateFailed
	case doubted:
		return OpenFindings
	}
	return AllPassed
}
