package bus

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestWhoIsOfferedAStep(t *testing.T) {
	type seats = map[int]step.Worker
	claude := []string{"claude"}
	small, big := hello{Name: "small", Jobs: 1, Programs: claude}, hello{Name: "big", Jobs: 3, Programs: claude}
	bare, gpu := hello{Name: "bare", Jobs: 9}, hello{Name: "gpu", Jobs: 1, Programs: claude, Labels: []string{"linux", "gpu"}}
	full := hello{Name: "full", Jobs: 1, Programs: claude, Seats: map[string]int{"other": 1}}
	for name, c := range map[string]struct {
		workers []hello
		header  step.Header
		seats   seats
		local   bool
		want    string
	}{
		"the roomiest":                  {workers: []hello{small, big}, want: "[big]"},
		"the warm one":                  {workers: []hello{small, big}, header: step.Header{LastWorker: "small"}, want: "[small]"},
		"not the warm one if it's full": {workers: []hello{small, big}, header: step.Header{LastWorker: "small"}, seats: seats{2: "small"}, want: "[big]"},
		"the one with the task's seat":  {workers: []hello{small, big}, seats: seats{1: "small"}, want: "[small]"},
		"not one that has gone":         {workers: []hello{big}, seats: seats{1: "small"}, want: "[big]"},
		"not one that is leaving":       {workers: []hello{{Name: "small", Programs: claude}, big}, seats: seats{1: "small"}, want: "[big]"},
		"by label":                      {workers: []hello{big, gpu}, header: step.Header{Labels: []string{"gpu"}}, local: true, want: "[gpu]"},
		"by program":                    {workers: []hello{bare, small}, want: "[small]"},
		"a free worker before this one": {workers: []hello{small}, local: true, want: "[small]"},
		"this one before a busy one":    {workers: []hello{full}, local: true, want: "[local]"},
		"whoever is free first":         {workers: []hello{full, small}, seats: seats{2: "small"}, want: "[full small]a worker that is not busy"},
		"none with the program":         {workers: []hello{bare}, want: "[]a worker with the program claude (none of the 1 connected fits)"},
		"none of another PRD":           {workers: []hello{{Name: "x", Jobs: 1, Programs: claude, PRD: "other.md"}}, local: true, want: "[local]"},
		"none of another version":       {workers: []hello{{Name: "x", Jobs: 1, Format: 1}}, want: "[]a worker with the program claude (1 connected run another version of Tenaz)"},
	} {
		r := roster{workers: map[step.Worker]heard{}}
		for _, w := range c.workers {
			w.Format += workflow.FormatVersion
			r.workers[w.Name] = heard{w, time.Now()}
		}
		h := c.header
		h.Kind, h.Placement, h.Workspace, h.Model.Provider = step.Agent, step.Isolated, 1, config.Anthropic
		to, waiting := r.plan(workflow.Board{Run: "run", Remote: !c.local, Seats: c.seats}).choose(workflow.Posting{Step: step.Step{Header: h}}, nil)
		if got := fmt.Sprint(to) + waiting; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestOnlyARunCanPostABoard(t *testing.T) {
	data := must(json.Marshal(board{Format: workflow.FormatVersion, Run: "run"}))
	s := &shift{runs: map[string]*knownRun{}}
	s.read(&nats.Msg{Subject: boardSubject, Header: nats.Header{"Nats-Stream": {"OBJ_" + transitBucket}}, Data: data})
	s.read(&nats.Msg{Subject: "$O." + transitBucket + ".C.x", Data: data})
	if s.hears("run") {
		t.Error("a stored blob was taken for a board")
	}
	if s.read(&nats.Msg{Subject: boardSubject, Data: data}); !s.hears("run") {
		t.Error("a board was not")
	}
}
