package config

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
