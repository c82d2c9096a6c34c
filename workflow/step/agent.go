package step

import "github.com/tenaz/tenaz/workflow/plan"

// AgentInput is what goes into a prompt besides the task.
type AgentInput struct {
	Background string `json:"background,omitempty"`
	// LastAttempt is the number of the last attempt that the budget allows.
	LastAttempt int      `json:"last_attempt"`
	Feedback    Feedback `json:"feedback,omitzero"`
	// RejectionNote is why a person rejected the task after it had passed its checks.
	RejectionNote string `json:"objection,omitempty"`
	// Notes are what people have told the agent since the task last passed, oldest first.
	Notes []string `json:"notes,omitempty"`
	// Objections are what the reviewer found wrong with work that has passed its checks.
	Objections []Finding `json:"objections,omitempty"`
	// LastWords is the end of the agent's reply in the task's previous call.
	LastWords    string       `json:"last_words,omitempty"`
	Dependencies []Dependency `json:"dependencies,omitempty"`
	// Diagnosis is what the reasoner said about the previous attempt.
	Diagnosis *Diagnosis `json:"diagnosis,omitempty"`
	// Continues says that an earlier call of this attempt was cut off. Session, if set, is the
	// conversation to resume.
	Continues bool    `json:"continues,omitempty"`
	Session   Session `json:"session,omitzero"`
}

// Work sums up what a task's agents did.
type Work struct {
	// Changed are the first few files that the agents changed. LastWords is the end of their last reply.
	Changed   []string `json:"changed,omitempty"`
	LastWords string   `json:"last_words,omitempty"`
}

// Dependency is a passed task that another one builds on.
type Dependency struct {
	ID    plan.TaskID `json:"id"`
	Title string      `json:"title"`
	Work
}

// Feedback is what was wrong when the task was last checked.
type Feedback struct {
	// Attempt is the attempt that was checked, or zero for a pre-flight.
	Attempt    int      `json:"attempt,omitempty"`
	Red        []Check  `json:"red,omitempty"`
	Violations []string `json:"violations,omitempty"`
	// Conflicts are files whose merge has yet to be resolved.
	Conflicts []string `json:"conflicts,omitempty"`
	// Coverage and GateFailures are set when the criteria passed and a gate failed.
	Coverage     *Covered  `json:"coverage,omitempty"`
	GateFailures []Finding `json:"guards,omitempty"`
	// Discarded are ignored paths that the agent wrote to, and that the checks did not see.
	Discarded []string `json:"discarded,omitempty"`
	// TimedOut says that the last agent ran out of time.
	TimedOut bool `json:"timed_out,omitempty"`
}
