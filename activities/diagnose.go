package activities

import (
	"context"

	"github.com/tenaz/tenaz/activities/internal/prompt"
	"github.com/tenaz/tenaz/workflow/step"
)

// diagnose asks the reasoner why a task has stalled. A call that goes wrong in
// any way is a reply discarded, and never an error.
func (j job) diagnose(ctx context.Context) (step.Result, error) {
	result, reply, err := j.consult(ctx, func() (string, error) {
		diff, err := j.diff(j.Base.Tree, j.Input)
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
