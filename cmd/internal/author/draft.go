package author

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// mendingRounds is how many times a draft's faults go back to the model.
const mendingRounds = 3

// ErrNoAnswer means that a call for a draft failed.
var ErrNoAnswer = errors.New("the analyzer did not answer")

// Drafter has a model write a PRD, and finds what is wrong with it.
type Drafter struct {
	Planner activities.Planner
	// Validate does for a draft what `tenaz validate --strict` does for a file.
	Validate func(source []byte) Draft
	// Agree asks the user whether the hints may run without a sandbox.
	Agree func([]plan.Hint) bool

	// Calls and Usage total the calls to the model so far.
	Calls int
	Usage step.Usage
	// Trials has the outcome of each hint so far, by the hint's text.
	Trials map[string]activities.Trial
}

// Draft is a PRD that the model wrote.
type Draft struct {
	Source []byte
	Plan   plan.Plan
	// Parses is false if Plan is only the part that could be read.
	Parses           bool
	Faults, Warnings []plan.Problem
}

// Write asks for drafts until one has no fault or mendingRounds is reached, and returns the best. It calls
// tell with each draft, and with the ids of the previous draft's tasks that it has dropped.
func (d *Drafter) Write(ctx context.Context, tell func(draft Draft, dropped []plan.TaskID)) (Draft, error) {
	var best, last Draft
	d.Trials = map[string]activities.Trial{}
	for round := 0; round == 0 || (round <= mendingRounds && len(last.Faults) > 0); round++ {
		source, usage, err := d.Planner.Draft(ctx, string(last.Source), messages(last.Faults))
		d.Calls, d.Usage = d.Calls+1, d.Usage.Plus(usage)
		if err != nil {
			return Draft{}, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", ErrNoAnswer, err))
		}
		draft := d.Validate([]byte(source))
		var dropped []plan.TaskID
		if draft.Parses {
			if err := d.try(ctx, draft.Plan); err != nil {
				return Draft{}, cmp.Or(ctx.Err(), err)
			}
			for _, t := range draft.Plan.Tasks {
				draft.Faults = append(draft.Faults, trialFaults(t, d.Trials)...)
			}
			dropped = lo.Without(last.Plan.Order(), draft.Plan.Order()...)
		}
		tell(draft, dropped)
		if last = draft; round == 0 || !best.beats(draft) {
			best = draft
		}
	}
	return best, nil
}

func (d Draft) beats(other Draft) bool {
	switch {
	case d.Parses != other.Parses:
		return d.Parses
	case len(d.Plan.Tasks) == 0 || len(other.Plan.Tasks) == 0:
		return len(d.Plan.Tasks) > 0
	}
	return len(d.Faults) < len(other.Faults)
}

// try runs each automated hint of p that no earlier draft had, and records its outcome in d.Trials.
func (d *Drafter) try(ctx context.Context, p plan.Plan) error {
	var hints []plan.Hint
	for _, t := range p.Tasks {
		for _, c := range t.Criteria {
			hints = append(hints, c.Hints...)
		}
	}
	hints = slices.DeleteFunc(lo.UniqBy(hints, func(h plan.Hint) string { return h.Text }), func(h plan.Hint) bool {
		return h.Kind == plan.Manual || lo.HasKey(d.Trials, h.Text)
	})
	unconfined := lo.Filter(hints, func(h plan.Hint, _ int) bool { return d.Planner.NeedsConsent(h) })
	agreed := len(unconfined) > 0 && d.Agree(unconfined)
	for _, h := range hints {
		trial, err := d.Planner.Try(ctx, h, agreed)
		if err != nil {
			return err
		}
		d.Trials[h.Text] = trial
	}
	return ctx.Err()
}

// trialFaults returns a fault for each of a task's hints that is broken, or one for the task if nothing
// in it could be red.
func trialFaults(t plan.Task, trials map[string]activities.Trial) (faults []plan.Problem) {
	mayBeRed := false
	for _, c := range t.Criteria {
		for _, h := range c.Hints {
			trial := trials[h.Text]
			mayBeRed = mayBeRed || (h.Kind != plan.Manual && trial.State != activities.Green)
			if trial.State == activities.Broken {
				faults = append(faults, plan.Problem{Line: c.Line, Task: t.ID, Message: fmt.Sprintf("[%s] cannot be run: %s", h.Text, trial.Why)})
			}
		}
	}
	if !mayBeRed {
		faults = append(faults, plan.Problem{Line: t.Line, Task: t.ID, Message: fmt.Sprintf(
			"%s has no check that is red today, so no agent would work on it; add one that only its work can pass", t.ID)})
	}
	return faults
}
