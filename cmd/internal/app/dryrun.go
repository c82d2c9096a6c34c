package app

import (
	"context"
	"errors"
	"time"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// Planned is a task that a run would work on.
type Planned struct {
	step.Step
	Prompt string
}

// DryRun returns, in order, the tasks that Run would take up. It runs and records nothing.
func (p *Project) DryRun(ctx context.Context, doc Document, opts RunOptions) ([]Planned, error) {
	in, err := p.readInputs(doc)
	if err != nil {
		return nil, err
	}
	stored := &report.Run{}
	if record, err := p.Peek(ctx, doc); err == nil {
		stored = record.Run()
	} else if !errors.Is(err, errNoRun) && !opts.Reset {
		return nil, err
	}
	begin, err := p.begin(doc, in, stored, opts)
	if err != nil {
		return nil, err
	}
	if opts.Reset {
		stored = &report.Run{}
	}
	steps, err := stored.State().DryRun(begin, time.Now())
	if err != nil {
		return nil, refusal(err, doc)
	}
	var planned []Planned
	for _, s := range steps {
		planned = append(planned, Planned{Step: s, Prompt: activities.FirstPrompt(p.Checkout, s)})
	}
	return planned, nil
}
