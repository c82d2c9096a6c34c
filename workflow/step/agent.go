package step

// AgentInput is what goes into a prompt besides the task.
type AgentInput struct {
	Background string `json:"background,omitempty"`
	// LastAttempt is the number of the last attempt that the budget allows.
	LastAttempt int      `json:"last_attempt"`
	Feedback    Feedback `json:"feedback,omitzero"`
	// RejectionNote is why a person rejected the task after it had passed its checks.
	RejectionNote string `json:"objection,omitempty"`
	// Diagnosis is the reasoner's, of the attempt before.
	Diagnosis *Diagnosis `json:"diagnosis,omitempty"`
	// Continues says that an earlier call of this attempt was cut off, and
	// Session is where it can go on, if anywhere.
	Continues bool    `json:"continues,omitempty"`
	Session   Session `json:"session,omitzero"`
}

// Feedback is what was wrong when the task was last checked.
type Feedback struct {
	// Attempt is zero when that was before any attempt.
	Attempt    int      `json:"attempt,omitempty"`
	Red        []Check  `json:"red,omitempty"`
	Violations []string `json:"violations,omitempty"`
	// Conflicts are files whose merge has yet to be resolved.
	Conflicts []string `json:"conflicts,omitempty"`
	// Coverage and Guards are set when the criteria held and one of them did not.
	Coverage     *Covered  `json:"coverage,omitempty"`
	GateFailures []Finding `json:"guards,omitempty"`
	// TimedOut says that the last agent ran out of time.
	TimedOut bool `json:"timed_out,omitempty"`
}
