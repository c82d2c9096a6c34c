// Package config holds the settings of a run and reads them from TOML.
package config

import "github.com/tenaz/tenaz/workflow/plan"

// Config is every setting, with defaults filled in. It is stored with a run's
// history as JSON.
type Config struct {
	Roles        Roles                          `json:"roles"                toml:"roles"`
	EffortMap    map[Provider]map[string]string `json:"effort_map,omitempty" toml:"effort_map"`
	Providers    map[Provider]Program           `json:"providers,omitempty"  toml:"providers"`
	Defaults     Defaults                       `json:"defaults"             toml:"defaults"`
	Timeouts     Timeouts                       `json:"timeouts"             toml:"timeouts"`
	Verification Verification                   `json:"verification"         toml:"verification"`
	Coverage     Coverage                       `json:"coverage"             toml:"coverage"`
	Guards       Guards                         `json:"guards"               toml:"guards"`
	Reason       Reason                         `json:"reason"               toml:"reason"`
	Lumen        Lumen                          `json:"lumen"                toml:"lumen"`
	MCP          MCP                            `json:"mcp"                  toml:"mcp"`
	Skills       Skills                         `json:"skills"               toml:"skills"`
	Pricing      map[string]Price               `json:"pricing,omitempty"    toml:"pricing"`
	Services     []Service                      `json:"services,omitempty"   toml:"services"`
	Notify       Notify                         `json:"notify"               toml:"notify"`
	Workspace    Workspace                      `json:"workspace"            toml:"workspace"`
	Sandbox      Sandbox                        `json:"sandbox" toml:"sandbox"`
}

// Program is how a provider is started.
type Program struct {
	CLI       string   `json:"cli,omitempty"        toml:"cli"`
	ExtraArgs []string `json:"extra_args,omitempty" toml:"extra_args"`
}

// OnFailure says what becomes of a failed task's edits.
type OnFailure string

// The choices for OnFailure.
const (
	Keep   OnFailure = "keep"
	Shelve OnFailure = "shelve"
)

// Defaults are the limits and options of a run. A cap of zero means no cap.
type Defaults struct {
	MaxAttempts         int       `json:"max_attempts"         toml:"max_attempts"`
	MaxTotalIterations  int       `json:"max_total_iterations" toml:"max_total_iterations"`
	ParallelCriteria    bool      `json:"parallel_criteria"    toml:"parallel_criteria"`
	AnalyzerParallelism int       `json:"analyzer_parallelism" toml:"analyzer_parallelism"`
	Jobs                int       `json:"jobs"                 toml:"jobs"`
	MaxCostUSD          float64   `json:"max_cost_usd"         toml:"max_cost_usd"`
	OnFailure           OnFailure `json:"on_failure"           toml:"on_failure"`
	InPlace             bool      `json:"in_place,omitempty" toml:"in_place"`
	// Escalate gives a stalled task the model of the next higher effort.
	Escalate bool `json:"escalate,omitempty" toml:"escalate"`
}

// Timeouts limit how long each kind of command may run.
type Timeouts struct {
	CriterionSeconds  int `json:"criterion_seconds"  toml:"criterion_seconds"`
	AgentSeconds      int `json:"agent_seconds"      toml:"agent_seconds"`
	CompletionSeconds int `json:"completion_seconds" toml:"completion_seconds"`
	// AgentSilenceSeconds, unless zero, ends a call that has printed nothing for that long while it waits for the model.
	AgentSilenceSeconds int `json:"agent_silence_seconds,omitempty" toml:"agent_silence_seconds"`
	// SilentWorkerSeconds, unless zero, shortens the wait for a silent worker that has a model call.
	SilentWorkerSeconds int `json:"silent_worker_seconds,omitempty" toml:"silent_worker_seconds"`
}

// Policy says which commands a shell hint may run.
type Policy string

// The choices for Policy.
const (
	AnyShell    Policy = "shell"
	RunnersOnly Policy = "runners-only"
)

// Verification configures how criteria are checked.
type Verification struct {
	ProtectedPaths    plan.Globs `json:"protected_paths,omitempty"    toml:"protected_paths"`
	CompletionCommand string     `json:"completion_command,omitempty" toml:"completion_command"`
	EnvPassthrough    []string   `json:"env_passthrough,omitempty"    toml:"env_passthrough"`
	HTTPReadLimit     int64      `json:"http_read_limit"              toml:"http_read_limit"`
	PrimeContext      bool       `json:"prime_context"                toml:"prime_context"`
	Policy            Policy     `json:"policy"                       toml:"policy"`
	Recheck           bool       `json:"recheck"                      toml:"recheck"`
}

// Coverage configures the check that tests run the lines which a task changed.
type Coverage struct {
	Enabled   bool       `json:"enabled"           toml:"enabled"`
	Threshold float64    `json:"threshold"         toml:"threshold"`
	Exclude   plan.Globs `json:"exclude,omitempty" toml:"exclude"`
	Require   bool       `json:"require"           toml:"require"`
	Command   string     `json:"command,omitempty" toml:"command"`
	Report    string     `json:"report,omitempty"  toml:"report"`
}

