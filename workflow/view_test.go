package workflow

import (
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func regression(task plan.TaskID) []step.UnmetHint {
	return []step.UnmetHint{{Kind: step.Regressed, Task: task, Check: step.Check{Hint: "shell: x", Reason: plan.NonZeroExit}}}
}

// wantStanding checks a task's status, and the kinds of its findings.
func (w *world) wantStanding(id plan.TaskID, status Status, kinds ...string) {
	w.tb.Helper()
	got := w.engine.state.View(id)
	var gotKinds []string
	for _, f := range got.Findings {
		gotKinds = append(gotKinds, string(f.Guard))
	}
	if got.Status != status || !slices.Equal(gotKinds, kinds) {
		w.tb.Errorf("%s is %s with findings %q, want %s with %q", id, got.Status, gotKinds, status, kinds)
	}
}

// reset starts a run that replaces the last.
func (w *world) reset() {
	w.begin.Run += "x"
	w.begin.Inherited, w.history = w.engine.state.CarryOverTo(w.begin.Started), nil
}

func TestEveryInvocationThatEndsByItselfRechecks(t *testing.T) {
	for name, c := range map[string]struct {
		b       script
		options Options
		want    string
	}{
		"a failed task": {script{"red"}, Options{}, "b=failed recheck END:failed"},
		"only":          {script{"red"}, Options{Only: []plan.TaskID{"a"}}, "a=passed recheck END:gate_failed"},
		"a cap":         {script{"red"}, Options{MaxIterations: new(1)}, "#1:criteria_failed recheck END:iteration_cap"},
		"a pause":       {script{"red", "login green"}, Options{}, "b.agent recheck END:paused"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, map[string]script{"a": {"green"}, "b": c.b}, "a", "b")
			w.begin.Options, w.gate.Unmet = c.options, regression("a")
			if got := w.run(); !strings.HasSuffix(got, c.want) {
				t.Errorf("the story is %s", got)
			}
			if a := w.engine.state.View("a"); a.Status != Failed || a.Reason != plan.Regressed {
				t.Errorf("a is %+v", a)
			}
		})
	}
}

func TestARegressionBlocksNothingAndEndsWithAGreenCheck(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"green"}, "b": {"red", "green"}}, "a", "b:a")
	w.begin.Options.Only, w.gate.Unmet = []plan.TaskID{"a"}, regression("a")
	w.run()
	w.begin.Options.Only, w.gate.Unmet = nil, nil
	wantStory(t, settled(w.run()), "b=passed END:passed")
	w.wantStanding("a", Passed)
}

func TestOnlyDoesNotHideAnotherTasksFailure(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red"}, "b": {"green"}}, "a", "b")
	w.run()
	w.begin.Options.Only = []plan.TaskID{"b"}
	wantStory(t, w.run(), "END:failed")
}

func TestRedAndThenGreenOnOneTreeIsAFinding(t *testing.T) {
	retry := func(w *world) { w.begin.Options.Retry = []plan.TaskID{"a"} }
	for name, c := range map[string]struct {
		between func(*world)
		doubted bool
	}{
		"a retry":        {retry, true},
		"a reset":        {(*world).reset, true},
		"another tree":   {func(w *world) { retry(w); w.edits++ }, false},
		"other settings": {func(w *world) { retry(w); w.begin.Settings.Timeouts.CriterionSeconds++ }, false},
		"with new set-up": {func(w *world) {
			a := w.begin.Plan.Tasks[0]
			a.Criteria = append(slices.Clone(a.Criteria), a.Criteria[0])
			w.begin.Plan.Tasks, w.begin.Amend = []plan.Task{a}, true
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, map[string]script{"a": {"red"}}, "a")
			w.run()
			w.scripts["a"] = script{"green"}
			c.between(w)
			if w.run(); c.doubted {
				w.wantStanding("a", PendingReview, "flaky")
			} else {
				w.wantStanding("a", Passed)
			}
		})
	}
}

func TestARegressionThatHealsByItselfIsAFinding(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"green"}}, "a")
	w.gate.Unmet = regression("a")
	w.run()
	w.gate.Unmet = nil
	wantStory(t, w.run(), "complete END:open_findings")
	w.wantStanding("a", PendingReview, "flaky")
}

