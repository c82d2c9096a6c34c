package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Apply updates the run with an event, and returns the lines that the event adds to progress.log.
func (r *Run) Apply(e workflow.Event) ([]LogLine, error) {
	if err := workflow.Apply(&r.state, e); err != nil {
		return nil, err
	}
	lines := r.logLines(e)
	r.fold(e)
	for _, t := range r.concerned(e) {
		was := t.TaskView
		t.TaskView = r.state.View(t.ID)
		if t.Shelved && !was.Shelved {
			t.shelves = slices.Compact(append(t.shelves, t.shelf()))
		}
		// Version 1 histories logged no line for such a status change. Adding one would renumber their events.
		if t.Status != was.Status && e.Version > 1 && !hasStatusLine(lines, t.ID) {
			lines = append(lines, statusLine(e.At, t, t.Status, t.Reason))
		}
	}
	// A review or a skip can change the outcome of a run that has finished.
	if r.Ended != nil && r.Ended.Outcome.Final() && (e.Ended != nil || e.SignedOff != nil || e.Rejected != nil || e.Steered != nil) {
		r.Ended = &workflow.Ended{Outcome: r.state.Verdict()}
	}
	return lines, nil
}

// concerned returns the tasks whose TaskView an event may have changed.
// Refreshing all of them after every event would be too slow for a large plan.
func (r *Run) concerned(e workflow.Event) []*Task {
	id := e.TaskID()
	switch {
	case e.Finished != nil:
		id = r.steps[e.Finished.Step].TaskID
	case e.Released != nil:
		id = r.steps[e.Released.Step].TaskID
	case e.Silent != nil:
		id = r.steps[e.Silent.Step].TaskID
	}
	t := r.byID[id]
	switch {
	case e.Started != nil, e.Resumed != nil, e.Amended != nil, e.Finished != nil && t == nil:
		return r.Tasks
	case t == nil:
		return nil
	case e.Settled != nil && len(t.Supersedes) > 0:
		return r.Tasks // the task may supersede another task's manual criterion
	}
	return []*Task{t}
}

func (r *Run) fold(e workflow.Event) {
	t := r.byID[e.TaskID()]
	// What people do may happen outside `tenaz run`, so it adds no working time.
	switch {
	case e.Proposed != nil:
		r.proposed(*e.Proposed, e.At)
		return
	case e.Exported != nil:
		r.Exported = e.Exported.Tree
		return
	case e.SignedOff != nil, e.Rejected != nil, e.Steered != nil, e.Settled != nil && !e.Settled.Status.Green():
		r.UpdatedAt = e.At
		return
	}
	r.track(e)
	if e.Started == nil && e.Resumed == nil {
		r.Worked += max(e.At.Sub(r.activeAt), 0)
	}
	r.UpdatedAt, r.activeAt = e.At, e.At
	switch {
	case e.Started != nil:
		s := e.Started
		r.ID, r.StartedAt = s.Run, e.At
		r.steps = map[step.ID]step.Header{}
		r.invoked(workflow.Resumed{PRD: s.PRD, Settings: s.Settings, SettingsFile: s.SettingsFile, Options: s.Options})
		r.setPlan(s.Plan)
	case e.Resumed != nil:
		r.invoked(*e.Resumed)
	case e.Amended != nil:
		r.Completed, r.Exported = nil, ""
		r.setPlan(e.Amended.Plan)
	case e.Reopened != nil:
		r.Completed, r.Exported = nil, ""
		r.Heals = slices.DeleteFunc(r.Heals, func(h plan.Heal) bool { return h.Task == t.ID })
	case e.Scheduled != nil:
		r.steps[e.Scheduled.ID] = *e.Scheduled
		if e.Scheduled.Kind == step.Agent && t.open() == nil {
			t.Attempts = append(t.Attempts, &Attempt{Number: e.Scheduled.Attempt, StartedAt: e.At})
		}
	case e.Finished != nil:
		r.finished(*e.Finished)
	case e.Judged != nil:
		a := t.open()
		a.Verdict, a.EndedAt = e.Judged, e.At
	case e.Unavailable != nil:
		r.Unavailable = slices.DeleteFunc(r.Unavailable, func(u workflow.Unavailable) bool { return u.Provider == e.Unavailable.Provider })
		if !e.Unavailable.Until.IsZero() {
			r.Unavailable = append(r.Unavailable, *e.Unavailable)
		}
	case e.Stalled != nil:
		t.stalls = append(t.stalls, *e.Stalled)
	case e.Settled != nil && e.Settled.Status.Green():
		t.passedAt, r.Verified = e.At, r.state.View(t.ID).PassedOn
		t.own.passed = true
		r.noteLandings(t)
	case e.Ended != nil:
		r.Ended = e.Ended
	}
}

func (r *Run) noteLandings(t *Task) {
	for _, span := range t.Changes() {
		if !slices.Contains(t.landed, span) {
			t.landed, r.Landings = append(t.landed, span), append(r.Landings, Landing{span, t, r.Verified})
		}
	}
}

