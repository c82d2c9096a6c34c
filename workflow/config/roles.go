package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Roles says which provider does the tasks, reviews PRDs, diagnoses failures and reviews finished work.
// An unset role has an empty Provider.
type Roles struct {
	Executor Executor `json:"executor"          toml:"executor"`
	Analyzer Role     `json:"analyzer"          toml:"analyzer"`
	Reasoner Role     `json:"reasoner"          toml:"reasoner"`
	Reviewer Role     `json:"reviewer,omitzero" toml:"reviewer"`
}

// Executor is the provider that does the tasks. Config.EffortMap picks its model for each.
type Executor struct {
	Provider Provider `json:"provider,omitempty" toml:"provider"`
	// Fallback are the providers that carry on, in order, while those before them are unavailable.
	Fallback []Provider `json:"fallback,omitempty" toml:"fallback"`
}

// Providers returns the executor's provider, followed by its fallbacks.
func (e Executor) Providers() []Provider { return append([]Provider{e.Provider}, e.Fallback...) }

// Role is a provider and a model.
type Role struct {
	Provider Provider `json:"provider,omitempty" toml:"provider"`
	Model    string   `json:"model,omitempty"    toml:"model"`
}

// String names the provider, and the model if one is set.
func (r Role) String() string {
	if r.Model == "" {
		return string(r.Provider)
	}
	return string(r.Provider) + " " + r.Model
}

// Reasoner returns the role that diagnoses a task which keeps failing. It defaults to the analyzer.
func (c Config) Reasoner() Role {
	if c.Roles.Reasoner.Provider != "" {
		return c.Roles.Reasoner
	}
	return c.Roles.Analyzer
}

// Model returns the executor's model for an effort label. An empty model is the CLI's own default.
func (c Config) Model(effort string) (string, error) {
	if c.Roles.Executor.Provider == "" {
		return "", errors.New("no agent is chosen; set roles.executor.provider in the config")
	}
	return c.ModelOf(c.Roles.Executor.Provider, effort)
}

// ModelOf returns a provider's model for an effort label. A provider with no table of models takes any label.
func (c Config) ModelOf(provider Provider, effort string) (string, error) {
	models := c.EffortMap[provider]
	if model, ok := models[effort]; ok || len(models) == 0 {
		return model, nil
	}
	labels := slices.Sorted(maps.Keys(models))
	for _, label := range labels {
		if strings.EqualFold(label, effort) {
			return models[label], nil
		}
	}
	for i, label := range labels {
		labels[i] = join("", label)
	}
	return "", fmt.Errorf("unknown effort %q; use one of %s, or add it to [effort_map.%s] in the config",
		effort, strings.Join(labels, ", "), provider)
}

// usualEfforts are the effort labels that have an order, from the lowest.
var usualEfforts = []string{"low", "medium", "high"}

// RaiseEffort returns the label that is the given number of steps above effort, or the highest one if there are
// fewer. It counts only labels for which the provider has a model. A label other than low, medium or high has no
// order, and is returned as it is.
func (c Config) RaiseEffort(provider Provider, effort string, steps int) string {
	i := slices.Index(usualEfforts, strings.ToLower(effort))
	if i < 0 {
		return effort
	}
	for _, higher := range usualEfforts[i+1:] {
		if _, err := c.ModelOf(provider, higher); err == nil && steps > 0 {
			effort, steps = higher, steps-1
		}
	}
	return effort
}

// Executors returns each model that may work on a task with this effort label. That includes the models of the
// fallback providers, and those of higher efforts if defaults.escalate is set.
func (c Config) Executors(effort string) (models []Role, err error) {
	levels := 1
	if c.Defaults.Escalate {
		levels = len(usualEfforts)
	}
	_, err = c.Model(effort)
	for _, provider := range c.Roles.Executor.Providers() {
		for steps := range levels {
			model, modelErr := c.ModelOf(provider, c.RaiseEffort(provider, effort, steps))
			models, err = append(models, Role{provider, model}), cmp.Or(err, modelErr)
		}
	}
	return models, err
}
