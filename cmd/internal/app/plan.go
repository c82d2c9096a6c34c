package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/activities/lint"
	"github.com/tenaz/tenaz/cmd/internal/author"
	"github.com/tenaz/tenaz/cmd/internal/help"
	"github.com/tenaz/tenaz/cmd/internal/skills"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Drafter returns the author.Drafter for a new PRD that will be saved as doc. It drafts from a goal, from
// the text of an existing plan (document), or from both.
func (p *Project) Drafter(
	ctx context.Context, doc Document, goal, document string, answers *activities.Answers, progress step.Progress,
) (*author.Drafter, error) {
	settings, _, err := p.Settings()
	if err != nil {
		return nil, err
	}
	// Fall back on the executor even if that is the user's own program, which p.analyzer would refuse
	// because it might edit files. Drafting happens in a copy of the checkout, so edits do no harm.
	settings.Roles.Analyzer = cmp.Or(settings.Roles.Analyzer, settings.Roles.Reasoner, config.Role{Provider: settings.Roles.Executor.Provider})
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
	request := activities.PlanRequest{Goal: goal, Document: document, Guide: authoringGuide()}
	planner, err := s.executor(progress).Planner(ctx, settings, model, answers, request)
	if err != nil {
		return nil, err
	}
	return &author.Drafter{Planner: planner, Validate: func(content []byte) author.Draft { return p.validateDraft(doc, content, settings) }}, nil
}

// validateDraft judges content as `tenaz validate --strict` would, if it were saved as doc.
func (p *Project) validateDraft(doc Document, content []byte, settings config.Config) author.Draft {
	source := parse(doc.Path, content)
	draft := author.Draft{Source: content, Plan: source.Plan, Parses: len(source.Problems) == 0}
	strict, warnings := lo.FilterReject(slices.Concat(source.Warnings, p.lint(source, settings, lintOptions{})),
		func(w plan.Problem, _ int) bool { return lint.Strict(w.Family) })
	draft.Faults = slices.Concat(source.Problems, addHeldOutFiles(p.Root, source.Plan), lint.Unrunnable(source.Plan, settings), strict)
	draft.Warnings = warnings
	return draft
}

// authoringGuide returns the skills for writing a PRD, and the manual's page on its grammar.
func authoringGuide() (guide string) {
	for _, skill := range slices.Backward(skills.All()) {
		if skill.Name == "tenaz-prd-author" || skill.Name == "tenaz-criteria" {
			guide += string(skill.Text) + "\n"
		}
	}
	for _, topic := range help.Topics() {
		if topic.Name == "grammar" {
			guide += topic.Text()
		}
	}
	return guide
}
