package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// ProposeHeals asks the analyzer about each grep and no-grep hint that the PRD's
// run left red, and records what it proposes. Each is passed to tell as it comes,
// and one that is on record is not paid for again.
func (p *Project) ProposeHeals(ctx context.Context, doc Document, progress step.Progress, tell func(workflow.Proposed)) error {
	in, err := p.readInputs(doc)
	if err = errors.Join(err, in.missing); err != nil {
		return err
	}
	nothing := exit.Errorf(exit.CannotStart, "nothing to heal: %s has no run with a grep or no-grep hint that an attempt left red", doc.Name)
	if !p.hasStore() {
		return nothing
	}
	s, release, err := p.openAlone(ctx, doc)
	if err != nil {
		return err
	}
	defer release()
	history, record, err := s.load(ctx, doc)
	if err != nil {
		return err
	}
	patients := healRequests(record.Run(), in.source.Plan)
	if len(patients) == 0 {
		return nothing
	}
	model, err := p.analyzer(in.settings)
	if err != nil {
		return err
	}

	asked := false
	var heals []plan.Heal
	for _, patient := range patients {
		// So that two of a task's hints do not get one aim.
		patient.Task = plan.Plan{Tasks: []plan.Task{patient.Task}}.Healed(heals...).Tasks[0]
		known := record.Run().Heals
		if i := slices.IndexFunc(known, func(h plan.Heal) bool { return h.Task == patient.Task.ID && h.Old == patient.Hint.Text }); i >= 0 {
			asked, heals = true, append(heals, known[i])
			tell(workflow.Proposed{Heal: known[i]})
			continue
		}
		proposal, err := s.executor(progress).Heal(ctx, in.settings, model, patient)
		if errors.Is(err, activities.ErrHolds) {
			continue
		} else if err != nil {
			return err
		}
		proposed := workflow.Proposed{
			Heal:    plan.Heal{Task: patient.Task.ID, Old: patient.Hint.Text, New: proposal.Hint},
			Refused: proposal.Refused, Model: model, Usage: proposal.Usage,
		}
		events, err := workflow.Decide(record.state, workflow.Propose(proposed), time.Now().UTC())
		if err == nil {
			err = history.Append(context.WithoutCancel(ctx), events) // it is paid for
		}
		if err != nil {
			return err
		}
		if asked = true; proposed.Refused == "" {
			heals = append(heals, proposed.Heal)
		}
		tell(proposed)
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if !asked {
		return exit.Errorf(exit.CannotStart, "nothing to heal: the hints that were red hold now; run with --retry to record that")
	}
	return nil
}

// healRequests returns the red grep hints that the PRD on disk still has.
func healRequests(run *report.Run, now plan.Plan) []activities.HealRequest {
	var found []activities.HealRequest
	for _, t := range now.Tasks {
		ran := run.Task(t.ID)
		if ran == nil || ran.Status.Green() || len(ran.Judged()) == 0 {
			continue
		}
		red := step.Red(ran.Latest.Checks)
		for _, c := range t.Criteria {
			for _, h := range c.Hints {
				if (h.Kind == plan.Grep || h.Kind == plan.NoGrep) && slices.ContainsFunc(red, func(c step.Check) bool { return c.Hint == h.Text }) {
					found = append(found, activities.HealRequest{PRD: run.PRD.Path, Task: t, Hint: h, Before: ran.Span.From, Left: ran.Span.To, Shelved: ran.Shelved})
				}
			}
		}
	}
	return found
}
