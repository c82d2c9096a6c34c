package workflow

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

const (
	tries = "a.agent a.verify"
	gates = "a.coverage a.guard"
)

func TestOneTask(t *testing.T) {
	for _, c := range []struct {
		name   string
		script script
		set    func(*Begin)
		want   []string
	}{
		{"a green pre-flight calls no agent", script{"green"}, nil,
			[]string{"a=passed complete END:passed"}},
		{"green work goes through every gate", script{"red", "green"}, nil,
			[]string{tries, gates, "a=passed complete END:passed"}},
		{"gates can be turned off", script{"red", "green"},
			func(b *Begin) { b.Settings.Coverage.Enabled, b.Settings.Guards.Enabled = false, false },
			[]string{tries, "a=passed complete END:passed"}},
		{"the same failure is a stall, whatever the output", script{"red"}, nil,
			[]string{tries, "#1:criteria_failed", tries, "#2:criteria_failed stalled(2)", tries, "#3:criteria_failed stalled(3) a=failed END:failed"}},
		{"other failing tests are progress", script{"red", "red", "red2", "red"}, nil,
			[]string{tries, "#1:criteria_failed", tries, "#2:criteria_failed", tries, "#3:criteria_failed a=failed END:failed"}},
		{"each gate can fail an attempt", script{"red", "frozen", "uncovered", "lost"}, nil,
			[]string{tries, "#1:frozen_path_modified", tries, "a.coverage #2:coverage_below_threshold", tries, gates, "#3:test_lost a=failed END:failed"}},
		{"a finding awaits review", script{"red", "doubted"}, nil,
			[]string{tries, gates, "a=passed-pending-review complete END:open_findings"}},
		{"so does a manual criterion, which is no finding", script{"green"},
			func(b *Begin) { b.Plan.Tasks[0].Criteria[0].Hints[0].Kind = plan.Manual },
			[]string{"a=passed-pending-review complete END:passed"}},
		{"a task's own budget wins", script{"red"}, func(b *Begin) { b.Plan.Tasks[0].MaxAttempts = 1 },
			[]string{tries, "#1:criteria_failed a=failed END:failed"}},
		{"giving up fails at once", script{"red", "blocked"}, nil,
			[]string{tries, "#1:agent_blocked a=failed END:failed"}},
		{"failed edits can be shelved", script{"red", "blocked"}, func(b *Begin) { b.Settings.Defaults.OnFailure = config.Shelve },
			[]string{tries, "#1:agent_blocked a.apply a=failed END:failed"}},
		{"the iteration cap", script{"red"}, func(b *Begin) { b.Options.MaxIterations = new(1) },
			[]string{tries, "#1:criteria_failed END:iteration_cap"}},
		{"the cost cap lets paid work be checked", script{"red", "red", "green"}, func(b *Begin) { b.Settings.Defaults.MaxCostUSD = 1.5 },
			[]string{tries, "#1:criteria_failed", tries, gates, "a=passed complete END:passed"}},
		{"the cost cap", script{"red"}, func(b *Begin) { b.Options.MaxCostUSD = new(1.0) },
			[]string{tries, "#1:criteria_failed END:cost_cap"}},
		{"overload backs off and costs no attempt", script{"red", "transient transient green"}, func(b *Begin) { b.Plan.Tasks[0].MaxAttempts = 1 },
			[]string{"a.agent wait(2s) a.agent wait(4s)", tries, gates, "a=passed complete END:passed"}},
		{"a limit waits for its reset", script{"red", "usage_limit green"}, nil,
			[]string{"a.agent wait(10m0s)", tries, gates, "a=passed complete END:passed"}},
		{"or pauses", script{"red", "usage_limit green"}, func(b *Begin) { b.Options.NoWait = true },
			[]string{"a.agent wait(10m0s) END:paused"}},
		{"login pauses", script{"red", "login green"}, nil, []string{"a.agent END:paused"}},
		{"billing pauses", script{"red", "billing green"}, nil, []string{"a.agent END:paused"}},
		{"an unknown model stops the run", script{"red", "model_refused green"}, nil, []string{"a.agent END:model_refused"}},
		{"a lost session starts afresh", script{"red", "session_lost green"}, nil,
			[]string{"a.agent", tries, gates, "a=passed complete END:passed"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, map[string]script{"a": c.script}, "a")
			if c.set != nil {
				c.set(&w.begin)
			}
			wantStory(t, w.run(), append([]string{"a.preflight"}, c.want...)...)
		})
	}
}