// Guard names a check for work that passes its tests without being right.
type Guard string

// The names of the guards, as the config file and reports spell them.
const (
	TestLost       Guard = "test_lost"
	CanarySurvived Guard = "canary_survived"
	NeverRed       Guard = "never_red"
	TestWeakened   Guard = "test_weakened"
	TestAwareCode  Guard = "test_aware_code"
)

// Guards configures the guards.
type Guards struct {
	Enabled bool    `json:"enabled"        toml:"enabled"`
	Strict  bool    `json:"strict"         toml:"strict"`
	Skip    []Guard `json:"skip,omitempty" toml:"skip"`
}

// Reason configures how Tenaz detects a task that keeps failing the same way, diagnoses it and records
// lessons.
type Reason struct {
	Enabled                bool `json:"enabled"                    toml:"enabled"`
	StallAttempts          int  `json:"stall_attempts"             toml:"stall_attempts"`
	MaxDiagnosesPerTask    int  `json:"max_diagnoses_per_task"     toml:"max_diagnoses_per_task"`
	MaxReasonerCallsPerRun int  `json:"max_reasoner_calls_per_run" toml:"max_reasoner_calls_per_run"`
	GuidanceMaxBytes       int  `json:"guidance_max_bytes"         toml:"guidance_max_bytes"`
	ExtractLessons         bool `json:"extract_lessons"            toml:"extract_lessons"`
	MaxLessonsInjected     int  `json:"max_lessons_injected"       toml:"max_lessons_injected"`
	MaxLessons             int  `json:"max_lessons"                toml:"max_lessons"`
}

// Lumen configures the index of code structure, which checks symbol, references and callers hints.
type Lumen struct {
	Enabled      bool     `json:"enabled"             toml:"enabled"`
	Languages    []string `json:"languages,omitempty" toml:"languages"`
	MaxFileBytes int64    `json:"max_file_bytes"      toml:"max_file_bytes"`
}

// MCP configures Tenaz's Model Context Protocol server, which gives agents read-only tools.
type MCP struct {
	InjectServer       bool                 `json:"inject_server"        toml:"inject_server"`
	StrictClaudeConfig bool                 `json:"strict_claude_config" toml:"strict_claude_config"`
	Adapters           map[Provider]Adapter `json:"adapters,omitempty" toml:"adapters"`
}

// Adapter overrides how one provider is given the MCP server.
type Adapter struct {
	// Enabled defaults to true.
	Enabled *bool `json:"enabled,omitempty" toml:"enabled"`
	// Args replace the arguments that Tenaz would pass. In them, {config} stands for the path of a
	// JSON file that describes the server.
	Args []string `json:"args,omitempty" toml:"args"`
}

// Injects reports whether the provider's agents are given the MCP server.
func (m MCP) Injects(p Provider) bool {
	return m.InjectServer && (m.Adapters[p].Enabled == nil || *m.Adapters[p].Enabled)
}

// Skills says where else to look for skills.
type Skills struct {
	SearchPaths []string `json:"search_paths,omitempty" toml:"search_paths"`
}

// Price is in USD per million tokens. The entry named "copilot" instead holds USD per premium request.
// Multipliers is accepted so that older files load. It is not used, since copilot's count of requests already
// includes each model's multiplier.
type Price struct {
	Input       float64            `json:"input,omitempty"        toml:"input"`
	Output      float64            `json:"output,omitempty"       toml:"output"`
	CacheRead   float64            `json:"cache_read,omitempty"   toml:"cache_read"`
	CacheWrite  float64            `json:"cache_write,omitempty"  toml:"cache_write"`
	RequestRate float64            `json:"request_rate,omitempty" toml:"request_rate"`
	Multipliers map[string]float64 `json:"multipliers,omitempty"  toml:"multipliers"`
}

// Service is a server that Tenaz starts from the code under test. It runs while Tenaz checks any hint that
// mentions the host and port of its Ready URL.
type Service struct {
	Name    string `json:"name"    toml:"name"`
	Command string `json:"command" toml:"command"`
	Ready   string `json:"ready"   toml:"ready"`
}

// Notify names a command to run when a run ends, pauses or starts a long wait.
type Notify struct {
	Command string `json:"command,omitempty" toml:"command"`
}

// Workspace prepares the folders in which isolated tasks run.
type Workspace struct {
	Setup       string   `json:"setup,omitempty"        toml:"setup"`
	SetupInputs []string `json:"setup_inputs,omitempty" toml:"setup_inputs"`
	Copy        []string `json:"copy,omitempty"         toml:"copy"`
}

// Sandbox confines agents, checks, set-up and services, where the system allows it. A path is
// absolute, starts with "~/", or is relative to the checkout.
type Sandbox struct {
	Enabled bool `json:"enabled" toml:"enabled"`
	// Write lists more paths that commands may write to. Hide lists paths that they may not read.
	Write []string `json:"write,omitempty" toml:"write"`
	Hide  []string `json:"hide,omitempty" toml:"hide"`
}
