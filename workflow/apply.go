package workflow

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

var (
	// ErrNewerFormat means that a later Tenaz wrote the history.
	ErrNewerFormat = errors.New("this run was recorded by a newer Tenaz; upgrade to go on with it")
	// ErrInconsistent means that an event does not fit the ones before it.
	ErrInconsistent = errors.New("the run's history contradicts itself")
)

// Replay returns the state that a history leads to.
func Replay(events []Event) (*State, error) {
	s := &State{}
	return s, s.applyAll(events)
}

func (s *State) applyAll(events []Event) error {
	for _, e := range events {
		if err := Apply(s, e); err != nil {
			return err
		}
	}
	return nil
}

// Apply folds an event into the state.
func Apply(s *State, e Event) error {
	if e.Version > FormatVersion {
		return fmt.Errorf("%w (format %d, and this one reads up to %d)", ErrNewerFormat, e.Version, FormatVersion)
	}
	if (s.run == "") != (e.Started != nil) {
		return fmt.Errorf("%w: a run starts once, and first", ErrInconsistent)
	}
	t := s.tasks[e.TaskID()]
	if t == nil && e.TaskID() != "" {
		return fmt.Errorf("%w: there is no task %q", ErrInconsistent, e.TaskID())
	}
	switch {
	case e.Started != nil:
		s.start(*e.Started, e.At)
	case e.Resumed != nil:
		s.resume(*e.Resumed)
	case e.Amended != nil:
		s.noteAccepted(e.Amended.Plan, e.At)
		s.amend(*e.Amended)
	case e.Amending != nil:
		s.amending(*e.Amending)
	case e.Scheduled != nil:
		s.scheduled(t, *e.Scheduled)
	case e.Claimed != nil:
		return s.onStep(e.Claimed.Step, func(o *openStep) {
			o.worker, o.paidFor, o.claimedOnHub = e.Claimed.Worker, o.Kind.Paid(), s.options.Bus != ""
		})
	case e.Released != nil:
		return s.onStep(e.Released.Step, func(o *openStep) { o.worker, o.awaitedUntil = "", time.Time{} })
	case e.Silent != nil:
		return s.onStep(e.Silent.Step, func(o *openStep) { o.awaitedUntil = e.Silent.Until })
	case e.Cancelled != nil:
		return s.onStep(e.Cancelled.Step, s.close)
	case e.Finished != nil:
		return s.finished(*e.Finished)
	case e.Proposed != nil:
		s.spent = s.spent.Plus(e.Proposed.Usage)
		if e.Proposed.Refused == "" {
			s.heals = append(s.heals, e.Proposed.Heal)
		}
	case e.Exported != nil: // only an audit reads it
	case e.Unavailable != nil:
		s.noteUnavailable(t, *e.Unavailable)
	case e.Stopping != nil:
		s.stopping = e.Stopping
	case e.Ended != nil:
		s.ended = e.Ended
	case t != nil:
		s.applyToTask(t, e)
	default:
		return fmt.Errorf("%w: an event is empty", ErrInconsistent)
	}
	return nil
}

func (s *State) applyToTask(t *task, e Event) {
	switch {
	case e.Reopened != nil:
		s.reopen(t, e.Reopened.SameBudget)
		if e.Version == 1 {
			t.findings = nil // in format 1, reopening a task ended its findings
		}
	case e.Steered != nil:
		t.steered(*e.Steered)
	case e.Waiting != nil:
		t.call.fault, t.call.wait = nil, e.Waiting
	case e.Judged != nil:
		t.judged(*e.Judged)
	case e.Stalled != nil:
		t.stall = &stall{attempt: t.attempts, feedback: t.feedback}
		t.stalls++
	case e.Settled != nil:
		s.settle(t, *e.Settled)
	case e.FindingRaised != nil:
		t.addFinding(Finding{Finding: e.FindingRaised.Finding})
	case e.SignedOff != nil:
		s.signedOff(t, *e.SignedOff, e.At)
	case e.Rejected != nil:
		s.reject(t, e.Rejected.Signature, e.At)
	}
}

func (s *State) onStep(id step.ID, do func(*openStep)) error {
	o := s.findOpen(id)
	if o == nil {
		return fmt.Errorf("%w: step %q is not open", ErrInconsistent, id)
	}
	do(o)
	return nil
}

func (s *State) start(e Started, at time.Time) {
	*s = State{
		run: e.Run, replaces: e.Replaces, prd: e.PRD.Path, settings: e.Settings, options: e.Options,
		checkout:      checkout{CarryOver: e.Inherited},
		tasks:         map[plan.TaskID]*task{},
		lastWorker:    map[int]step.Worker{},
		labelRechecks: map[string]recheckResult{},
		red:           map[HintOnTree]bool{},
		unavailable:   map[config.Provider]time.Time{},
	}
	s.setPlan(e.Plan)
	s.inherit(e.Inherited, at)
	s.disownLeftovers()
	s.rebuildLists()
}

