package workflow

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// inFirstCall returns a world in which a worker has the first call of task a, on which b depends.
func inFirstCall(t *testing.T, worker step.Worker) (*world, step.Step) {
	w := newWorld(t, map[string]script{"a": {"red", "green"}, "b": {"red", "green"}, "c": {"red", "green"}}, "a", "b:a", "c")
	w.workspaces = true
	w.begin.Settings.Defaults.MaxAttempts = 1
	w.must(w.boot())
	w.workUntil(step.Agent)
	call := w.take()
	w.must(w.submit(Claim{call.ID, worker}))
	return w, call
}

// cutShort has a call's worker learn that it is to stop, and hand in what it has.
func (w *world) cutShort(call step.Step) {
	w.tb.Helper()
	if refusal, _ := w.submit(Claim{call.ID, step.Local}); !errors.Is(refusal, ErrStopNow) {
		w.tb.Fatalf("the worker was told %v", refusal)
	}
	w.must(w.submit(Finish{Step: call.ID, Worker: step.Local, Tree: "half", Interrupted: true, Called: &step.Called{Session: "old"}}))
}

func (w *world) statuses() string {
	var words []string
	for _, t := range w.engine.state.order {
		view := w.engine.state.View(t.ID)
		words = append(words, strings.TrimSuffix(string(t.ID)+"="+string(view.Status)+":"+string(view.Reason), ":"))
	}
	return strings.Join(words, " ")
}

func TestATaskDoesNotPassBeforeItsAgentHasHadTheNote(t *testing.T) {
	w, call := inFirstCall(t, step.Local)
	w.must(w.submit(Steer{Task: "a", Note: " be brief "}))
	w.must(w.submit(Finish(w.execute(call, step.Local))))
	w.workUntil(step.Agent)
	if next := w.offers[0]; next.TaskID != "a" || next.Attempt != 1 || !slices.Equal(next.Agent.Notes, []string{"be brief"}) {
		t.Errorf("the next call is %+v with %+v", next.Header, next.Agent)
	}
	w.finish()
	wantStory(t, w.statuses(), "a=passed b=passed c=passed")
}

func TestRestartCostsNoAttempt(t *testing.T) {
	w, call := inFirstCall(t, step.Local)
	w.must(w.submit(Steer{Task: "a", Restart: true}))
	w.cutShort(call)
	if next := w.offers[0]; next.Kind != step.Agent || next.Attempt != 1 || next.Input != "half" || next.Agent.Session.ID != "" {
		t.Errorf("the next step is %+v with %+v", next.Header, next.Agent)
	}
	w.finish()
	wantStory(t, w.statuses(), "a=passed b=passed c=passed")
}

func TestRestartFreesTheCallOfASilentWorker(t *testing.T) {
	w, call := inFirstCall(t, "far")
	for range 2 * Lease / tickEvery {
		w.must(nil, w.engine.tick(t.Context()))
	}
	if len(w.offers) > 0 {
		t.Fatal("the call was offered again unasked")
	}
	w.must(w.submit(Steer{Task: "a", Restart: true}))
	if len(w.offers) != 1 || w.offers[0].Kind != step.Agent || w.offers[0].ID == call.ID {
		t.Errorf("on offer are %+v", w.offers)
	}
}

func TestSkipBlocksDependantsUntilARetry(t *testing.T) {
	w, call := inFirstCall(t, step.Local)
	w.must(w.submit(Steer{Task: "a", Skip: true}))
	w.cutShort(call)
	w.finish()
	wantStory(t, w.statuses(), "a=failed:skipped b=blocked-by-dependency c=passed")
	wantStory(t, w.run(), "END:failed")

	w.begin.Options.Retry, w.begin.Options.Note = []plan.TaskID{"a"}, "go on"
	w.must(w.boot())
	w.workUntil(step.Agent)
	if next := w.offers[0]; next.Input != "half" || !slices.Equal(next.Agent.Notes, []string{"go on"}) {
		t.Errorf("the retry starts from %s with the notes %q", next.Input, next.Agent.Notes)
	}
	w.finish()
	wantStory(t, w.statuses(), "a=passed b=passed c=passed")
}

func TestSteeringThatCannotWorkIsRefused(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"green"}, "b": {"red"}}, "a", "b")
	w.run()
	for want, c := range map[string]Steer{
		"review --reject": {Task: "a", Note: "x"}, "has no task": {Task: "z", Skip: true}, "--retry b": {Task: "b", Restart: true},
		"set aside already": {Task: "b", Skip: true}, "the limit is": {Task: "b", Note: strings.Repeat("x", maxNote+1)},
	} {
		if _, err := Decide(w.engine.state, c, w.now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40v gave %v", c, err)
		}
	}
}

// amendmentOf returns a command that changes the description of the plan's nth task.
func (w *world) amendmentOf(n int) Amend {
	w.begin.Plan.Tasks = slices.Clone(w.begin.Plan.Tasks)
	w.begin.Plan.Tasks[n].Description += "more"
	return Amend{Plan: w.begin.Plan, Resumed: Resumed{Settings: w.begin.Settings}}
}

