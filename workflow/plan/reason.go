package plan

// Reason says why a check or an attempt is red.
type Reason string

// Why a hint is red.
const (
	NonZeroExit        Reason = "non_zero_exit"
	SpawnFailed        Reason = "spawn_failed"
	TimedOut           Reason = "timeout"
	EmptyTestRun       Reason = "empty_test_run"
	TooFewTests        Reason = "too_few_tests"
	RunnerSilent       Reason = "runner_silent"
	FailureReported    Reason = "failure_reported"
	HTTPStatusMismatch Reason = "http_status_mismatch"
	HTTPBodyMismatch   Reason = "http_body_mismatch"
	HTTPBodyTooLarge   Reason = "http_body_too_large"
	HTTPTransport      Reason = "http_transport"
	HintPathEscapes    Reason = "hint_path_escapes"
	PathMissing        Reason = "path_missing"
	PathPresent        Reason = "path_present"
	FileEmpty          Reason = "file_empty"
	FileUnreadable     Reason = "file_unreadable"
	InvalidRegex       Reason = "invalid_regex"
	PatternNotFound    Reason = "pattern_not_found"
	PatternFound       Reason = "pattern_found"
	GrepCountMismatch  Reason = "grep_count_mismatch"
	SymbolUnresolved   Reason = "symbol_unresolved"
	BindingUnresolved  Reason = "binding_unresolved"
	NotRun             Reason = "not_run"
)

// Why an attempt failed. A guard that fails one gives its own name.
const (
	CriteriaFailed         Reason = "criteria_failed"
	FrozenPathModified     Reason = "frozen_path_modified"
	CoverageBelowThreshold Reason = "coverage_below_threshold"
	MergeConflict          Reason = "merge_conflict"
	AgentBlocked           Reason = "agent_blocked"
	// Rejected is a task's reason, and no attempt's: a person sent it back.
	Rejected Reason = "rejected"
	// Regressed is a task's reason too: it passed, and was red when checked again.
	Regressed Reason = "regressed"
)
