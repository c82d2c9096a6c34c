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
	"github.com/tenaz/tenaz/workflow/step"
)

// ProposeHeals asks the analyzer to correct each grep and no-grep hint that the PRD's run left
// failing. It records each proposal and passes it to tell. A proposal that is already recorded is not
// asked for again.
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
	requests := activities.HealRequests(record.Run(), in.source.Plan)
	if len(requests) == 0 {
		return nothing
	}
	model, err := p.analyzer(in.settings)
	if err != nil {
		return err
	}

	asked := false
	var heals []plan.Heal
	for _, request := range requests {
		// Apply the proposals so far, so that two hints of one task are not corrected to the same
		// hint.
		request.Task = plan.Plan{Tasks: []plan.Task{request.Task}}.Healed(heals...).Tasks[0]
		known := record.Run().Heals
		if i := slices.IndexFunc(known, func(h plan.Heal) bool { return h.Task == request.Task.ID && h.Old == request.Hint.Text }); i >= 0 {
			asked, heals = true, append(heals, known[i])
			tell(workflow.Proposed{Heal: known[i]})
			continue
		}
		var answers activities.Answers
		proposal, err := s.executor(progress).Heal(ctx, in.settings, model, &answers, request)
		if errors.Is(err, activities.ErrHolds) {
			continue
		} else if err != nil {
			return err
		}
		proposed := workflow.Proposed{
			Heal:    plan.Heal{Task: request.Task.ID, Old: request.Hint.Text, New: proposal.Hint},
			Refused: proposal.Refused, Model: model, Usage: proposal.Usage,
		}
		// The answer is paid for, so record it even after Ctrl-C.
		_, err = workflow.SubmitOffline(context.WithoutCancel(ctx), record.Run().State(), history, workflow.Propose(proposed), time.Now())
		if err != nil {
			return err
		}
		answers.Forget()
		asked = true
		if proposed.Refused == "" {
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