func TestALiveAmendmentCutsOnlyTheTasksThatItChanges(t *testing.T) {
	w, call := inFirstCall(t, step.Local)
	w.must(w.submit(w.amendmentOf(2)))
	w.must(w.submit(Claim{call.ID, step.Local}))
	w.must(w.submit(Finish(w.execute(call, step.Local))))
	w.workUntil(step.Agent)
	for w.offers[0].TaskID != "c" {
		w.work()
		w.workUntil(step.Agent)
	}
	call = w.take()
	w.must(w.submit(Claim{call.ID, step.Local}))
	w.must(w.submit(w.amendmentOf(2)))
	w.cutShort(call)
	w.workUntil(step.Agent)
	if got := call.Task.Description + " " + w.offers[0].Task.Description; got != "more moremore" {
		t.Errorf("the two calls had the descriptions %q", got)
	}
	w.finish()
	wantStory(t, w.statuses(), "a=passed b=passed c=passed")
}

func TestAnAmendmentThatWasHandedOverSurvivesACrash(t *testing.T) {
	w, _ := inFirstCall(t, step.Local)
	w.must(w.submit(w.amendmentOf(2)))
	w.run()
	if got := w.engine.state.tasks["c"].Description; got != "more" {
		t.Errorf("the description is %q", got)
	}
}

func TestAmendingADependencyLeavesASkippedTaskSkipped(t *testing.T) {
	w, call := inFirstCall(t, step.Local)
	w.must(w.submit(Steer{Task: "b", Skip: true}))
	w.must(w.submit(w.amendmentOf(0)))
	w.cutShort(call)
	w.finish()
	wantStory(t, w.statuses(), "a=passed b=failed:skipped c=passed")
}

func TestALiveRetryIsNotLost(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red", "red", "red", "green"}, "b": {"red", "green"}}, "a", "b")
	w.workspaces, w.begin.Settings.Defaults.MaxAttempts = true, 1
	w.begin.Options.Only = []plan.TaskID{"a"}
	w.run()
	// The run that is handed the retry was itself started with one, which has failed again.
	w.begin.Options = Options{Retry: []plan.TaskID{"a"}}
	w.must(w.boot())
	for w.workUntil(step.Agent); w.offers[0].TaskID != "b"; w.workUntil(step.Agent) {
		w.work()
	}
	call := w.take()
	w.must(w.submit(Claim{call.ID, step.Local}))
	retry := func(ids ...plan.TaskID) Amend {
		return Amend{Plan: w.begin.Plan, Resumed: Resumed{Settings: w.begin.Settings, Options: Options{Retry: ids}}}
	}
	w.must(w.submit(retry("a")))
	w.must(w.submit(retry()))
	if refusal, _ := w.submit(retry("b")); refusal == nil || !strings.Contains(refusal.Error(), "--retry a,b") {
		t.Errorf("a second retry gave %v", refusal)
	}
	w.must(w.submit(Finish(w.execute(call, step.Local))))
	w.finish()
	wantStory(t, w.statuses(), "a=passed b=passed")
}

func TestTheDeadlineCutsCallsAndStillChecksWhatPassed(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"green"}, "b": {"red", "green"}, "c": {"red"}}, "a", "b", "c")
	w.workspaces, w.begin.Options.Deadline = true, w.now.Add(time.Hour)
	w.must(w.boot())
	w.workUntil(step.Agent)
	call := w.take()
	w.must(w.submit(Claim{call.ID, step.Local}))
	w.now = w.now.Add(time.Hour)
	w.must(w.submit(tick{}))
	w.cutShort(call)
	w.finish()
	wantStory(t, story(w.history), "a.preflight a=passed b.preflight b.agent recheck END:time_cap")
}

// Whatever people do, and whenever, the run ends, pays for no call that they did not ask for, and passes no skipped task.
func TestSteeringInAStorm(t *testing.T) {
	t.Parallel()
	for seed := range seeds(2000) {
		w, r := generate(t, seed), rand.New(rand.NewPCG(seed, 3))
		w.workspaces, w.begin.Settings.Defaults.Jobs = seed%2 == 0, 1+int(seed%3)
		skipped, left := map[plan.TaskID]bool{}, 4
		s := storm{world: w, r: r, faults: map[string]int{}}
		s.meddle = func() error {
			if left == 0 || r.IntN(20) > 0 {
				return nil
			}
			left--
			n := r.IntN(len(w.begin.Plan.Tasks))
			id := w.begin.Plan.Tasks[n].ID
			if r.IntN(4) == 0 && w.engine.state.stopping == nil {
				w.begin.Amend, w.reworked = true, true
				clear(skipped)
				_, err := w.submit(w.amendmentOf(n))
				return err
			}
			steer := pick(r, Steer{Task: id, Skip: true}, Steer{Task: id, Note: "x"}, Steer{Task: id, Restart: true})
			w.reworked = w.reworked || !steer.Skip
			refusal, err := w.submit(steer)
			skipped[id] = skipped[id] || (steer.Skip && refusal == nil && err == nil && !w.begin.Amend)
			return err
		}
		s.blow()
		w.end() // fails if a step has two results
		for id, was := range skipped {
			if was && w.engine.state.View(id).Reason != plan.Skipped {
				t.Fatalf("seed %d: %s is no longer skipped: %s", seed, id, story(w.history))
			}
		}
	}
}
