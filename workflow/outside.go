package workflow

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// The steps in this file are for commands that look at a run without going on
// with it. None is scheduled, and no result of theirs is recorded.

// Upcoming returns, in order, an agent step for each task that the run has yet to settle.
func (s *State) Upcoming() []step.Step {
	var steps []step.Step
	for _, t := range s.order {
		if t.selected && (t.status == Pending || t.status == InProgress) {
			steps = append(steps, s.step(step.Header{Kind: step.Agent, TaskID: t.ID, Attempt: t.attempts + 1, Model: s.executor(t)}))
		}
	}
	return steps
}

// Reconciliation returns the step whose result Rechecks needs.
func (s *State) Reconciliation() step.Step {
	out := s.step(step.Header{Kind: step.Reconcile, Placement: step.InPlace, Input: s.Tree})
	out.Reconcile.Cut, out.Reconcile.Call = s.cutOff()
	return out
}

// Rechecks returns a pre-flight for each task that has passed or failed.
func (s *State) Rechecks(reconciled step.Result) []step.Step {
	var steps []step.Step
	for _, t := range s.order {
		if !t.status.Green() && t.status != Failed {
			continue
		}
		recheck := s.step(step.Header{Kind: step.Preflight, TaskID: t.ID, Placement: step.InPlace, Input: reconciled.Tree})
		recheck.Preflight.Leftovers = nil
		if t.status == Failed {
			recheck.Preflight.Leftovers = slices.Clone(reconciled.Reconciled.Leftovers)
		}
		steps = append(steps, recheck)
	}
	return steps
}
