package app

import (
	"context"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// Probe makes one small paid call to see that a model answers.
func (p *Project) Probe(ctx context.Context, settings config.Config, model config.Role, progress step.Progress) error {
	s, err := p.open(ctx)
	if err != nil {
		return err
	}
	defer s.store.Close()
	return s.executor(progress).Probe(ctx, settings, model)
}
