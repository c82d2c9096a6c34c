package workflow

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Standing is the verdict on a task. Every output reads it.
type Standing struct {
	Status Status
	// Reason says why the task failed, and BlockedBy which dependency holds it up.
	Reason    plan.Reason
	BlockedBy plan.TaskID
	// CheckedOn is the tree on which a task that passed was last checked.
	CheckedOn step.Tree
	// Lapses are its hints that were red or retired at the last re-check.
	Lapses []step.Lapse
	// Findings leaves out those whose edit has left the tree.
	Findings []step.Finding
	// Items are what a person has to sign off, or has.
	Items []Item
	// Objection is the latest rejection, if it has had one since it last started over.
	Objection *Objection
}

// Regressed reports whether the task passed, and was red at the last re-check.
func (s Standing) Regressed() bool { return s.Reason == plan.Regressed }

// Doubted reports whether the task has a finding or a rejection that nobody has signed off.
func (s Standing) Doubted() bool {
	return slices.ContainsFunc(s.Items, func(i Item) bool { return i.Finding && i.SignedOff == nil })
}

// Standing returns the verdict on a task that is or was in the plan.
func (s *State) Standing(id plan.TaskID) Standing {
	t := s.tasks[id]
	out := Standing{
		Status: t.status, Reason: t.failure, BlockedBy: t.blockedBy, CheckedOn: t.checkedOn,
		Lapses: t.lapses, Items: s.items(t), Objection: t.objection,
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
	return slices.ContainsFunc(t.lapses, func(l step.Lapse) bool { return l.Kind == step.Regressed })
}

// Verdict returns the outcome of a run that has no task left to work on. Tasks
// that --only left out count too, so that success means that nothing is known to be wrong.
func (s *State) Verdict() Outcome {
	var failed, regressed, doubted bool
	for _, t := range s.order {
		standing := s.Standing(t.ID)
		failed = failed || t.status == Failed || t.status == Blocked
		regressed = regressed || standing.Regressed()
		doubted = doubted || standing.Doubted()
	}
	switch {
	case failed:
		return TasksFailed
	case regressed, s.gate != nil && len(step.Red(s.gate.Gates())) > 0:
		return GateFailed
	case doubted:
		return OpenFindings
	}
	return AllPassed
}
