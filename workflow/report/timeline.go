package report

import (
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// StepRun is the time that one worker spent on one step, by the engine's clock.
type StepRun struct {
	Kind    step.Kind
	Step    step.ID
	Outcome StepOutcome
	// Worker is empty while the step waits for a worker.
	Worker step.Worker
	// Ended is zero until the step ends.
	Started, Ended time.Time
}

// StepOutcome is how a StepRun ended.
type StepOutcome string

// The outcomes of a StepRun.
const (
	stepOpen StepOutcome = "open"
	stepDone StepOutcome = "done"
	// stepRed means that the step's checks failed, or that the provider returned an error.
	stepRed StepOutcome = "red"
	// stepCut means that the step ended without a result.
	stepCut StepOutcome = "cut"
)

// track updates the timeline. Call it before the event is applied to the rest of r.
func (r *Run) track(e workflow.Event) {
	switch {
	case e.Scheduled != nil:
		// For a step that calls no model, the local worker's claim may not be recorded until the result is. So
		// assume now that the local worker has the step.
		var worker step.Worker
		if h := e.Scheduled; h.Placement == step.InPlace || (!r.Options.Remote && len(h.Labels) == 0) {
			worker = step.Local
		}
		r.begin(*e.Scheduled, worker, e.At)
	case e.Claimed != nil:
		r.end(e.Claimed.Step, stepCut, e.At, false)
		r.begin(r.steps[e.Claimed.Step], e.Claimed.Worker, e.At)
	case e.Released != nil:
		r.end(e.Released.Step, stepCut, e.At, true)
		r.begin(r.steps[e.Released.Step], "", e.At)
	case e.Cancelled != nil:
		r.end(e.Cancelled.Step, stepCut, e.At, false)
	case e.Finished != nil:
		r.end(e.Finished.Step, outcomeOf(*e.Finished), e.At, true)
		r.collected(*e.Finished)
	case e.Resumed != nil && r.Ended == nil:
		r.crashed(e.At)
	case e.Ended != nil:
		r.cutAll(e.At)
	}
}

func (r *Run) cutAll(at time.Time) {
	for _, s := range slices.Clone(r.openStepRuns) {
		r.end(s.Step, stepCut, at, s.Worker != "")
	}
}

func (r *Run) begin(h step.Header, worker step.Worker, at time.Time) {
	r.openStepRuns = append(r.openStepRuns, StepRun{Kind: h.Kind, Step: h.ID, Outcome: stepOpen, Worker: worker, Started: at})
	if worker != "" {
		r.noteCalling(h, &Call{Model: h.Model})
	}
}

// end closes the step's open StepRun, and keeps it in the timeline only if worked is true.
func (r *Run) end(id step.ID, outcome StepOutcome, at time.Time, worked bool) {
	i := slices.IndexFunc(r.openStepRuns, func(s StepRun) bool { return s.Step == id })
	if i < 0 {
		return
	}
	if s := r.openStepRuns[i]; worked {
		s.Outcome, s.Ended = outcome, at
		r.stepRuns = append(r.stepRuns, s)
	}
	r.openStepRuns = slices.Delete(r.openStepRuns, i, i+1)
	r.noteCalling(r.steps[id], nil)
}

func (r *Run) noteCalling(h step.Header, calling *Call) {
	if t := r.byID[h.TaskID]; t != nil && h.Kind == step.Agent {
		t.calling = calling
	}
}

func outcomeOf(result step.Result) StepOutcome {
	switch {
	case result.Interrupted:
		return stepCut
	case result.Checked != nil && result.Checked.Reason() != "",
		result.Called != nil && (result.Called.Fault != nil || result.Called.TimedOut),
		result.Gate().Reason() != "",
		result.Completed != nil && !result.Completed.Passed():
		return stepRed
	}
	return stepDone
}

// Timeline returns the StepRuns in the order in which they ended, then the open ones.
func (r *Run) Timeline() []StepRun { return slices.Concat(r.stepRuns, r.openStepRuns) }

// OpenSteps returns the StepRuns that have not ended.
func (r *Run) OpenSteps() []StepRun { return r.openStepRuns }
