package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Apply folds in an event that workflow.Apply has accepted, and returns its lines
// of progress.log.
func (r *Run) Apply(e workflow.Event) []LogLine {
	facts := r.logLines(e)
	_ = workflow.Apply(&r.state, e) // it was accepted once
	r.fold(e)
	for _, t := range r.concerned(e) {
		was := t.Status
		t.TaskView = r.state.View(t.ID)
		// Format 1 announced no such changes, and its events keep their numbers.
		if t.Status != was && e.Version > 1 && !announces(facts, t.ID) {
			facts = append(facts, statusLine(e.At, t, t.Status, t.Reason))
		}
	}
	// A review changes the verdict on a run that has finished.
	if r.Ended != nil && r.Ended.Outcome.Final() && (e.Ended != nil || e.SignedOff != nil || e.Rejected != nil) {
		r.Ended = &workflow.Ended{Outcome: r.state.Verdict()}
	}
	return facts
}

// concerned returns the tasks whose standing an event may have changed.
func (r *Run) concerned(e workflow.Event) []*Task {
	var id plan.TaskID
	switch {
	case e.Started != nil, e.Amended != nil:
		return r.Tasks
	case e.Finished != nil:
		if id = r.steps[e.Finished.Step].TaskID; id == "" {
			return r.Tasks
		}
	case e.Reopened != nil:
		id = e.Reopened.Task
	case e.Scheduled != nil:
		id = e.Scheduled.TaskID
	case e.Settled != nil:
		id = e.Settled.Task
	case e.FindingRaised != nil:
		id = e.FindingRaised.Task
	case e.SignedOff != nil:
		id = e.SignedOff.Task
	case e.Rejected != nil:
		id = e.Rejected.Task
	}
	switch t := r.byID[id]; {
	case t == nil:
		return nil
	case e.Settled != nil && len(t.Supersedes) > 0:
		return r.Tasks // it may retire another's manual criterion
	default:
		return []*Task{t}
	}
}

func (r *Run) fold(e workflow.Event) {
	// Proposals and reviews are no part of an invocation.
	switch {
	case e.Proposed != nil:
		r.proposed(*e.Proposed, e.At)
		return
	case e.SignedOff != nil:
		r.UpdatedAt = e.At
		return
	case e.Rejected != nil:
		t := r.byID[e.Rejected.Task]
		r.UpdatedAt, t.rejectedSpans = e.At, t.Changes()
		return
	}
	r.track(e)
	if e.Started == nil && e.Resumed == nil {
		r.Worked += max(e.At.Sub(r.activeAt), 0)
	}
	r.UpdatedAt, r.activeAt = e.At, e.At
	switch {
	case e.Started != nil:
		r.started(*e.Started, e.At)
	case e.Resumed != nil:
		r.PRD, r.Settings, r.Options, r.Ended = e.Resumed.PRD, e.Resumed.Settings, e.Resumed.Options, nil
		r.SettingsFile = e.Resumed.SettingsFile
	case e.Amended != nil:
		r.Completed = nil
		r.setPlan(e.Amended.Plan)
	case e.Reopened != nil:
		r.reopened(*e.Reopened)
	case e.Scheduled != nil:
		r.scheduled(*e.Scheduled, e.At)
	case e.Finished != nil:
		r.finished(*e.Finished)
	case e.Waiting != nil:
		r.byID[e.Waiting.Task].Waiting = e.Waiting
	case e.Judged != nil:
		a := r.byID[e.Judged.Task].open()
		a.Verdict, a.EndedAt = e.Judged, e.At
	case e.Stalled != nil:
		t := r.byID[e.Stalled.Task]
		t.stalls = append(t.stalls, *e.Stalled)
	case e.Settled != nil:
		r.settled(*e.Settled, e.At)
	case e.Ended != nil:
		r.Ended = e.Ended
	}
}

func (r *Run) started(s workflow.Started, at time.Time) {
	r.ID, r.PRD, r.Settings, r.Options, r.StartedAt = s.Run, s.PRD, s.Settings, s.Options, at
	r.SettingsFile, r.steps = s.SettingsFile, map[step.ID]step.Header{}
	r.setPlan(s.Plan)
}

func (r *Run) reopened(e workflow.Reopened) {
	r.Completed = nil
	t := r.byID[e.Task]
	r.Heals = slices.DeleteFunc(r.Heals, func(h plan.Heal) bool { return h.Task == t.ID })
	if t.Status == workflow.InProgress && t.Unlanded {
		t.shelve()
	}
	t.Free, t.Waiting, t.halted = false, nil, nil
	if !e.SameBudget {
		t.spentBefore = len(t.Judged())
	}
}

func (r *Run) settled(e workflow.Settled, at time.Time) {
	t := r.byID[e.Task]
	if e.Status == workflow.Failed && t.Unlanded {
		t.shelve()
	}
	if e.Status.Green() {
		t.passedAt, t.Free = at, len(t.Judged()) == t.spentBefore
		r.Verified = r.state.PassedOn(t.ID)
	}
	t.Unlanded = false
}

func (r *Run) setPlan(p plan.Plan) {
	old := r.byID
	r.Plan, r.byID = p, make(map[plan.TaskID]*Task, len(p.Tasks))
	for _, pt := range p.Tasks {
		t := old[pt.ID]
		if t == nil {
			t = &Task{TaskView: workflow.TaskView{Status: workflow.Pending}}
		}
		t.Task, r.byID[pt.ID] = pt, t
	}
	all := slices.Concat(r.dropped, r.Tasks)
	r.dropped = slices.DeleteFunc(all, func(t *Task) bool { return r.byID[t.ID] != nil })
	for _, t := range r.dropped {
		r.byID[t.ID] = t
	}
	r.Tasks = nil
	for _, id := range p.Order() {
		r.Tasks = append(r.Tasks, r.byID[id])
	}
}