func (r *Run) invoked(i workflow.Resumed) {
	r.PRD, r.Options = i.PRD, i.Options
	r.Settings, r.SettingsFile = i.Settings, i.SettingsFile
	r.Ended = nil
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

func (r *Run) finished(result step.Result) {
	h := r.steps[result.Step]
	switch {
	case result.Reconciled != nil:
		if r.Span.From == "" {
			r.Span = Span{result.Tree, result.Tree}
		}
		for _, e := range result.Reconciled.Open {
			r.byID[e.Task].Span = Span{e.Base, e.Left}
			r.byID[e.Task].own.reconciled(e)
		}
	case result.Published != nil:
		r.published(*result.Published)
		if r.Verified == h.Input {
			r.Verified = result.Tree
		}
	case result.Completed != nil && h.Placement == step.InPlace:
		r.Verified, r.Installs = result.Tree, result.Completed.Installs
		if h.Kind == step.Complete {
			r.Completed, r.GateFailed = result.Completed, !result.Completed.Passed()
		}
	case h.Kind.Paid() && h.Kind != step.Agent:
		r.reasoned(h, result)
	case h.TaskID != "":
		r.WorkedUntil = result.Ended
		if h.Placement == step.InPlace {
			r.Span.To = result.Tree
		}
		r.byID[h.TaskID].finished(h, result)
	}
}

func (r *Run) proposed(p workflow.Proposed, at time.Time) {
	r.SideCalls = append(r.SideCalls, SideCall{
		Call:     Call{Called: step.Called{Usage: p.Usage}, Model: p.Model},
		Reasoned: step.Reasoned{Discarded: p.Refused},
		Purpose:  step.Healing, Task: p.Heal.Task, at: at,
	})
	if p.Refused == "" {
		r.Heals = append(r.Heals, p.Heal)
	}
}

func (r *Run) reasoned(h step.Header, result step.Result) {
	c := SideCall{Call: Call{Called: *result.Called, Model: h.Model}, Purpose: h.Purpose, Task: h.TaskID, Attempt: h.Attempt, at: result.Ended}
	c.Reasoned = *cmp.Or(result.Reasoned, &step.Reasoned{Discarded: "the call was cut off"})
	r.SideCalls = append(r.SideCalls, c)
	if t := r.byID[h.TaskID]; h.Kind == step.Review && !result.Interrupted && c.Discarded != "" {
		t.Latest.Gates.Skipped = append(slices.Clip(t.Latest.Gates.Skipped), step.Skip{Guard: step.ReviewerObjects, Why: c.Discarded})
	}
}

// finished records the result of one of the task's steps. t.TaskView is still as it was before the step.
func (t *Task) finished(h step.Header, result step.Result) {
	t.Worked += result.Ended.Sub(result.Started)
	t.own.follow(h, result)
	switch {
	case result.Merged != nil:
		m := result.Merged
		t.Span, t.Latest.Unresolved = Span{m.Base.Tree, m.Work}, m.Base.Conflicts
		return
	case h.Kind.InCheckout(), h.Kind == step.Restore, result.Applied != nil:
		return // these steps at most move the task's edits between folders
	case t.Shelved && h.Placement == step.Isolated:
		// The step ended after its task's edits were set aside, so add its work to those edits.
		t.shelves[len(t.shelves)-1].To = result.Tree
	case result.Covered != nil:
		t.Latest.Coverage = result.Covered
	case result.Gated != nil:
		all, gate := t.Latest.Gates, result.Gated
		t.Latest.Gates = step.GateResult{
			Failures: slices.Concat(all.Failures, gate.Failures),
			Findings: slices.Concat(all.Findings, gate.Findings),
			CanFail:  slices.Concat(all.CanFail, gate.CanFail),
			Skipped:  slices.Concat(all.Skipped, gate.Skipped),
		}
	case result.Checked != nil:
		t.checked(h.Kind, *result.Checked)
		if h.Kind == step.Preflight && len(t.Attempts) > 0 && result.Checked.Base.Tree == result.Tree {
			return // the task was restarted and has no new edits yet, so keep the Span of its earlier work
		}
		t.Span.From = result.Checked.Base.Tree
	}
	if t.Span.From != "" {
		t.Span.To = result.Tree
	}
	if a := t.open(); a != nil && h.Attempt > 0 {
		a.tree = result.Tree
		if result.Called != nil {
			call := Call{*result.Called, h.Model, result.Worker, result.Ended.Sub(result.Started), result.Interrupted}
			a.Calls, a.Worker = append(a.Calls, call), result.Worker
			a.Edited = a.Edited || result.Tree != h.Input
		} else {
			a.Checked = t.Latest
		}
		if result.Covered != nil || a.Checked.Coverage == nil {
			a.Changes = t.Changes()
		}
	}
}

func (t *Task) checked(kind step.Kind, c step.Checked) {
	if t.Landing && c.Reason() == "" {
		t.Latest.Checked = c // coverage and guards do not rerun after a merge, so keep their results
	} else {
		t.Latest = Checks{Checked: c}
	}
	if kind == step.Preflight && len(t.Attempts) == 0 {
		t.Preflight = c.Checks
	}
}
