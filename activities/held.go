package activities

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/activities/internal/held"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func (j job) place() held.Place { return placeOf(j.heldAt, j.Settings) }

func placeOf(c storage.Checkout, settings config.Config) held.Place {
	return held.Place{Root: c.Root, Store: c.Store, Env: check.Checker{Settings: settings, Environ: os.Environ()}.Env()}
}

// hold returns j.Held, or records the settings if that is empty, and says which have changed since.
func (j job) hold() (step.RunnerSettings, []string, error) {
	var sentences []string
	if j.RunnerSettings != "" {
		_, sentences, err := j.place().Overrule(j.RunnerSettings)
		if !errors.Is(err, fs.ErrNotExist) {
			return j.RunnerSettings, sentences, err
		}
	}
	id, err := j.place().Record()
	if err != nil {
		return "", nil, fmt.Errorf("record the test runners' settings: %w", err)
	}
	if j.RunnerSettings != "" && j.RunnerSettings != id {
		sentences = []string{"the record of your Go, cargo and npm settings is gone and they have changed; checks now use them as they are"}
	}
	return id, sentences, nil
}

// heldEnv returns the variables that make runners see the settings of j.Held.
func (j job) heldEnv() []string {
	if j.RunnerSettings == "" || !j.mayRunCommands() {
		return nil
	}
	env, _, err := j.place().Overrule(j.RunnerSettings)
	if err != nil {
		// Nothing says which settings are the user's own, so Go and npm get none.
		return []string{"GOENV=off", "NPM_CONFIG_USERCONFIG=" + os.DevNull}
	}
	return env
}

func (j job) mayRunCommands() bool {
	return j.Complete != nil || j.Kind == step.Coverage && j.Settings.Coverage.Command != "" ||
		slices.ContainsFunc(j.Task.Criteria, func(c plan.Criterion) bool {
			return slices.ContainsFunc(c.Hints, func(h plan.Hint) bool { return h.Kind == plan.Shell || h.Kind == plan.HTTP })
		})
}
