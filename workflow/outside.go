package workflow

import (
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// This file serves commands that look at a run without continuing it. They record nothing.

// DryRun returns, in order, an agent step for each task that the run would work on after the command.
// It changes the state, which must not be used to run afterwards.
func (s *State) DryRun(begin Begin, now time.Time) ([]step.Step, error) {
	if err := s.applyUnrecorded(begin, now); err != nil {
		return nil, err
	}
	var steps []step.Step
	for _, t := range s.order {
		if s.selected(t.ID) && (t.status == Pending || t.status == InProgress) {
			steps = append(steps, s.step(step.Header{Kind: step.Agent, TaskID: t.ID, Attempt: t.attempts + 1, Model: s.executor(t)}))
		}
	}
	return steps, nil
}

// Scope says which files the run's snapshots of the user's tree hold.
func (s *State) Scope() step.Scope {
	frozen := slices.Concat(s.settings.Verification.ProtectedPaths, s.ignoredFrozen)
	scope := step.Scope{Rules: s.Rules, Frozen: frozen, NoWithheld: s.options.Bus != ""}
	if s.usesWorkspaces() {
		scope.NewerRules, scope.Holds = true, s.Tree
	}
	return scope
}

// Verification is the result of checking a run's settled tasks on the user's present tree.
type Verification struct {
	Tasks []VerifiedTask
	// Gates are the checks of the completion gate, which runs only if every task passes.
	Gates []step.Check
}

// VerifiedTask is one task's part of a Verification.
type VerifiedTask struct {
	ID plan.TaskID
	// Status is what the task's status would be now, and Reason says why if that is Failed.
	Status Status
	Reason plan.Reason
	Red    []step.Check
	// Findings are the task's findings that nobody has signed off.
	Findings []ReviewItem
}

// Verify checks the settled tasks on the user's present tree, with the same steps and rules that end
// an invocation of `tenaz run`. inPlace and sandbox replace the recorded Options.InPlace and sandbox settings, as
// on a resume. Verify changes the state, which must not be used to run afterwards.
func (s *State) Verify(inPlace string, sandbox config.Sandbox, execute func(step.Step) (step.Result, error)) (Verification, error) {
	s.options.InPlace, s.settings.Sandbox = inPlace, sandbox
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
		h := s.verifyHeader(kind)
		work := s.step(h)
		if work.Complete != nil {
			work.Complete.Verbose = true
		}
		result, err := execute(work)
		if err != nil {
			return Verification{}, err
		}
		result.Step = h.ID
		s.open = append(s.open, &openStep{Header: h})
		if err := s.applyUnrecorded(Finish(result), time.Time{}); err != nil {
			return Verification{}, err
		}
	}

	out := Verification{Gates: s.lastRecheck.GateChecks()}
	for _, t := range s.order {
		v, err := s.verifyTask(t, execute)
		if err != nil {
			return Verification{}, err
		}
		if v.Status.Green() || v.Status == Failed || len(v.Findings) > 0 {
			out.Tasks = append(out.Tasks, v)
		}
	}
	return out, nil
}

func (s *State) verifyHeader(kind step.Kind) step.Header {
	h := step.Header{ID: step.ID(s.run + "-verify"), Kind: kind, Placement: step.InPlace, Input: s.Tree}
	if kind != step.Reconcile {
		s.lendWorkspace(&h)
		h.LastWorker = s.lastWorker[h.Workspace]
	}
	return h
}

// verifyTask reports on a task after the re-check. A task that had failed was not part of
// that, so it gets a pre-flight here.
func (s *State) verifyTask(t *task, execute func(step.Step) (step.Result, error)) (VerifiedTask, error) {
	view := s.View(t.ID)
	v := VerifiedTask{ID: t.ID, Status: view.Status, Reason: view.Reason, Findings: view.OpenFindings()}
	for _, u := range view.Unmet {
		if u.Kind == step.Regressed {
			v.Red = append(v.Red, u.Check)
		}
	}
	if t.status != Failed {
		return v, nil
	}

	h := s.verifyHeader(step.Preflight)
	h.TaskID = t.ID
	preflight := s.step(h)
	preflight.Preflight.Leftovers = s.Leftovers
	result, err := execute(preflight)
	if err != nil {
		return v, err
	}
	v.Red = step.Red(result.Checked.Checks)
	failedOnChecks := v.Reason == plan.CriteriaFailed || v.Reason == plan.FrozenPathModified || v.Reason == plan.AgentBlocked
	switch {
	case result.Checked.Reason() != "":
		v.Reason = result.Checked.Reason()
	case !failedOnChecks: // passing checks do not undo a gate's failure or a rejection
	case len(view.Items) > 0:
		v.Status, v.Reason = PendingReview, ""
	default:
		v.Status, v.Reason = Passed, ""
	}
	return v, nil
}

// StartHead returns the commit that was checked out when the run began.
func (s *State) StartHead() step.Commit { return s.startHead }

// CheckOn returns a step that checks passed tasks on any tree, in a workspace. If they are all of the
// plan's tasks, it runs the completion gate too.
func (s *State) CheckOn(tree step.Tree, ids []plan.TaskID) step.Step {
	h := step.Header{ID: step.ID(s.run + "-export"), Kind: step.Recheck, Placement: step.Isolated, Input: tree}
	h.Workspace, h.LastWorker = s.freeWorkspace(), step.Local
	if len(ids) == len(s.order) {
		h.Kind = step.Complete
	}
	work := s.step(h)
	work.Complete.Tasks, work.Complete.Unmet = nil, nil
	for _, id := range ids {
		work.Complete.Tasks = append(work.Complete.Tasks, step.PassedTask{ID: id, Criteria: s.withoutRetired(s.tasks[id]).Criteria})
	}
	return work
}

// applyUnrecorded changes the state as if the command had been recorded.
func (s *State) applyUnrecorded(c Command, now time.Time) error {
	events, err := Decide(s, c, now)
	if err != nil {
		return err
	}
	return s.applyAll(events)
}
