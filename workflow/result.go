package workflow

import (
	"fmt"
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// finished folds a step's result into the state.
func (s *State) finished(r step.Result) error {
	o := s.findOpen(r.Step)
	if o == nil || !r.Fits(o.Kind) {
		return fmt.Errorf("%w: no open step fits the result of %q", ErrInconsistent, r.Step)
	}
	s.close(o)
	s.noteVerdicts(o.Header, r)
	s.locateEdits(r.FindingEdits)
	if o.Kind == step.Reconcile {
		if !r.Interrupted {
			s.reconcile(r)
		}
		return nil
	}

	t := s.tasks[o.TaskID]
	moved := s.noteTree(o, t, r)
	switch {
	case o.obsolete:
		s.spent = s.spent.Plus(r.Called.Usage)
	case o.Kind == step.Agent:
		s.called(t, r)
	case o.Kind.Paid():
		if o.Kind == step.Review {
			s.reviewed(t, r)
		} else {
			s.reasoned(t, o.Purpose, r)
		}
		if moved {
			t.markUnverified()
		}
	case r.Interrupted:
		if t != nil && (moved || r.WorkspaceLost) {
			t.markUnverified()
		}
	case o.Kind == step.Preflight, o.Kind == step.Verify:
		t.checkedBy(o.Kind, *r.Checked)
		s.Rules = t.base.Rules
	case o.Kind.IsGate():
		t.gatedBy(o.Kind, r)
	case o.Kind == step.Publish:
		s.published(o.Input, r.Tree)
	case o.Kind == step.Merge:
		t.mergedOnto(r.Tree, *r.Merged)
	case o.Kind == step.Land && r.Applied.OtherBranch != nil:
		s.branch = r.Applied.OtherBranch
	case o.Kind == step.Land:
		t.landedIn(*r.Applied)
	case o.Kind == step.Apply:
		t.phase = shelved
	case o.Kind == step.Restore:
		s.unshelved(t, *r.Applied)
	case o.Kind == step.Recheck, o.Kind == step.Complete:
		s.rechecked(o.Header, r)
	}
	return nil
}

// noteTree records the tree that a step left. It reports whether the tree that holds the task's work
// has changed.
func (s *State) noteTree(o *openStep, t *task, r step.Result) bool {
	moved := r.Tree != o.Input
	switch {
	case o.Placement == step.InPlace:
		moved = r.Tree != s.Tree && (t == nil || t.workspace == 0)
		s.Tree, s.Head = r.Tree, r.Head
	case t == nil:
	case !o.obsolete:
		t.tree = r.Tree
	case t.shelf != nil:
		t.shelf.Left = r.Tree // keep the obsolete call's edits for the task's next start
	}
	if o.Workspace > 0 && (moved || !r.Interrupted) {
		s.lastWorker[o.Workspace] = r.Worker
	}
	if o.EmptyFirst && !r.Interrupted {
		s.dirtyWorkspaces = slices.DeleteFunc(s.dirtyWorkspaces, func(n int) bool { return n == o.Workspace })
	}
	return moved
}

// checkedBy records the result of a pre-flight or a verify step.
func (t *task) checkedBy(kind step.Kind, c step.Checked) {
	if c.Suspect {
		kind = step.Verify // the pre-flight has checked an agent's work
	}
	t.phase, t.lastCheck = checked, kind
	t.base, t.reason = c.Base, c.Reason()
	t.feedback = step.Feedback{
		Attempt: t.feedback.Attempt, Red: step.ForAgent(step.Red(c.Checks)),
		Violations: c.Violations, Conflicts: c.Unresolved, Discarded: c.Discarded,
	}
	if t.reason != "" && t.landing.underWay() {
		t.landing = notLanding
	}
	if !t.landing.underWay() {
		t.found = c.Findings // replaces the findings about earlier work
	}
}

// gatedBy records the result of a gate.
func (t *task) gatedBy(kind step.Kind, r step.Result) {
	gate := r.Gate()
	t.lastCheck, t.reason = kind, gate.Reason()
	t.found = slices.Concat(t.found, gate.Findings)
	if r.Gated != nil {
		t.feedback.GateFailures = gate.Failures
	} else if t.reason != "" {
		t.feedback.Coverage = r.Covered // the prompt lists the uncovered lines
	}
}

func (s *State) reconcile(r step.Result) {
	for _, e := range r.Reconciled.Open {
		if t := s.tasks[e.Task]; t != nil {
			if r.Tree != s.Tree || e.Base != t.base.Tree {
				t.markUnverified()
			}
			t.base.Tree, t.base.Contested = e.Base, e.Contested
		}
	}
	for _, t := range s.active {
		if t.workspace > 0 && r.Tree != s.Tree {
			t.fallBehind(r.Tree)
		}
	}
	if s.startTree == "" {
		s.startTree, s.startHead = r.Tree, r.Head
	}
	s.checkout = checkout{
		CarryOver: CarryOver{
			Tree: r.Tree, Head: r.Head, Rules: r.Reconciled.Rules, RunnerSettings: r.Reconciled.RunnerSettings,
			Leftovers:   slices.Concat(r.Reconciled.Leftovers, r.Reconciled.Abandoned),
			Unpublished: s.Unpublished,
		},
		ignoredFrozen: r.Reconciled.IgnoredFrozen,
		ignored:       r.Ignored,
		branch:        r.Reconciled.Branch,
		reconciled:    true,
	}
	s.rebuildLists()
}

func (s *State) called(t *task, r step.Result) {
	c := r.Called
	s.spent = s.spent.Plus(c.Usage)
	if !r.Interrupted && c.Fault == nil {
		t.phase, t.call = unverified, call{answer: *c}
		t.work = step.Work{Changed: r.Changed, LastWords: c.Ending}
		t.notes.heard = t.notes.sent
		t.codeReview.current = r.Tree == t.codeReview.tree
		if c.Blocked == "" && c.ExitCode == 0 && !c.TimedOut {
			t.dropAmendedFinding()
		}
		return
	}

	t.call.continues, t.call.fault = true, c.Fault
	if c.Fault != nil {
		t.call.faults++
	} else if r.Worker != step.Local && s.stopping == nil && t.order == noOrder {
		t.call.cutOffs++
	}
	switch {
	case c.Fault != nil && c.Fault.Kind == step.SessionLost:
		t.call.session = step.Session{}
	case c.Session != "" && c.Session != t.call.session.ID:
		t.call.session = step.Session{ID: c.Session, Counted: c.Usage}
	default:
		t.call.session.Counted = t.call.session.Counted.Plus(c.Usage)
	}
}

func (s *State) unshelved(t *task, a step.Applied) {
	t.shelf = nil
	// The restored edits have still not passed any check.
	if t.workspace > 0 {
		t.restored = []step.Edits{a.Done}
	} else {
		s.Leftovers = append(slices.Clone(s.Leftovers), a.Done)
	}
}
