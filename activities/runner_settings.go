package activities

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/activities/internal/runnersettings"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

func runnerSettingsOf(c storage.Checkout, settings config.Config) runnersettings.Place {
	return runnersettings.Place{Root: c.Root, Store: c.Store, Env: check.Checker{Settings: settings, Environ: os.Environ()}.Env()}
}

// RunnerSettingsChange is a file of Go, npm or cargo settings that has changed since a run began.
type RunnerSettingsChange = runnersettings.Change

// ChangedRunnerSettings compares the runner settings with a run's record of them. The error is
// fs.ErrNotExist if the record is missing.
func ChangedRunnerSettings(c storage.Checkout, settings config.Config, id step.RunnerSettings) ([]RunnerSettingsChange, error) {
	if id == "" {
		return nil, nil
	}
	return runnerSettingsOf(c, settings).Changes(id)
}

// recordRunnerSettings returns the id of the run's record of the runner settings. It makes that record
// if there is none, and repairs it if it can.
func recordRunnerSettings(j job) (step.RunnerSettings, error) {
	place := runnerSettingsOf(j.executor.settingsAt, j.Settings)
	now, err := place.Record()
	if err != nil {
		return "", fmt.Errorf("record the runner settings: %w", err)
	}
	if err := place.CheckRecord(j.RunnerSettings); !errors.Is(err, fs.ErrNotExist) {
		return j.RunnerSettings, err
	}
	return now, nil
}

// checkRunnerSettings returns an error, for people and agents to read, unless the runner settings are
// as they were when the run began.
func (j job) checkRunnerSettings() error {
	changes, err := ChangedRunnerSettings(j.executor.settingsAt, j.Settings, j.RunnerSettings)
	if err != nil || len(changes) == 0 {
		return err
	}
	var names []string
	for _, c := range changes {
		names = append(names, c.String())
	}
	since, cure := "the run began", "start over with --reset --amend"
	if j.executor.worker != step.Local {
		since, cure = "this worker started", "restart the worker and start over with --reset"
	}
	return fmt.Errorf("%s changed after %s, so no command's result can be trusted. Put it back; "+
		"or, if the user made the change, they can %s", strings.Join(names, " and "), since, cure)
}