func (s *State) resume(r Resumed) {
	if !checksAlike(s.settings, r.Settings) {
		clear(s.red)
	}
	s.settings, s.options = r.Settings, r.Options
	s.Cut, s.Call = s.cutOff()
	s.reconciled = false
	s.stopping, s.ended, s.amendment = nil, nil, nil
	clear(s.labelRechecks)
	if s.lastRecheck != nil {
		s.lastRecheck.thisInvocation = false
	}
	for _, t := range s.active {
		t.call.fault, t.call.cutOffs = nil, 0
		if t.call.faults > maxTransientFaults {
			t.call.faults = 0 // these faults paused the run, so a resume starts the count again
		}
	}
	for _, o := range s.open {
		o.awaitedUntil = time.Time{}
	}
	s.rebuildLists()
}

func (s *State) amend(a Amended) {
	before := s.order
	maps.DeleteFunc(s.red, redefinedBy(s.plan, a.Plan))
	s.setPlan(a.Plan)
	for _, t := range before {
		if len(t.findings) > 0 && !slices.Contains(s.order, t) {
			s.adopt(t.ID, t.unsignedFindings())
			t.findings = nil
		}
	}
	s.disownLeftovers()
	s.lastRecheck = nil
	for _, t := range s.active {
		t.markUnverified()
	}
	s.rebuildLists()
}

// reopen makes a task pending again. It does not update the ready and blocked lists, which the next
// reconcile step rebuilds once for all reopened tasks.
func (s *State) reopen(t *task, sameBudget bool) {
	switch {
	case t.status != InProgress:
	case t.workspace > 0:
		s.shelveIsolated(t)
	case t.base.Tree != "":
		s.Abandoned = append(s.Abandoned, s.editsOf(t))
	}
	for _, o := range s.open {
		if o.TaskID == t.ID {
			o.obsolete = true
		}
	}
	if !sameBudget {
		t.earlierAttempts = t.attempts
	}
	t.findings = t.unsignedFindings()
	if !t.rejection.Stands() {
		t.rejection = nil
	}
	t.status, t.round = Pending, round{earlierAttempts: t.earlierAttempts}
	s.active, s.recovered = without(s.active, t), without(s.recovered, t)
	s.lastRecheck = nil
}

func (s *State) scheduled(t *task, h step.Header) {
	s.steps++
	s.open = append(s.open, &openStep{Header: h})
	if t == nil {
		return
	}
	s.lastRecheck = nil
	if t.status == Pending {
		t.status = InProgress
		t.isolation = isolation{workspace: h.Workspace, tree: h.Input, origin: h.Input, branch: s.branch}
		s.ready, s.active = without(s.ready, t), append(s.active, t)
	}
	switch {
	case h.Kind == step.Agent:
		s.callScheduled(t, h)
	case h.Kind == step.Merge && t.landing != behind:
		t.landing = merging
	case h.Kind == step.Land:
		t.landing = merged
	case h.Kind == step.Apply && t.phase != shelving:
		t.phase, t.shelf = shelving, new(s.editsOf(t))
	}
}

func (s *State) callScheduled(t *task, h step.Header) {
	if !t.inAttempt {
		t.inAttempt, t.call = true, call{}
		s.iterations++
	}
	if t.call.model.Provider != h.Model.Provider || t.order == restartOrder {
		t.call.session = step.Session{}
	}
	t.order, t.notes.sent = noOrder, len(t.notes.texts)
	t.phase = calling
	t.codeReview.sentBack = t.codeReview.sentBack || t.codeReview.objects()
	t.call.model, t.call.wait = h.Model, nil
	if t.landing == conflicted {
		t.landing = notLanding
	}
}

func (s *State) close(o *openStep) {
	s.open = slices.DeleteFunc(s.open, func(other *openStep) bool { return other == o })
}

func (t *task) judged(j Judged) {
	t.inAttempt = false
	t.attempts, t.reason = j.Attempt, j.Reason
	t.feedback.Attempt, t.feedback.TimedOut = j.Attempt, t.call.answer.TimedOut
	if j.Fingerprint != t.fingerprint {
		t.fingerprint, t.repeats = j.Fingerprint, 0
	}
	t.repeats++
}

func (s *State) settle(t *task, e Settled) {
	status := e.Status
	if t.status == InProgress {
		s.active = without(s.active, t)
		s.leave(t, status)
	} else {
		s.blocked = without(s.blocked, t)
		if status == Failed {
			s.ready = without(s.ready, t)
		}
	}
	t.status, t.passedOn = status, s.treeOf(t)
	t.failure, t.blockedBy = e.Reason, e.By
	if status == Failed && t.best == "" && !t.skipped() {
		t.best = Failed
	}
	if status.Green() {
		t.best, t.checkedOn = Passed, t.passedOn
		t.notes = notes{}
		if t.rejection != nil {
			t.rejection.Answered = true
		}
		if t.stall != nil {
			s.recovered = append(s.recovered, t)
		}
		s.keepFindings(t)
	}
	// No rule reads a settled task's output, so free the memory.
	t.feedback, t.call = step.Feedback{}, call{}
	s.notifyDependants(t)
}
