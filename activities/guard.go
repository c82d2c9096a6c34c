package activities

import (
	"context"

	"github.com/tenaz/tenaz/workflow/step"
)

func (j job) guard(context.Context) (step.Result, error) {
	return step.Result{Tree: j.Input, Guarded: &step.Guarded{}}, nil
}

// undoGuards puts back what a guard had edited when it was killed.
func (j job) undoGuards() error { return nil }

// hold returns j.Held, or records the settings if that is empty, and says which have changed since.
func (j job) hold() (step.Held, []string, error) { return j.Held, nil, nil }

// heldEnv returns the variables that make runners see the settings of j.Held.
func (j job) heldEnv() []string { return nil }
