package report

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestTimelineFollowsAStepFromWorkerToWorker(t *testing.T) {
	remote := workflow.Options{Remote: true}
	var r Run
	for i, e := range []workflow.Event{
		{Started: &workflow.Started{Run: "r", Options: remote}},
		{Scheduled: &step.Header{ID: "r-1", Kind: step.Recheck, Placement: step.Isolated}},
		{Claimed: &workflow.Claimed{Step: "r-1", Worker: "lost"}},
		{Released: &workflow.Released{Step: "r-1"}},
		{Claimed: &workflow.Claimed{Step: "r-1", Worker: "crashed"}},
		{Scheduled: &step.Header{ID: "r-2", Kind: step.Recheck, Placement: step.Isolated}},
		{Resumed: &workflow.Resumed{Options: remote}},
		{Claimed: &workflow.Claimed{Step: "r-1", Worker: "sound"}},
		{Finished: &step.Result{Step: "r-1", Completed: &step.Completed{}}},
		{Scheduled: &step.Header{ID: "r-3", Kind: step.Complete, Placement: step.InPlace}},
	} {
		e.At = time.Unix(int64(i), 0)
		apply(t, &r, e)
	}
	got := each(r.Timeline(), func(s StepRun) string {
		return fmt.Sprint(s.Step, " ", s.Worker, " ", s.Outcome, " ", s.Started.Unix(), max(s.Ended.Unix(), 0))
	})
	if want := []string{"r-1 lost cut 2 3", "r-1 crashed cut 4 5", "r-1 sound done 7 8", "r-3 local open 9 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatAnOpenCallUsesIsUnknown(t *testing.T) {
	call := func(id step.ID, kind step.Kind) workflow.Event {
		return workflow.Event{Scheduled: &step.Header{ID: id, Kind: kind, TaskID: "task-a", Attempt: 1, Placement: step.InPlace}}
	}
	used := &step.Called{Usage: step.Usage{TokensIn: new(int64(7)), TokensOut: new(int64(2)), CostUSD: new(1.0)}}
	var r Run
	for _, c := range []struct {
		event workflow.Event
		want  string
	}{
		{workflow.Event{Started: &workflow.Started{Run: "r", Plan: plan.Plan{Tasks: []plan.Task{{ID: "task-a"}}}}}, "0 in, 0 out; $0.00"},
		{call("r-1", step.Agent), "unknown; unknown"},
		{workflow.Event{Finished: &step.Result{Step: "r-1", Called: used}}, "7 in, 2 out; $1.00"},
		{call("r-2", step.Diagnose), "at least 7 in, 2 out; at least $1.00"},
		{workflow.Event{Cancelled: &workflow.Cancelled{Step: "r-2"}}, "7 in, 2 out; $1.00"},
	} {
		apply(t, &r, c.event)
		if got := r.Spend().Tokens() + "; " + r.Spend().Cost(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestACrashLosesNoTime(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	var r Run
	apply(t, &r,
		workflow.Event{At: at(0), Started: &workflow.Started{Run: "r", Plan: plan.Plan{Tasks: []plan.Task{{ID: "task-a"}}}}},
		workflow.Event{At: at(11), Scheduled: &step.Header{ID: "r-1", Kind: step.Agent, TaskID: "task-a", Attempt: 1, Placement: step.InPlace}},
		workflow.Event{At: at(100), Resumed: &workflow.Resumed{}},
		workflow.Event{At: at(101), Finished: &step.Result{Step: "r-1", Started: at(11), Ended: at(18), Interrupted: true, Called: &step.Called{}}},
	)
	if call := r.Tasks[0].Attempts[0].Last(); !call.CutOff || call.Took != 7*time.Second {
		t.Errorf("got %+v", call)
	}
	for _, c := range []struct{ heartbeat, until int64 }{{17, 18}, {101, 18}, {20, 20}, {20, 20}} {
		r.WasRunning(at(c.heartbeat))
		if cut := r.Timeline()[0]; !cut.Ended.Equal(at(c.until)) || cut.Outcome != stepCut || r.Worked != time.Duration(c.until+1)*time.Second {
			t.Errorf("after %d: worked %v, and the step is %+v", c.heartbeat, r.Worked, cut)
		}
	}
}
