package app

import (
	"context"
	"slices"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/activities/lint"
	"github.com/tenaz/tenaz/cmd/internal/author"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Analyst returns the author.Analyst for `tenaz analyze`. If static is set, it calls no model and creates nothing.
func (p *Project) Analyst(
	ctx context.Context, source Source, settings config.Config, static bool, answers *activities.Answers, progress step.Progress,
) (*author.Analyst, error) {
	a := &author.Analyst{Library: p.Library(), Parallel: settings.Defaults.AnalyzerParallelism}
	a.Lint = func(content []byte, revised plan.Plan) []plan.Problem {
		s := source
		s.Content, s.Plan = content, revised
		return slices.Concat(s.Warnings, lint.Unrunnable(revised, settings), p.lint(s, settings, lintOptions{lessons: true}))
	}
	if static {
		return a, nil
	}
	model, err := p.analyzer(settings)
	if err != nil {
		return nil, err
	}
	s, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	// Model calls need only the store's folders, so its server can stop now.
	defer s.store.Close()
	a.Model = s.executor(progress).Analyzer(settings, model, answers)
	return a, nil
}
