package activities

import (
	"context"

	"github.com/tenaz/tenaz/activities/internal/prompt"
	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Analyzer asks a model about a PRD. Its methods are safe for concurrent use,
// and return what a call used even when they fail.
type Analyzer struct {
	executor *Executor
	settings config.Config
	model    config.Role
	answers  *Answers
}

// Analyzer returns an Analyzer that calls the given model.
func (e *Executor) Analyzer(settings config.Config, model config.Role, answers *Answers) Analyzer {
	return Analyzer{e, settings, model, answers}
}

// Critique returns what is weak in a task, beyond the warnings that it already has.
func (a Analyzer) Critique(ctx context.Context, t plan.Task, background string, warnings []string, lessons []lesson.Lesson) ([]string, step.Usage, error) {
	j := a.executor.adHocJob(ctx, a.settings, a.model, step.Analyzing)
	j.TaskID = t.ID
	reply, usage, err := a.answers.ask(ctx, j, prompt.Critique(t, background, maskAll(warnings), lessons))
	if err != nil {
		return nil, usage, err
	}
	findings, err := prompt.ReadCritique(secret.Mask(reply))
	return findings, usage, err
}

// Revise asks for a new text of the PRD that deals with the findings. refused, if set, says why the
// previous revision was not accepted.
func (a Analyzer) Revise(ctx context.Context, prd string, findings []string, refused string) (string, step.Usage, error) {
	j := a.executor.adHocJob(ctx, a.settings, a.model, step.Analyzing)
	reply, usage, err := a.answers.ask(ctx, j, prompt.Revision(prd, maskAll(findings), refused))
	return prompt.ReadRevision(reply), usage, err
}
