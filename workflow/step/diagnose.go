package step

import (
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
)

// DiagnoseInput is what a reasoner is shown of a stall, besides the task's diff.
type DiagnoseInput struct {
	Feedback Feedback `json:"feedback"`
	Repeats  int      `json:"repeats"`
	// Actions are what the agent did in its last attempt.
	Actions []Action `json:"actions,omitempty"`
	// Followed is an earlier diagnosis of the same failure, whose advice did not help.
	Followed *Diagnosis `json:"followed,omitempty"`
}

// Verdict is what a reasoner advises. No verdict can pass a task.
type Verdict string

// The verdicts.
const (
	RetryWithGuidance Verdict = "retry_with_guidance"
	SuggestHeal       Verdict = "suggest_heal"
	HaltTask          Verdict = "halt_task"
)

// Confidence is how sure a reasoner says that it is.
type Confidence string

// The degrees of confidence.
const (
	Low    Confidence = "low"
	Medium Confidence = "medium"
	High   Confidence = "high"
)

// Diagnosis is a reasoner's reply.
type Diagnosis struct {
	Verdict    Verdict    `json:"verdict"`
	Confidence Confidence `json:"confidence"`
	Hypothesis string     `json:"hypothesis"`
	Guidance   string     `json:"guidance"`
}

// Reasoned is the result of a call to the reasoner or the reviewer. At most one of Diagnosis, Lesson,
// Objections and Discarded is set.
type Reasoned struct {
	Diagnosis  *Diagnosis `json:"diagnosis,omitempty"`
	Lesson     *Learned   `json:"lesson,omitempty"`
	Objections []Finding  `json:"objections,omitempty"`
	// Discarded says why the reply was of no use.
	Discarded string `json:"discarded,omitempty"`
	// Undone is a patch of the edits that were made during the call and then reverted.
	Undone Stream `json:"undone,omitzero"`
}

// LearnInput describes a task that stalled and then passed, for the reasoner to draw a lesson from.
type LearnInput struct {
	// PRD is the path of the task's PRD.
	PRD     string   `json:"prd"`
	Stalled Feedback `json:"stalled"`
	// Guidance is the reasoner's last advice to the agent, if it gave any.
	Guidance string `json:"guidance,omitempty"`
	// Passed is the tree on which the task passed.
	Passed Tree `json:"passed"`
}

// Learned is a lesson that is now in the library.
type Learned struct {
	Path string `json:"path"`
	Body string `json:"body"`
	// Duplicate says that the library had it already.
	Duplicate bool `json:"duplicate,omitempty"`
}

// AcceptedHeal is a corrected hint that Tenaz proposed and the user then put in the PRD.
type AcceptedHeal struct {
	plan.Heal
	// PRD is the path of the PRD. At is when the run first saw the change.
	PRD string    `json:"prd"`
	At  time.Time `json:"at"`
}

// Published is the result of writing a run's new lessons into the tree.
type Published struct {
	// Healed are the lessons made from hint corrections that the user accepted, by task.
	Healed map[plan.TaskID][]Learned `json:"healed,omitempty"`
	// Evicted are the lessons that were removed to make room.
	Evicted []string `json:"evicted,omitempty"`
	// Failed says why the lessons could not be written. They then stay in the store.
	Failed string `json:"failed,omitempty"`
}
