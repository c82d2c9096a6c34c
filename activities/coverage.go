package activities

import (
	"context"

	"github.com/tenaz/tenaz/workflow/step"
)

func (j job) coverage(context.Context) (step.Result, error) {
	return step.Result{Tree: j.Input, Covered: &step.Covered{Status: step.Unmeasured}}, nil
}
