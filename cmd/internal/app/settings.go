package app

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
)

// Where settings are read from, in this order.
const (
	ConfigFile = ".tenaz/config.toml"
	ZurdoFile  = ".zurdo/config.toml"
)

// Settings returns the checkout's settings, and the file that they came from,
// which is empty for the defaults.
func (p *Project) Settings() (settings config.Config, from string, err error) {
	settings = config.Default()
	for _, file := range []string{ConfigFile, ZurdoFile} {
		read, problems, err := p.readConfig(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return settings, file, err
		}
		for _, problem := range problems {
			p.Warn("%s", describe(file, problem))
		}
		settings, from = read, file
		break
	}
	return p.withExecutor(settings), from, nil
}

// readConfig reads a settings file. It returns warnings as problems, and mistakes as an error.
func (p *Project) readConfig(file string) (config.Config, []config.Problem, error) {
	content, err := storage.ReadAtMost(filepath.Join(p.Root, file), config.MaxBytes+1)
	if err != nil {
		return config.Config{}, nil, exit.Errorf(exit.Usage, "cannot read the settings: %w", err)
	}
	dialect := config.Tenaz
	if file == ZurdoFile {
		dialect = config.Zurdo
	}
	settings, problems := config.Parse(content, dialect)
	var mistakes ProblemsError
	for _, problem := range problems {
		if !problem.Warning {
			mistakes = append(mistakes, describe(file, problem))
		}
	}
	if mistakes != nil {
		return settings, nil, &exit.Error{Code: exit.Usage, Err: mistakes}
	}
	return settings, problems, nil
}

func describe(file string, p config.Problem) string {
	return fmt.Sprintf("%s:%d: %s", file, max(p.Line, 1), p.Message)
}

// withExecutor picks the first agent on PATH for settings that name none.
func (p *Project) withExecutor(settings config.Config) config.Config {
	if settings.Roles.Executor.Provider != "" {
		return settings
	}
	settings.Roles.Executor.Provider = config.Anthropic
	for _, provider := range config.Detectable() {
		if _, err := activities.FindProvider(p.Root, settings, provider); err == nil {
			settings.Roles.Executor.Provider = provider
			break
		}
	}
	return settings
}

// withStepModel lets the agent choose the model for a Voyage plan's steps if the effort map has none
// for them. Such a plan has no way to name an effort.
func withStepModel(p plan.Plan, settings config.Config) config.Config {
	provider := settings.Roles.Executor.Provider
	if _, err := settings.Model(plan.VoyageEffort); err == nil || p.Format != plan.VoyagePlan {
		return settings
	}
	models := map[string]string{plan.VoyageEffort: ""}
	maps.Copy(models, settings.EffortMap[provider])
	settings.EffortMap = maps.Clone(settings.EffortMap)
	settings.EffortMap[provider] = models
	return settings
}

// Library returns the checkout's lessons, and warns of each file that it skips.
func (p *Project) Library() []lesson.Lesson {
	library, skipped := p.Lessons()
	for _, err := range skipped {
		p.Warn("%v", err)
	}
	return library
}
