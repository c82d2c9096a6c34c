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

func runnerSettingsOf(c storage.Checkout, settings config.Config) held.Place {
	return held.Place{Root: c.Root, Store: c.Store, Env: check.Checker{Settings: settings, Environ: os.Environ()}.Env()}
}

// recordRunnerSettings returns the id of the run's record of the test runners' settings, and makes
// that record if there is none. It also returns a sentence for each setting that has changed since.
func recordRunnerSettings(j job) (step.RunnerSettings, []string, error) {
	place := runnerSettingsOf(j.executor.settingsAt, j.Settings)
	var sentences []string
	if j.RunnerSettings != "" {
		_, sentences, err := place.Overrule(j.RunnerSettings)
		if !errors.Is(err, fs.ErrNotExist) {
			return j.RunnerSettings, sentences, err
		}
	}
	id, err := place.Record()
	if err != nil {
		return "", nil, fmt.Errorf("record the test runners' settings: %w", err)
	}
	if j.RunnerSettings != "" && j.RunnerSettings != id {
		sentences = []string{"the record of your Go, cargo and npm settings is gone and they have changed; checks now use them as they are"}
	}
	return id, sentences, nil
}

// runnerSettingsEnv returns the environment variables that make test runners see the recorded
// settings.
func runnerSettingsEnv(j job) []string {
	if j.RunnerSettings == "" || !mayRunCommands(j.Step) {
		return nil
	}
	env, _, err := runnerSettingsOf(j.executor.settingsAt, j.Settings).Overrule(j.RunnerSettings)
	if err != nil {
		// The record is lost, so an agent may have written the present settings. Have Go and npm
		// ignore them.
		return []string{"GOENV=off", "NPM_CONFIG_USERCONFIG=" + os.DevNull}
	}
	return env
}

func mayRunCommands(s step.Step) bool {
	if s.Complete != nil || (s.Kind == step.Coverage && s.Settings.Coverage.Command != "") {
		return true
	}
	return slices.ContainsFunc(s.Task.Criteria, func(c plan.Criterion) bool {
		return slices.ContainsFunc(c.Hints, func(h plan.Hint) bool { return h.Kind == plan.Shell || h.Kind == plan.HTTP })
	})
}
