package web

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// maxTimelineSteps is how many of the latest steps the timeline has.
const maxTimelineSteps = 20_000

// state is what the page shows before any task is chosen. Times are Unix milliseconds.
type state struct {
	Version string   `json:"version"`
	Now     int64    `json:"now"`
	PRDs    []string `json:"prds"`
	PRD     string   `json:"prd"`
	Problem string   `json:"problem"`
	// Run is nil until the PRD has been run.
	Run *runSummary `json:"run"`
}

type runSummary struct {
	ID      workflow.RunID  `json:"id"`
	Title   string          `json:"title"`
	Live    bool            `json:"live"`
	Ended   *workflow.Ended `json:"ended"`
	Started int64           `json:"started"`
	// Active is the time of the run's latest event, other than a person's. WorkedMS is the working time up to then.
	Active   int64         `json:"active"`
	WorkedMS int64         `json:"worked"`
	Spend    spend         `json:"spend"`
	CostCap  float64       `json:"costCap"`
	Tasks    []taskSummary `json:"tasks"`
	Gates    []check       `json:"gates"`
	// Advice is what the terminal says to do next. A live run has none.
	Advice      []string               `json:"advice"`
	Unavailable []workflow.Unavailable `json:"unavailable"`
	Steps       []timelineStep         `json:"steps"`
	// Earlier counts the oldest steps, which are left out of Steps.
	Earlier int `json:"earlier"`
}

type spend struct {
	report.Spend
	Cost string `json:"cost"`
}

func spent(s report.Spend) spend { return spend{s, s.Cost()} }

type taskSummary struct {
	ID          plan.TaskID       `json:"id"`
	Title       string            `json:"title"`
	Status      workflow.Status   `json:"status"`
	Regressed   bool              `json:"regressed,omitempty"`
	DependsOn   []plan.TaskID     `json:"needs,omitempty"`
	Attempts    int               `json:"attempts"`
	LastAttempt int               `json:"budget"`
	WorkedMS    int64             `json:"worked"`
	Reason      plan.Reason       `json:"reason,omitempty"`
	BlockedBy   plan.TaskID       `json:"blockedBy,omitempty"`
	Waiting     *workflow.Waiting `json:"waiting,omitempty"`
	ToReview    []string          `json:"toReview,omitempty"`
	// Findings are the task's findings that nobody has signed off.
	Findings []string      `json:"findings,omitempty"`
	Silent   *silentWorker `json:"silent,omitempty"`
}

// silentWorker is a worker that has claimed a task's model call and has stopped answering. The call is
// made again at Until.
type silentWorker struct {
	Name  step.Worker `json:"name"`
	Until int64       `json:"until"`
}

type timelineStep struct {
	Task    plan.TaskID        `json:"task,omitempty"`
	Attempt int                `json:"attempt,omitempty"`
	Kind    step.Kind          `json:"kind"`
	Worker  step.Worker        `json:"worker"`
	Outcome report.StepOutcome `json:"outcome"`
	From    int64              `json:"from"`
	To      int64              `json:"to,omitempty"`
}

func summarise(record *app.Record) *runSummary {
	r := record.Run()
	timeline := r.Timeline()
	s := &runSummary{
		// `tenaz review` also takes the run's lock, so a locked run that has ended is not live.
		ID: r.ID, Title: r.Plan.Title, Live: record.Live && r.Ended == nil, Ended: r.Ended,
		Started: millis(r.StartedAt), Active: millis(r.ActiveAt()), WorkedMS: r.Worked.Milliseconds(),
		CostCap: r.Options.CostCap(r.Settings), Earlier: max(len(timeline)-maxTimelineSteps, 0),
	}
	s.Steps = each(timeline[s.Earlier:], func(t report.StepRun) timelineStep {
		h := r.Step(t.Step)
		return timelineStep{h.TaskID, h.Attempt, t.Kind, t.Worker, t.Outcome, millis(t.Started), millis(t.Ended)}
	})
	s.Spend = spent(r.Spend())
	s.Tasks = each(r.Tasks, func(t *report.Task) taskSummary {
		summary := taskSummary{
			ID: t.ID, Title: t.Title, Status: t.Status, Regressed: t.Regressed(), DependsOn: t.DependsOn,
			Attempts: len(t.Attempts), LastAttempt: t.LastAttempt, WorkedMS: t.Worked.Milliseconds(),
			Reason: t.Reason, BlockedBy: t.BlockedBy, Waiting: t.Waiting, ToReview: each(t.ToReview(), workflow.ReviewItem.String),
			Findings: each(t.OpenFindings(), workflow.ReviewItem.String),
		}
		if w := t.SilentWorker; w != nil {
			summary.Silent = &silentWorker{w.Name, millis(w.Until)}
		}
		return summary
	})
	if s.Live {
		s.Unavailable = slices.Clone(r.Unavailable)
	} else {
		s.Advice = term.NextSteps(term.Standing{Run: r, Name: r.PRD.Path})
	}
	if r.Completed != nil {
		s.Gates = each(r.Completed.GateChecks(), checkOf)
	}
	return s
}

func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// each converts every item. The result is never nil, so it is [] in JSON and not null.
func each[In, Out any](items []In, convert func(In) Out) []Out {
	return lo.Map(items, func(item In, _ int) Out { return convert(item) })
}
