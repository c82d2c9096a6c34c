package activities

import (
	"context"
	"crypto/rand"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// Probe makes the smallest paid call that shows that a model answers.
func (e *Executor) Probe(ctx context.Context, settings config.Config, model config.Role) error {
	settings.Timeouts.AgentSeconds = min(settings.Timeouts.AgentSeconds, 90)
	_, _, err := ask(ctx, e.adHocJob(ctx, settings, model, step.Analyzing), "Reply with the word OK.")
	return err
}

// ask makes a model call outside any run, and returns the reply. Unlike consult it reverts
// nothing, since the user may be editing the tree meanwhile.
func ask(ctx context.Context, j job, prompt string) (string, step.Usage, error) {
	defer j.executor.Forget(j.ID)
	result, outcome, err := j.modelCall().run(ctx, func() (string, error) { return prompt, nil })
	if err == nil {
		err = failure(result)
	}
	return outcome.Reply, outcome.Usage, maskError(err)
}

// adHocJob returns a job for a model call that is not a step of any run.
func (e *Executor) adHocJob(ctx context.Context, settings config.Config, model config.Role, purpose step.Purpose) job {
	h := step.Header{ID: step.ID("aside-" + rand.Text()), Model: model, Purpose: purpose}
	// This runner takes no lock, so a run that starts meanwhile does not wait for the call.
	unlocked := *e
	unlocked.runner = proc.Runner{}
	j := unlocked.newJob(ctx, step.Step{Header: h, Settings: settings})
	j.learnSecrets()
	return j
}
