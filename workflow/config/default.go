package config

import "maps"

// Default returns the settings of a repository with no config file. The
// executor's provider is empty: the caller picks one that is installed.
func Default() Config {
	models := map[Provider]map[string]string{}
	for _, p := range Detectable() {
		models[p] = maps.Clone(p.Profile().Models)
	}
	return Config{
		EffortMap:    models,
		Defaults:     Defaults{MaxAttempts: 3, AnalyzerParallelism: 4, Jobs: 1, OnFailure: Keep},
		Timeouts:     Timeouts{CriterionSeconds: 300, AgentSeconds: 1800, CompletionSeconds: 900, AgentSilenceSeconds: 600},
		Verification: Verification{HTTPReadLimit: 65536, PrimeContext: true, Policy: AnyShell, Recheck: true},
		Coverage:     Coverage{Enabled: true, Threshold: 80},
		Guards:       Guards{Enabled: true},
		Reason: Reason{
			StallAttempts: 2, MaxDiagnosesPerTask: 2, MaxReasonerCallsPerRun: 20, GuidanceMaxBytes: 4096,
			ExtractLessons: true, MaxLessonsInjected: 2, MaxLessons: 200,
		},
		Sandbox: Sandbox{Enabled: true},
		Lumen:   Lumen{Enabled: true, MaxFileBytes: 2 << 20},
	}
}
