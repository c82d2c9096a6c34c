package step

import (
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
)

// DiagnoseInput is what a reasoner is shown of a stall, besides the task's diff.
type DiagnoseInput struct {
	Feedback Feedback `json:"feedback"`
	Repeats  int      `json:"repeats"`
	// Actions are the last agent's.
	Actions []Action `json:"actions,omitempty"`
	// Followed is an earlier diagnosis of the same failure, which did not mend it.
	Followed *Diagnosis `json:"followed,omitempty"`
}

// Verdict is what a reasoner advises. None passes anything.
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

// Reasoned is what came of a call to the reasoner. At most one of Diagnosis,
// Lesson and Discarded is set.
type Reasoned struct {
	Diagnosis *Diagnosis `json:"diagnosis,omitempty"`
	Lesson    *Learned   `json:"lesson,omitempty"`
	// Discarded says why the reply was of no use.
	Discarded string `json:"discarded,omitempty"`
	// Undone is a patch of what changed in the tree during the call, and was put back.
	Undone Stream `json:"undone,omitzero"`
}

// LearnInput is how a task stalled and then passed.
type LearnInput struct {
	// PRD is the path of the task's PRD.
	PRD     string   `json:"prd"`
	Stalled Feedback `json:"stalled"`
	// Guidance is the last that its agent was given, if any.
	Guidance string `json:"guidance,omitempty"`
	// Passed is the tree on which it passed.
	Passed Tree `json:"passed"`
}

// Learned is a lesson that is now in the library.
type Learned struct {
	Path string `json:"path"`
	Body string `json:"body"`
	// Duplicate says that the library had it already.
	Duplicate bool `json:"duplicate,omitempty"`
}

// AcceptedHeal is a heal that the user has made in the PRD.
type AcceptedHeal struct {
	plan.Heal
	// PRD is that file's path, and At when the run took the change up.
	PRD string    `json:"prd"`
	At  time.Time `json:"at"`
}

// Published is the result of writing a run's new lessons into the tree.
type Published struct {
	// Healed are the lessons of the accepted heals, by their task.
	Healed map[plan.TaskID][]Learned `json:"healed,omitempty"`
	// Evicted are the lessons that were removed to make room.
	Evicted []string `json:"evicted,omitempty"`
	// Failed says why they are still in the store, if they are.
	Failed string `json:"failed,omitempty"`
}
