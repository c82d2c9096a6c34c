package queue

import (
	"cmp"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestWhereAStepIsInvited(t *testing.T) {
	type workers = []WorkerStatus
	free, other := WorkerStatus{Name: "free", Jobs: 1}, WorkerStatus{Name: "other", Jobs: 1}
	full := WorkerStatus{Name: "full", Jobs: 1, Load: 1}
	bare := WorkerStatus{Name: "bare", Jobs: 1, Programs: map[string]bool{"claude": false}}
	const busy = "pool: a worker that is not busy or resting"
	for name, c := range map[string]struct {
		workers          workers
		last, failed     step.Worker
		labels           []string
		begun, mayBeHere bool
		waited           time.Duration
		want             string
	}{
		"a new task":                   {workers: workers{free}, want: busy},
		"the warm worker first":        {workers: workers{other, free}, last: "free", want: "free"},
		"but not for long":             {workers: workers{other, free}, last: "free", waited: 2 * moment, want: busy},
		"nor if it is full":            {workers: workers{full, free}, last: "full", want: busy},
		"a task stays with its worker": {workers: workers{full, free}, last: "full", begun: true, waited: time.Hour, want: "full"},
		"unless that has gone":         {workers: workers{free}, last: "gone", begun: true, want: busy},
		"or is leaving":                {workers: workers{{Name: "old", State: draining}, free}, last: "old", begun: true, want: busy},
		"or gave it back":              {workers: workers{other, free}, last: "free", failed: "free", begun: true, want: busy},
		"a free worker before this":    {workers: workers{free}, mayBeHere: true, want: busy},
		"this if that does not come":   {workers: workers{free}, mayBeHere: true, waited: 3 * moment, want: "local"},
		"this before a full worker":    {workers: workers{full}, mayBeHere: true, want: "local"},
		"this before a resting worker": {workers: workers{{Name: "x", Jobs: 1, State: resting}}, mayBeHere: true, want: "local"},
		"not this once it has failed":  {workers: workers{full}, mayBeHere: true, failed: step.Local, want: busy},
		"not another PRD's worker":     {workers: workers{{Name: "x", Jobs: 1, PRD: "other.md"}}, mayBeHere: true, want: "local"},
		"a label":                      {workers: workers{free}, labels: []string{"gpu"}, mayBeHere: true, want: "pool: a worker with the label gpu and the program claude (none of the 1 connected fits)"},
		"a program":                    {workers: workers{bare}, want: "pool: a worker with the program claude (none of the 1 connected fits)"},
		"another version":              {workers: workers{{Name: "x", Version: "0"}}, want: "pool: a worker with the program claude (1 connected run another version of Tenaz)"},
		"nobody left":                  {workers: workers{free, bare}, failed: "free", waited: time.Minute, want: "hopeless"},
		"a busy worker is left":        {workers: workers{free, full}, failed: "free", waited: time.Minute, want: busy},
	} {
		f := fleet{board: workflow.Board{Run: "run", Remote: !c.mayBeHere}, loaded: true, settled: true}
		for _, w := range c.workers {
			w.Version, w.State = cmp.Or(w.Version, version), cmp.Or(w.State, ready)
			f.add(w)
		}
		header := step.Header{Kind: step.Agent, Placement: step.Isolated, LastWorker: c.last, Labels: c.labels, Model: config.Role{Provider: config.Anthropic}}
		s := &openStep{Posting: &workflow.Posting{Step: step.Step{Header: header}, Begun: c.begun}, freeSince: time.Now().Add(-c.waited)}
		if c.failed != "" {
			s.failures = []workflow.Failure{{Worker: c.failed}}
		}
		n := f.needs(s)
		got := cmp.Or(string(f.choose(s, n)), "pool: "+f.waitingFor(s, n))
		if f.hopeless(s, n) {
			got = "hopeless"
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAReasonIsShortenedToOneWholeLine(t *testing.T) {
	if got, want := firstLine("the set-up exited with 3:\nno network"), "the set-up exited with 3"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