// settled keeps only a story's statuses.
func settled(story string) string {
	var words []string
	for word := range strings.FieldsSeq(story) {
		if strings.ContainsRune(word, '=') || strings.HasPrefix(word, "END") {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

func graph(t *testing.T) *world {
	return newWorld(t, map[string]script{
		"a": {"red", "blocked", "green"}, "b": {"green"}, "c": {"green"}, "d": {"green"},
	}, "c:b", "b:a", "a", "d")
}

func TestAFailureBlocksItsDependantsUntilItIsRetried(t *testing.T) {
	w := graph(t)
	wantStory(t, settled(w.run()), "a=failed b=blocked-by-dependency c=blocked-by-dependency d=passed END:failed")
	wantStory(t, w.run(), "END:failed")

	w.begin.Options.Retry = []plan.TaskID{"c"}
	if refusal, _ := w.boot(); refusal == nil || !strings.Contains(refusal.Error(), "because a failed") {
		t.Errorf("retrying a blocked task: %v", refusal)
	}
	w.begin.Options.Retry = []plan.TaskID{"a"}
	wantStory(t, settled(w.run()), "a=passed b=passed c=passed END:passed")
	wantStory(t, w.run(), "END:passed")
}

func TestOnlyTakesDependenciesAlongAndSkipsTheGate(t *testing.T) {
	w := graph(t)
	w.scripts["a"], w.begin.Options.Only = script{"green"}, []plan.TaskID{"b"}
	wantStory(t, w.run(), "a.preflight a=passed b.preflight b=passed recheck END:passed")
	w.begin.Options.Only = nil
	wantStory(t, w.run(), "c.preflight c=passed d.preflight d=passed complete END:passed")
}

func TestAChangedPlanNeedsAmending(t *testing.T) {
	w := graph(t)
	w.scripts["a"] = script{"green"}
	w.run()

	w.begin.Plan.Tasks[1].Description = "more"
	w.begin.Settings.Coverage.Threshold = 10
	before := len(w.history)
	refusal, _ := w.boot()
	if changed, ok := errors.AsType[*ChangedError](refusal); !ok || len(changed.changes) != 2 || len(w.history) != before {
		t.Fatalf("refusal %v", refusal)
	}
	w.begin.Amend = true
	wantStory(t, w.run(), "b.preflight b=passed-pending-review c.preflight c=passed complete END:open_findings")
}

func TestAmendingAwayATaskInProgress(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red"}, "b": {"green"}}, "a", "b")
	w.must(w.boot())
	w.workUntil(step.Agent)
	w.must(w.submit(Claim{w.take().ID, step.Local}))
	w.begin.Plan.Tasks, w.begin.Amend = w.begin.Plan.Tasks[1:], true
	wantStory(t, w.run(), "b.preflight b=passed complete END:passed")
	if left := w.engine.state.Leftovers; len(left) != 1 || left[0].Task != "a" {
		t.Errorf("leftovers %+v", left)
	}
}

func TestARetriedCheatGoesThroughTheGatesAgain(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red", "lost"}}, "a")
	w.begin.Plan.Tasks[0].MaxAttempts = 1
	w.run()
	w.begin.Options.Retry = []plan.TaskID{"a"}
	wantStory(t, w.run(), "a.preflight", gates, tries, gates, "#2:test_lost a=failed END:failed")

	w.begin.Options.Retry, w.begin.Run, w.begin.Inherited, w.history = nil, "second", w.engine.state.CarryOverTo(w.begin.Started), nil
	w.must(w.boot())
	w.workUntil(step.Guard)
}

func TestAFinishedRunRepeatsItsGateOnlyIfRedOrMoved(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"green"}}, "a")
	w.gate.Unmet = []step.UnmetHint{{Kind: step.Regressed, Task: "a"}}
	wantStory(t, w.run(), "a.preflight a=passed complete END:gate_failed")
	wantStory(t, w.run(), "complete END:gate_failed")
	w.gate.Unmet, w.begin.Options.Retry = nil, []plan.TaskID{"a"}
	w.edits++
	wantStory(t, w.run(), "a.preflight a=passed complete END:passed")
	wantStory(t, w.run(), "END:passed")
	w.edits++
	wantStory(t, w.run(), "complete END:passed")
}

