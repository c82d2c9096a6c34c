package workflow

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// calledFar returns a world whose one task's agent step the worker "far" has claimed.
func calledFar(t *testing.T) (*world, step.Step) {
	w := newWorld(t, map[string]script{"a": {"red", "green"}}, "a")
	w.begin.Options.Remote = true
	w.must(w.boot())
	w.workUntil(step.Agent)
	s := w.take()
	w.must(w.submit(Claim{s.ID, "far"}))
	return w, s
}

func (w *world) keepSilent(d time.Duration) {
	for i := 0; i <= int(d/tickEvery) && w.engine.state.ended == nil; i++ {
		w.must(nil, w.engine.tick(w.tb.Context()))
	}
}

// callLimit is the default of timeouts.agent_seconds.
const callLimit = 30 * time.Minute

func TestASilentWorkerKeepsItsCallForTheCallsTimeLimit(t *testing.T) {
	w, s := calledFar(t)
	w.keepSilent(callLimit - time.Second)
	if silent := w.engine.state.View("a").SilentWorker; len(w.offers) > 0 || silent == nil || silent.Name != "far" {
		t.Fatalf("the offers are %v, and the task waits for %v", w.offers, silent)
	}
	w.must(w.submit(Claim{s.ID, "far"}))
	if silent := w.engine.state.View("a").SilentWorker; silent != nil {
		t.Errorf("the task still waits for %v", silent)
	}
	if w.keepSilent(callLimit); len(w.offers) != 1 {
		t.Fatalf("after the limit, the offers are %v", w.offers)
	}
}

func TestWhatShortensTheWaitForASilentWorker(t *testing.T) {
	for name, c := range map[string]struct {
		kind   step.Kind
		change func(*Begin)
		want   time.Duration
	}{
		"an unpaid step":   {step.Verify, func(b *Begin) { b.Settings.Timeouts.SilentWorkerSeconds = 5 }, Lease},
		"the setting":      {step.Agent, func(b *Begin) { b.Settings.Timeouts.SilentWorkerSeconds = 40 }, 40 * time.Second},
		"the task's limit": {step.Agent, func(b *Begin) { b.Plan.Tasks[0].AgentTimeout = time.Minute }, time.Minute},
		"a tiny limit":     {step.Agent, func(b *Begin) { b.Settings.Timeouts.AgentSeconds = 1 }, Lease},
	} {
		w := newWorld(t, map[string]script{"a": {"red", "green"}}, "a")
		w.begin.Options.Remote = true
		c.change(&w.begin)
		w.must(w.boot())
		w.workUntil(c.kind)
		w.must(w.submit(Claim{w.take().ID, "far"}))
		w.keepSilent(c.want - time.Second)
		early := len(w.offers)
		if w.keepSilent(time.Second); early != 0 || len(w.offers) != 1 {
			t.Errorf("%s: %d offers before %s, and %d after", name, early, c.want, len(w.offers))
		}
	}
}

func TestAStepThatIsGivenBackCostsNoAttempt(t *testing.T) {
	w, s := calledFar(t)
	if refusal, _ := w.submit(GiveBack{s.ID, Failure{"near", "not mine"}}); !errors.Is(refusal, ErrNotYours) {
		t.Errorf("another worker's failure got %v", refusal)
	}
	w.must(w.submit(GiveBack{s.ID, Failure{"far", "the disk is full"}}))
	w.finish()
	wantStory(t, story(w.history), "a.preflight", tries, gates, "a.land a=passed complete END:passed")
}

func TestALeaseDoesNotRunWhileTheBusIsDown(t *testing.T) {
	w, s := calledFar(t)
	w.deaf = true
	if w.keepSilent(callLimit); len(w.offers) > 0 {
		t.Fatal("the call was offered again while nobody could be heard")
	}
	w.deaf = false
	if w.keepSilent(callLimit); len(w.offers) != 1 || w.offers[0].ID != s.ID {
		t.Fatalf("after a silent lease, the offers are %v", w.offers)
	}
}

func TestAStopAtOnceLeavesASilentWorkerItsClaim(t *testing.T) {
	w, s := calledFar(t)
	w.deaf = true
	w.must(w.submit(Stop{Now: true}))
	if w.keepSilent(callLimit); w.engine.state.ended == nil {
		t.Fatal("the run did not stop")
	}
	w.must(w.boot())
	w.work()
	if refusal, _ := w.submit(Claim{s.ID, "near"}); !errors.Is(refusal, ErrNotYours) {
		t.Errorf("another worker's claim got %v", refusal)
	}
}

