package report

import (
	"errors"
	"slices"
	"testing"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func apply(t *testing.T, r *Run, events ...workflow.Event) {
	t.Helper()
	for _, e := range events {
		if _, err := r.Apply(e); err != nil {
			t.Fatal(err)
		}
	}
}

func started(t *testing.T) *Run {
	r := &Run{}
	p := plan.Plan{Tasks: []plan.Task{{ID: "a"}}}
	apply(t, r, workflow.Event{Started: &workflow.Started{Run: "r", Plan: p, Settings: config.Default()}})
	return r
}

// did returns the events of one step of task a, which has a workspace.
func did(kind step.Kind, result step.Result) []workflow.Event {
	h := step.Header{ID: "r-1", Kind: kind, TaskID: "a", Attempt: 1, Placement: step.Isolated, Workspace: 1, Input: "base"}
	if kind.InCheckout() {
		h.Placement, h.Workspace = step.InPlace, 0
	}
	result.Step = h.ID
	return []workflow.Event{{Scheduled: &h}, {Finished: &result}}
}

func checks(passed bool) *step.Checked {
	return &step.Checked{Checks: []step.Check{{Passed: passed}}, Base: step.Base{Tree: "base"}}
}

func TestWhereATasksChangeIs(t *testing.T) {
	t.Parallel()
	worked := slices.Concat(
		did(step.Preflight, step.Result{Tree: "base", Checked: checks(false)}),
		did(step.Agent, step.Result{Tree: "work", Called: &step.Called{}}),
		did(step.Verify, step.Result{Tree: "work", Checked: checks(true)}),
		did(step.Guard, step.Result{Tree: "work", Gated: &step.GateResult{Skipped: []step.Skip{{Why: "no tests"}}}}),
	)
	merge := did(step.Merge, step.Result{Tree: "base", Merged: &step.Merged{Work: "merged", Base: step.Base{Tree: "base"}}})
	verify := func(passed bool) []workflow.Event {
		return did(step.Verify, step.Result{Tree: "merged", Checked: checks(passed)})
	}
	land := func(conflicts ...string) []workflow.Event {
		return did(step.Land, step.Result{Tree: "merged", Applied: &step.Applied{Conflicts: conflicts}})
	}
	fail := []workflow.Event{{Settled: &workflow.Settled{Task: "a", Status: workflow.Failed}}}
	reopen := []workflow.Event{{Reopened: &workflow.Reopened{Task: "a"}}}
	restore := did(step.Restore, step.Result{Tree: "work", Applied: &step.Applied{}})

	type want struct {
		unlanded, shelved bool
		patches, skips    int
		to                step.Tree
	}
	for name, c := range map[string]struct {
		events []workflow.Event
		want   want
	}{
		"in its workspace":       {nil, want{unlanded: true, patches: 1, skips: 1, to: "work"}},
		"merged and still green": {slices.Concat(merge, verify(true)), want{unlanded: true, patches: 1, skips: 1, to: "merged"}},
		"merged and red":         {slices.Concat(merge, verify(false)), want{unlanded: true, patches: 1, to: "merged"}},
		"landed":                 {slices.Concat(merge, verify(true), land()), want{skips: 1, to: "merged"}},
		"the user got in first":  {slices.Concat(merge, verify(true), land("f")), want{unlanded: true, patches: 1, skips: 1, to: "merged"}},
		"failed":                 {fail, want{shelved: true, patches: 1, skips: 1, to: "work"}},
		"put aside":              {reopen, want{shelved: true, patches: 1, skips: 1, to: "work"}},
		"brought back":           {slices.Concat(fail, reopen, restore), want{patches: 1, skips: 1, to: "work"}},
	} {
		r := started(t)
		apply(t, r, slices.Concat(worked, c.events)...)
		a := r.Task("a")
		if got := (want{a.Unlanded, a.Shelved, len(a.Patches()), len(a.Latest.Gates.Skipped), a.Span.To}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAResumeWithALargerBudgetShowsIt(t *testing.T) {
	t.Parallel()
	r, settings := started(t), config.Default()
	settings.Defaults.MaxAttempts = 9
	apply(t, r, workflow.Event{Resumed: &workflow.Resumed{Settings: settings}})
	if got := r.Task("a").LastAttempt; got != 9 {
		t.Errorf("the last attempt is %d", got)
	}
}

func TestAnEventAboutAnUnknownTaskIsRefused(t *testing.T) {
	t.Parallel()
	if _, err := started(t).Apply(workflow.Event{Settled: &workflow.Settled{Task: "z"}}); !errors.Is(err, workflow.ErrInconsistent) {
		t.Errorf("got %v", err)
	}
}