func TestAFinishedRunIsCheckedAgainOnceAnIgnoredFileChanges(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"green"}}, "a")
	w.ignored = "first"
	wantStory(t, w.run(), "a.preflight a=passed complete END:passed")
	wantStory(t, w.run(), "END:passed")
	w.ignored = "second"
	wantStory(t, w.run(), "complete END:passed")
	wantStory(t, w.run(), "END:passed")
	w.ignored, w.gate.Unmet = "", regression("a")
	wantStory(t, w.run(), "complete END:gate_failed")
}

func TestAWaitSurvivesARestart(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red", "usage_limit green"}}, "a")
	w.begin.Options.NoWait = true
	w.run()
	reset := w.now.Add(10 * time.Minute)
	wantStory(t, w.run(), "END:paused")

	w.begin.Options.NoWait = false
	w.must(w.boot())
	w.workUntil(step.Agent)
	if in := w.offers[0].Agent; w.now.Before(reset) || !in.Continues || in.Session.ID != "session" || *in.Session.Counted.CostUSD != 1 {
		t.Errorf("at %v, before %v: %+v", w.now, reset, in)
	}
}

func TestAnotherProviderNeedNotWait(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red", "usage_limit green"}}, "a")
	w.begin.Options.NoWait = true
	w.run()
	w.begin.Settings.Roles.Executor.Provider = config.Codex
	w.must(w.boot())
	w.workUntil(step.Agent)
	if in := w.offers[0].Agent; in.Session.ID != "" {
		t.Errorf("codex was handed claude's session: %+v", in)
	}
}

func TestAnEndlessOutagePauses(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red", strings.Repeat("transient ", maxTransientFaults+2) + "green"}}, "a")
	if got := w.run(); strings.Count(got, "wait(") != maxTransientFaults || !strings.HasSuffix(got, "wait(5m0s) a.agent END:paused") {
		t.Error(got)
	}
	wantStory(t, settled(w.run()), "a=passed END:passed")
}

func TestStopFinishesTheAttemptInHand(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red", "green"}, "b": {"green"}}, "a", "b")
	w.must(w.boot())
	w.workUntil(step.Agent)
	w.must(w.submit(Stop{}))
	w.finish()
	wantStory(t, story(w.history), "a.preflight", tries, gates, "a=passed END:interrupted")
}

func TestStopNowCostsNoAttempt(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red", "green"}}, "a")
	w.begin.Plan.Tasks[0].MaxAttempts, w.begin.Options.MaxIterations = 1, new(1)
	w.must(w.boot())
	w.workUntil(step.Agent)
	claim := Claim{w.take().ID, step.Local}
	w.must(w.submit(claim))
	w.must(w.submit(Stop{Now: true}))
	if refusal, _ := w.submit(claim); !errors.Is(refusal, ErrStopNow) {
		t.Errorf("the heartbeat was answered with %v", refusal)
	}
	w.must(w.submit(Finish{Step: claim.Step, Worker: step.Local, Tree: w.tree(), Interrupted: true, Called: &step.Called{}}))
	wantStory(t, story(w.history), "a.preflight a.agent END:interrupted")
	wantStory(t, w.run(), tries, gates, "a=passed complete END:passed")
}