// open returns the attempt that has not ended, or nil.
func (t *Task) open() *Attempt {
	if n := len(t.Attempts); n > 0 && t.Attempts[n-1].Verdict == nil {
		return t.Attempts[n-1]
	}
	return nil
}

func (r *Run) scheduled(h step.Header, at time.Time) {
	r.steps[h.ID] = h
	t := r.byID[h.TaskID]
	if t == nil || h.Kind == step.Learn {
		return
	}
	t.Waiting = nil
	t.merged = h.Kind == step.Merge || t.merged && h.Kind != step.Agent && h.Kind != step.Preflight
	if h.Kind == step.Agent && t.open() == nil {
		t.Attempts = append(t.Attempts, &Attempt{Number: h.Attempt, StartedAt: at})
	}
}

func (r *Run) finished(result step.Result) {
	h := r.steps[result.Step]
	switch {
	case result.Reconciled != nil:
		if r.Span.From == "" {
			r.Span = Span{result.Tree, result.Tree}
		}
		for _, e := range result.Reconciled.Open {
			r.byID[e.Task].Span = Span{e.Base, e.Left}
		}
	case result.Published != nil:
		r.published(*result.Published)
		if r.Verified == h.Input {
			r.Verified = result.Tree
		}
	case result.Completed != nil && h.Placement == step.InPlace:
		r.Verified = result.Tree
		if h.Kind == step.Complete {
			r.Completed, r.GateFailed = result.Completed, !result.Completed.Passed()
		}
	case h.Kind.Paid() && h.Kind != step.Agent:
		r.reasoned(h, result)
	case h.TaskID != "":
		if r.WorkedUntil = result.Ended; h.Placement == step.InPlace {
			r.Span.To = result.Tree
		}
		r.byID[h.TaskID].finished(h, result)
	}
}

func (r *Run) proposed(p workflow.Proposed, at time.Time) {
	call := Call{Called: step.Called{Usage: p.Usage}, Model: p.Model}
	r.SideCalls = append(r.SideCalls, SideCall{Call: call, Reasoned: step.Reasoned{Discarded: p.Refused}, Purpose: step.Healing, Task: p.Heal.Task, at: at})
	if p.Refused == "" {
		r.Heals = append(r.Heals, p.Heal)
	}
}

func (r *Run) reasoned(h step.Header, result step.Result) {
	c := SideCall{Call: Call{*result.Called, h.Model}, Purpose: h.Purpose, Task: h.TaskID, Attempt: h.Attempt, at: result.Ended}
	c.Reasoned = *cmp.Or(result.Reasoned, &step.Reasoned{Discarded: "the call was cut off"})
	r.SideCalls = append(r.SideCalls, c)
	if d := c.Diagnosis; d != nil && d.Verdict == step.HaltTask && h.Purpose == step.Diagnosing {
		r.byID[h.TaskID].halted = d
	}
}

func (t *Task) finished(h step.Header, result step.Result) {
	t.Worked += result.Ended.Sub(result.Started)
	switch {
	case h.Kind == step.Land:
		t.Unlanded = t.Unlanded && (result.Applied == nil || len(result.Applied.Conflicts) > 0)
		return
	case h.Kind == step.Merge:
		if m := result.Merged; m != nil {
			t.Span, t.Latest.Unresolved = Span{m.Base.Tree, m.Work}, m.Base.Conflicts
		}
		return
	case h.Kind == step.Restore:
		t.Shelved = result.Applied == nil
		return
	case result.Applied != nil:
		t.shelve()
		return
	case t.Shelved && h.Placement == step.Isolated: // a call that was collected after its task was put aside
		t.Shelves[len(t.Shelves)-1].To = result.Tree
	default:
		t.Unlanded = h.Placement == step.Isolated
	}
	t.Latest.Coverage, t.Latest.guards = cmp.Or(result.Covered, t.Latest.Coverage), cmp.Or(result.Gated, t.Latest.guards)
	if c := result.Checked; c != nil {
		if t.Latest.Checked = *c; !t.merged || c.Reason() != "" {
			t.Latest.Coverage, t.Latest.guards = nil, nil
		}
		if h.Kind == step.Preflight && len(t.Attempts) == 0 {
			t.Preflight = c.Checks
		}
		if n := len(t.rejectedSpans); n > 0 && t.rejectedSpans[n-1] == t.Span && slices.Contains(c.Inherited, t.ID) {
			t.rejectedSpans = t.rejectedSpans[:n-1] // its base reaches back past that change
		}
		// Passing a second pre-flight does not undo the work that was done.
		if c.Base.Tree == result.Tree && len(t.Attempts) > 0 && h.Kind == step.Preflight {
			return
		}
		t.Span.From = c.Base.Tree
	}
	if t.Span.From != "" {
		t.Span.To = result.Tree
	}
	if a := t.open(); a != nil && h.Attempt > 0 {
		a.tree = result.Tree
		if result.Called != nil {
			a.Calls, a.Worker = append(a.Calls, Call{*result.Called, h.Model}), result.Worker
		} else {
			a.Checked = t.Latest
		}
		if result.Covered != nil || a.Checked.Coverage == nil {
			a.Span = t.Span
		}
	}
}
