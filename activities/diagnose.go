package activities

import (
	"context"

	"github.com/tenaz/tenaz/activities/internal/prompt"
	"github.com/tenaz/tenaz/workflow/step"
)

// diagnose asks the reasoner why a task has stalled. If the call fails or its reply is unusable, the
// reply is discarded and the run goes on.
func diagnose(ctx context.Context, j job) (step.Result, error) {
	result, reply, err := consult(ctx, j, func() (string, error) {
		diff, err := j.promptDiff(j.Base.Rules, j.Base.Tree, j.Input)
		return prompt.Diagnosis(j.Step, diff), err
	})
	if err != nil || result.Reasoned.Discarded != "" {
		return result, err
	}
	if d, err := prompt.ReadDiagnosis(reply, j.Purpose, j.Settings.Reason.GuidanceMaxBytes); err != nil {
		result.Reasoned.Discarded = err.Error()
	} else {
		result.Reasoned.Diagnosis = &d
	}
	return result, nil
}
