package web

import (
	"github.com/samber/lo"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// activity is the live detail of a run, which changes even when there is no new event. The page asks for
// it at every poll.
type activity struct {
	// Alive is when the run's process was last seen to be running.
	Alive int64 `json:"alive"`
	// Calls has the call of each task whose agent is at work, or was when the run was cut off.
	Calls map[plan.TaskID]openCall `json:"calls"`
}

type openCall struct {
	Attempt int           `json:"attempt"`
	Model   string        `json:"model"`
	Worker  step.Worker   `json:"worker"`
	From    int64         `json:"from"`
	Heard   int64         `json:"heard"`
	Actions []step.Action `json:"actions"`
	// Earlier counts the call's older actions, which are left out of Actions.
	Earlier int `json:"earlier"`
}

func activityOf(r *report.Run, saved app.Activity) *activity {
	a := &activity{Alive: max(millis(lo.LastOrEmpty(saved.Heartbeats)), millis(r.ActiveAt())), Calls: map[plan.TaskID]openCall{}}
	for _, s := range r.OpenSteps() {
		if h, c := r.Step(s.Step), saved.Calls[s.Step]; s.Kind == step.Agent && s.Worker != "" {
			a.Calls[h.TaskID] = openCall{
				Attempt: h.Attempt, Model: modelName(r, h.Model), Worker: s.Worker, From: millis(s.Started), Heard: max(millis(c.Heard), millis(s.Started)),
				Actions: each(c.Actions, cleanAction), Earlier: c.Count - len(c.Actions),
			}
		}
	}
	return a
}

// countCrashes corrects a run's working time. If a `tenaz run` crashed, its last heartbeat shows how long
// it went on working after its last event.
func countCrashes(r *report.Run, saved app.Activity) {
	for _, at := range saved.Heartbeats {
		r.WasRunning(at)
	}
}
