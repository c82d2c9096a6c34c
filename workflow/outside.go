package workflow

import (
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// This file is for commands that look at a run without going on with it. No
// step of theirs is scheduled, and no result is recorded.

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

// Scope says which files the run's snapshots of the user's tree hold.
func (s *State) Scope() step.Scope {
	return step.Scope{Rules: s.Rules, Frozen: slices.Concat(s.settings.Verification.ProtectedPaths, s.ignoredFrozen)}
}

// Verify checks the settled tasks on the user's tree as it is now, with the steps
// and the rules that would end an invocation. Afterwards the state holds the
// verdict on the tasks that had passed, and must not be used to run. It returns
// the checks of the completion gate, if that ran, and of each task that had failed.
func (s *State) Verify(execute func(step.Step) (step.Result, error)) (gates []step.Check, failed map[plan.TaskID]step.Checked, err error) {
	s.Cut, s.Call = s.cutOff()
	s.settings.Verification.Recheck = true
	clear(s.labelRechecks)
	for _, t := range s.order {
		t.RunsOn = nil // there is no worker but this one
	}

	last := step.Recheck
	if s.allPassed() {
		last = step.Complete
	}
	for _, kind := range []step.Kind{step.Reconcile, last} {
		if err := s.applyUnrecorded(step.Header{Kind: kind, Placement: step.InPlace, Input: s.Tree}, execute); err != nil {
			return nil, nil, err
		}
	}

	failed = map[plan.TaskID]step.Checked{}
	for _, t := range s.order {
		if t.status != Failed {
			continue
		}
		preflight := s.step(step.Header{Kind: step.Preflight, TaskID: t.ID, Placement: step.InPlace, Input: s.Tree})
		preflight.Preflight.Leftovers = s.Leftovers
		result, err := execute(preflight)
		if err != nil {
			return nil, nil, err
		}
		failed[t.ID] = *result.Checked
	}
	return s.lastRecheck.GateChecks(), failed, nil
}

// applyUnrecorded carries a step out, and folds its result in as if it had been recorded.
func (s *State) applyUnrecorded(h step.Header, execute func(step.Step) (step.Result, error)) error {
	work := s.step(h)
	if work.Complete != nil {
		work.Complete.Verbose = true
	}
	result, err := execute(work)
	if err != nil {
		return err
	}
	s.open = append(s.open, &openStep{Header: h})
	events, err := Decide(s, Finish(result), time.Time{})
	for _, e := range events {
		if err := Apply(s, e); err != nil {
			return err
		}
	}
	return err
}