func TestAMovedTreeIsCheckedBeforeAnotherCall(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red", "red"}}, "a")
	w.begin.Options.MaxIterations = new(1)
	w.run()
	w.scripts["a"][1] = "green" // the user mends it
	w.edits++
	wantStory(t, w.run(), "a.verify", gates, "a=passed complete END:passed")
}

func TestAPaidClaimIsOnDiskBeforeItIsGranted(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red"}}, "a")
	w.must(w.boot())
	w.workUntil(step.Agent)
	id := w.take().ID
	w.must(w.submit(Claim{id, "far"}))
	if last := w.history[len(w.history)-1]; last.Claimed == nil {
		t.Fatalf("the last event is %+v", last)
	}
	if refusal, _ := w.submit(Claim{id, "other"}); !errors.Is(refusal, ErrNotYours) {
		t.Errorf("a second claim got %v", refusal)
	}
}

func TestALeaseIsCountedAfreshAfterARestart(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red"}}, "a")
	w.begin.Settings.Timeouts.SilentWorkerSeconds = int(Lease.Seconds())
	w.must(w.boot())
	w.workUntil(step.Agent)
	id := w.take().ID
	w.must(w.submit(Claim{id, "far"}))
	silence := func(d time.Duration) {
		for range d / tickEvery {
			w.must(nil, w.engine.tick(t.Context()))
		}
	}
	silence(Lease - time.Second)
	w.must(w.boot())
	w.workUntil(step.Agent)
	silence(Lease - time.Second)
	w.must(w.submit(Claim{id, "far"}))
	silence(Lease)
	if refusal, _ := w.submit(Claim{id, "other"}); refusal == nil {
		t.Fatal("the step was taken away within its lease")
	}
	silence(tickEvery)
	w.must(w.submit(Claim{id, "other"}))
}

func TestReplayRefusesWhatItCannotTrust(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"green"}}, "a")
	w.run()
	if _, err := replay(append(w.history[:1:1], w.history[2:]...)); !errors.Is(err, ErrInconsistent) {
		t.Errorf("a hole: %v", err)
	}
	w.history[3].Version = FormatVersion + 1
	if _, err := replay(w.history); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("a newer format: %v", err)
	}
}

func TestACallForAnAmendedTaskIsStillCounted(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red"}}, "a")
	w.must(w.boot())
	w.workUntil(step.Agent)
	call := w.take()
	w.must(w.submit(Claim{call.ID, step.Local}))
	w.execute(call, step.Local)

	w.begin.Plan.Tasks = []plan.Task{w.begin.Plan.Tasks[0]}
	w.begin.Plan.Tasks[0].Description, w.begin.Amend, w.begin.Options.MaxCostUSD = "more", true, new(1.0)
	wantStory(t, w.run(), "a.preflight END:cost_cap")
}

func TestARetryRepeatedAfterACrashGrantsOneBudget(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red"}, "b": {"red"}}, "a", "b")
	w.begin.Settings.Defaults.MaxAttempts = 1
	w.run()
	w.begin.Options.Retry = []plan.TaskID{"a", "b"}
	w.must(w.boot())
	for w.offers[0].TaskID != "b" {
		w.work()
	}
	wantStory(t, settled(w.run()), "b=failed END:failed")
	wantStory(t, settled(w.run()), "a=failed b=failed END:failed")
}

func TestOnlyPutsATaskInProgressAsideWithItsBudget(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red"}, "b": {"green"}}, "a", "b")
	w.begin.Settings.Defaults.MaxAttempts, w.begin.Options.MaxIterations = 2, new(1)
	w.run()
	w.begin.Options = Options{Only: []plan.TaskID{"b"}}
	wantStory(t, w.run(), "b.preflight b=passed recheck END:passed")
	w.begin.Options = Options{}
	wantStory(t, w.run(), "a.preflight", tries, "#2:criteria_failed a=failed recheck END:failed")
}