func TestSoIsACompletionCommandThatDoes(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"green"}, "b": {"green"}}, "a", "b")
	w.gate.Command = &step.Check{Hint: "shell: all", Reason: plan.NonZeroExit}
	w.run()
	w.gate.Command = &step.Check{Hint: "shell: all", Passed: true}
	wantStory(t, w.run(), "complete END:open_findings")
	w.wantStanding("b", PendingReview, "flaky")
}

func TestOnlyAReviewEndsAFindingWhoseEditStays(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red", "doubted"}, "b": {"green"}}, "a", "b")
	w.run()
	// From here on the guards see nothing, as when the edit has been committed.
	w.scripts["a"] = script{"green"}

	a, b := w.begin.Plan.Tasks[0], w.begin.Plan.Tasks[1]
	a.MaxAttempts = 7
	w.begin.Plan.Tasks, w.begin.Amend = []plan.Task{a, b}, true
	wantStory(t, settled(w.run()), "a=passed-pending-review END:open_findings")

	w.reset()
	wantStory(t, settled(w.run()), "a=passed-pending-review b=passed END:open_findings")

	w.begin.Plan.Tasks = []plan.Task{b}
	wantStory(t, settled(w.run()), "END:open_findings")
	w.wantStanding("b", PendingReview, "test_lost")

	w.must(w.submit(Review{Task: "b", Signature: Signature{PassedOn: w.engine.state.View("b").PassedOn}}))
	w.reset()
	wantStory(t, settled(w.run()), "b=passed END:passed")
}

func TestAnAmendedDescriptionIsAFindingUntilAnAgentHasIt(t *testing.T) {
	for name, c := range map[string]struct {
		reset bool
		then  script
		want  string
	}{
		"amended":          {false, script{"green"}, "a=passed-pending-review END:open_findings"},
		"reset":            {true, script{"green"}, "a=passed-pending-review END:open_findings"},
		"worked on afresh": {false, script{"red", "green"}, "a=passed END:passed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, map[string]script{"a": {"green"}}, "a")
			w.run()
			a := w.begin.Plan.Tasks[0]
			a.Description = "more"
			w.begin.Plan.Tasks, w.begin.Amend, w.scripts["a"] = []plan.Task{a}, true, c.then
			if c.reset {
				w.reset()
			}
			wantStory(t, settled(w.run()), c.want)
		})
	}
}

func TestAHintIsRetiredOnceTheLaterTaskHasPassed(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"green"}, "b": {"red", "blocked", "green"}}, "a", "b")
	w.begin.Plan.Tasks[0].Criteria[0].Hints = []plan.Hint{{Kind: plan.FileExists, Text: "file-exists: f", Path: "f"}}
	w.begin.Plan.Tasks[1].Criteria[0].Hints = []plan.Hint{{Kind: plan.FileAbsent, Text: "file-absent: f", Path: "f"}}
	asked := func() int { return len(w.engine.state.withoutRetired(w.engine.state.tasks["a"]).Criteria[0].Hints) }
	if w.run(); asked() != 1 {
		t.Error("a task that failed has retired the hint")
	}
	w.begin.Options.Retry = []plan.TaskID{"b"}
	if w.run(); asked() != 0 {
		t.Error("the hint is still asked for")
	}

	a := w.begin.Plan.Tasks[0]
	a.MaxAttempts = 7
	w.begin.Plan.Tasks, w.begin.Amend = []plan.Task{a, w.begin.Plan.Tasks[1]}, true
	w.must(w.boot())
	w.workUntil(step.Preflight)
	if hints := w.offers[0].Task.Criteria[0].Hints; len(hints) != 0 {
		t.Errorf("a task that starts over is asked for %+v", hints)
	}
}

func TestAnAgentThatGivesUpHasNotWorkedOnAnAmendedDescription(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"green"}}, "a")
	w.run()
	a := w.begin.Plan.Tasks[0]
	a.Description = "more"
	w.begin.Plan.Tasks, w.begin.Amend, w.scripts["a"] = []plan.Task{a}, true, script{"red", "blocked"}
	w.run()
	w.wantStanding("a", Failed, "description_amended")
}
