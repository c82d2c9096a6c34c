package step

import "time"

// Purpose is what a model is called for.
type Purpose string

// The purposes. Only Executing may edit files, and of the others only Planning may read them.
const (
	Executing  Purpose = "executor"
	Diagnosing Purpose = "diagnosis"
	PostMortem Purpose = "post_mortem"
	Learning   Purpose = "lesson"
	Analyzing  Purpose = "analyze"
	Healing    Purpose = "heal"
	Reviewing  Purpose = "review"
	Planning   Purpose = "plan"
)

// Usage is what model calls consumed. Nil means unknown, which is not zero.
type Usage struct {
	// TokensIn includes cached tokens.
	TokensIn        *int64   `json:"tokens_in"`
	TokensOut       *int64   `json:"tokens_out"`
	CacheWrite      *int64   `json:"tokens_cache_write"`
	CacheRead       *int64   `json:"tokens_cache_read"`
	PremiumRequests *float64 `json:"premium_requests"`
	CostUSD         *float64 `json:"cost_usd_est"`
}

// Plus adds up what is known of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		TokensIn:        sum(u.TokensIn, v.TokensIn),
		TokensOut:       sum(u.TokensOut, v.TokensOut),
		CacheWrite:      sum(u.CacheWrite, v.CacheWrite),
		CacheRead:       sum(u.CacheRead, v.CacheRead),
		PremiumRequests: sum(u.PremiumRequests, v.PremiumRequests),
		CostUSD:         sum(u.CostUSD, v.CostUSD),
	}
}

func sum[N int64 | float64](a, b *N) *N {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return new(*a + *b)
}

// Session is a conversation that a provider can continue.
type Session struct {
	ID string `json:"id"`
	// Counted is the usage already recorded for this session. Most CLIs report running totals when a
	// session is resumed, so Counted is subtracted from those.
	Counted Usage `json:"counted"`
}

// FaultKind sorts a provider's errors by what to do about them.
type FaultKind string

// The kinds of fault.
const (
	// Transient is overload, a short rate limit or a network error.
	Transient  FaultKind = "transient"
	UsageLimit FaultKind = "usage_limit"
	Login      FaultKind = "login"
	Billing    FaultKind = "billing"
	// ModelRefused means that the provider does not offer the model.
	ModelRefused FaultKind = "model_refused"
	// SessionLost means that the session to continue is gone.
	SessionLost FaultKind = "session_lost"
	// CannotStart means that the CLI is missing or rejected its arguments.
	CannotStart FaultKind = "cannot_start"
	// PromptBlocked means that the CLI ended without asking the model, as when a hook refuses the prompt.
	PromptBlocked FaultKind = "prompt_blocked"
	// OtherBranch means that the user switched branches before a task's work had landed. It is not the provider's
	// fault.
	OtherBranch FaultKind = "other_branch"
	// WorkerLost means that a task's call keeps being cut off on its worker. It is not the provider's fault.
	WorkerLost FaultKind = "worker_lost"
)

// Fault is a failure of the provider rather than of the agent's work. It costs
// no attempt.
type Fault struct {
	Kind    FaultKind `json:"kind"`
	Message string    `json:"message"`
	// ResetsAt is when a usage limit lifts, if the provider said.
	ResetsAt time.Time `json:"resets_at,omitzero"`
}

// Action is one thing that an agent did.
type Action struct {
	// Tool is the provider's name for the tool, or empty when the agent spoke.
	Tool string `json:"tool,omitempty"`
	// Detail is one short line: the path, the command or the words.
	Detail string `json:"detail"`
	// Notice is set if Detail is Tenaz's own remark about the agent. It is shown, and never stored.
	Notice Notice `json:"notice,omitempty"`
}

// Notice is a kind of remark about a call that is under way.
type Notice string

// The notices.
const (
	Quiet     Notice = "quiet"
	KeyBilled Notice = "key_billed"
)

// Called is the result of one model call.
type Called struct {
	ExitCode int  `json:"exit_code"`
	TimedOut bool `json:"timed_out,omitempty"`
	// Session is the provider's id for the conversation, if it gave one.
	Session string `json:"session,omitempty"`
	Usage   Usage  `json:"usage"`
	Fault   *Fault `json:"fault,omitempty"`
	// Summary is the start of the agent's final reply. It has no effect on whether the task passes.
	Summary string `json:"summary,omitempty"`
	// Ending is the end of that reply, for the next prompt and for people. It has no effect on whether the task
	// passes.
	Ending string `json:"ending,omitempty"`
	// Blocked is the reason that the agent gave for giving up.
	Blocked string `json:"blocked,omitempty"`
	// Actions are the last things that the agent did. Outside are the paths outside the tree that the agent named.
	Actions []Action `json:"actions,omitempty"`
	Outside []string `json:"outside,omitempty"`
	// WriteRefused says that the agent's output shows a write that the sandbox refused.
	WriteRefused bool `json:"write_refused,omitempty"`
	// Lessons are the paths of the lessons that were in the prompt.
	Lessons []string `json:"lessons,omitempty"`
	Prompt  Stream   `json:"prompt,omitzero"`
	Stdout  Stream   `json:"stdout,omitzero"`
	Stderr  Stream   `json:"stderr,omitzero"`
}
