package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Default returns the settings of a repository with no config file. The
// executor's provider is empty: the caller picks one that is installed.
func Default() Config {
	return Config{
		// Aliases do not go stale. Codex has none, so it uses its own default.
		EffortMap: map[Provider]map[string]string{
			Anthropic: {"low": "haiku", "medium": "sonnet", "high": "opus"},
			Codex:     {"low": "", "medium": "", "high": ""},
			Copilot:   {"low": "auto", "medium": "auto", "high": "auto"},
			Gemini:    {"low": "flash", "medium": "auto", "high": "pro"},
		},
		Defaults:     Defaults{MaxAttempts: 3, AnalyzerParallelism: 4, Jobs: 1, OnFailure: Keep},
		Timeouts:     Timeouts{CriterionSeconds: 300, AgentSeconds: 1800, CompletionSeconds: 900},
		Verification: Verification{HTTPReadLimit: 65536, PrimeContext: true, Policy: AnyShell, Recheck: true},
		Coverage:     Coverage{Enabled: true, Threshold: 80},
		Guards:       Guards{Enabled: true},
		Reason: Reason{
			StallAttempts: 2, MaxDiagnosesPerTask: 2, MaxReasonerCallsPerRun: 20, GuidanceMaxBytes: 4096,
			ExtractLessons: true, MaxLessonsInjected: 2, MaxLessons: 200,
		},
		Lumen: Lumen{Enabled: true, MaxFileBytes: 2 << 20},
	}
}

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