func TestAGateInANewWorkspaceGoesBackToVerify(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red", "green"}}, "a")
	w.begin.Options.Remote = true
	w.must(w.boot())
	w.workUntil(step.Guard)
	s := w.take()
	w.must(w.submit(Claim{s.ID, "far"}))
	w.must(w.submit(Finish{Step: s.ID, Worker: "far", Tree: s.Input, Interrupted: true, WorkspaceLost: true}))
	w.finish()
	wantStory(t, story(w.history), "a.preflight a.agent a.verify a.coverage a.guard", "a.verify a.coverage a.guard a.land a=passed complete END:passed")
}

func TestALabelledTaskIsCheckedAgainWhereItRuns(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"green"}, "b": {"green"}, "c": {"green"}}, "a", "b", "c")
	w.begin.Plan.Tasks[0].RunsOn, w.begin.Plan.Tasks[2].RunsOn = []string{"gpu", "linux"}, []string{"linux", "gpu"}
	w.gate.Unmet = []step.UnmetHint{{Kind: step.Regressed, Task: "a"}}
	w.must(w.boot())
	w.workUntil(step.Recheck)
	if s := w.offers[0]; s.Placement != step.Isolated || len(s.Labels) != 2 || len(s.Complete.Tasks) != 2 || s.Complete.Tasks[1].ID != "c" {
		t.Errorf("the recheck is %+v of %+v", s.Header, s.Complete)
	}
	w.work()
	if s := w.offers[0]; s.Kind != step.Complete || len(s.Complete.Unmet) != 1 || len(s.Complete.Tasks) != 1 || s.Complete.Tasks[0].ID != "b" {
		t.Errorf("next is %+v of %+v", s.Header, s.Complete)
	}
}

func TestALabelledTaskMayNotCallAServerOfTheUsers(t *testing.T) {
	w := newWorld(t, nil, "a")
	w.begin.Plan.Tasks[0].RunsOn = []string{"gpu"}
	w.begin.Plan.Tasks[0].Criteria[0].Hints[0] = plan.Hint{Kind: plan.HTTP, URL: "http://localhost:8080/"}
	if refusal, _ := w.boot(); refusal == nil || !strings.Contains(refusal.Error(), "[[services]]") {
		t.Errorf("refusal %v", refusal)
	}
}

func TestARunDoesNotLeaveAHubThatHasItsCall(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red", "green"}}, "a")
	w.begin.Options = Options{Remote: true, Bus: "hub:4222"}
	w.must(w.boot())
	w.workUntil(step.Agent)
	w.must(w.submit(Claim{w.take().ID, "far"}))
	w.begin.Options = Options{}
	if refusal, _ := w.boot(); refusal == nil || !strings.Contains(refusal.Error(), "--bus hub:4222") {
		t.Errorf("refusal %v", refusal)
	}
	w.begin.LeaveHub = true
	w.must(w.boot())
	w.work()
	w.offers = nil
	if w.keepSilent(Lease); len(w.offers) != 1 {
		t.Errorf("the run waits for a worker on the hub that it left: %v", w.offers)
	}
}

func TestAGentleStopDoesNotWaitForAWorkerToCome(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red", "green"}}, "a")
	w.begin.Options.Remote = true
	w.must(w.boot())
	w.workUntil(step.Preflight)
	w.must(w.submit(Stop{}))
	wantStory(t, story(w.history), "a.preflight END:interrupted")
}

func TestATaskThatKeepsKillingItsWorkerPausesTheRun(t *testing.T) {
	w, s := calledFar(t)
	for calls := 1; ; calls++ {
		w.must(w.submit(Finish{Step: s.ID, Worker: "far", Tree: s.Input, Interrupted: true, Called: &step.Called{}}))
		if w.engine.state.stopping != nil || calls > maxCutOffs {
			break
		}
		s = w.take()
		w.must(w.submit(Claim{s.ID, "far"}))
	}
	w.finish()
	if got := story(w.history); strings.Count(got, "a.agent") != maxCutOffs || !strings.HasSuffix(got, "END:paused") {
		t.Error(got)
	}
	wantStory(t, settled(w.run()), "a=passed END:passed")
}
