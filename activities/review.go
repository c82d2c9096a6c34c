package activities

import (
	"context"

	"github.com/tenaz/tenaz/activities/internal/prompt"
	"github.com/tenaz/tenaz/workflow/step"
)

// review asks the reviewer what is wrong with work that has passed its checks. If the call fails or its
// reply is unusable, the reply is discarded and the task goes on.
func review(ctx context.Context, j job) (step.Result, error) {
	result, reply, err := consult(ctx, j, func() (string, error) {
		diff, err := j.promptDiff(j.Base.Rules, j.Base.Tree, j.Input)
		if err != nil {
			return "", err
		}
		changed, err := j.changed(j.Base.Tree, j.Input)
		return prompt.Review(j.Step, changed, diff), err
	})
	if err != nil || result.Reasoned.Discarded != "" {
		return result, err
	}
	objections, unusable := prompt.ReadReview(reply)
	result.Reasoned.Objections = objections
	if unusable != nil {
		result.Reasoned.Discarded = unusable.Error()
	}
	return result, nil
}
