package plan

// Reason says why a check, an attempt or a task failed.
type Reason string

// The reasons for which a hint fails.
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

// The reasons for which an attempt or a task fails. When a guard fails an attempt, the reason is the
// guard's name.
const (
	CriteriaFailed         Reason = "criteria_failed"
	FrozenPathModified     Reason = "frozen_path_modified"
	CoverageBelowThreshold Reason = "coverage_below_threshold"
	MergeConflict          Reason = "merge_conflict"
	AgentBlocked           Reason = "agent_blocked"
	// Rejected means that a person sent the task back in review.
	Rejected Reason = "rejected"
	// Skipped means that a person set the task aside.
	Skipped Reason = "skipped"
	// Regressed means that the task passed, and failed when it was checked again.
	Regressed Reason = "regressed"
)
