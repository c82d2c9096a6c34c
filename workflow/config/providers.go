package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Provider names an agent's CLI.
type Provider string

// The providers.
const (
	Anthropic Provider = "anthropic"
	Codex     Provider = "codex"
	Copilot   Provider = "copilot"
	Gemini    Provider = "gemini"
	Command   Provider = "command"
)

// Detectable lists the providers to look for on PATH, in order of preference.
func Detectable() []Provider { return []Provider{Anthropic, Codex, Copilot, Gemini} }

func providers() []Provider { return append(Detectable(), Command) }

// Program returns how p is started, with the usual name of its CLI filled in.
func (c Config) Program(p Provider) Program {
	program := c.Providers[p]
	if program.CLI == "" {
		program.CLI = map[Provider]string{Anthropic: "claude", Codex: "codex", Copilot: "copilot", Gemini: "gemini"}[p]
	}
	return program
}

// Reasoner returns the role that diagnoses stalls: the analyzer, if there is
// no reasoner.
func (c Config) Reasoner() Role {
	if c.Roles.Reasoner.Provider != "" {
		return c.Roles.Reasoner
	}
	return c.Roles.Analyzer
}

// Model returns the executor's model for an effort label. An empty model is
// the CLI's own default.
func (c Config) Model(effort string) (string, error) {
	provider := c.Roles.Executor.Provider
	if provider == "" {
		return "", errors.New("no agent is chosen; set roles.executor.provider in the config")
	}
	models := c.EffortMap[provider]
	if model, ok := models[effort]; ok || provider == Command && len(models) == 0 {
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
	return "", fmt.Errorf("unknown effort %q; use one of %s, or add it to [effort_map.%s] in the config", effort, strings.Join(labels, ", "), provider)
}

// String names the provider, and the model if one is set.
func (r Role) String() string {
	if r.Model == "" {
		return string(r.Provider)
	}
	return string(r.Provider) + " " + r.Model
}
