package workflow

import (
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// FormatVersion is the version of the events that this Tenaz writes.
const FormatVersion = 2

// Event is one fact in a run's history. Exactly one of its pointers is set.
type Event struct {
	Version int       `json:"v"`
	At      time.Time `json:"at"`

	Started       *Started       `json:"started,omitempty"`
	Resumed       *Resumed       `json:"resumed,omitempty"`
	Amended       *Amended       `json:"amended,omitempty"`
	Amending      *Amending      `json:"amending,omitempty"`
	Steered       *Steered       `json:"steered,omitempty"`
	Reopened      *Reopened      `json:"reopened,omitempty"`
	Scheduled     *step.Header   `json:"scheduled,omitempty"`
	Claimed       *Claimed       `json:"claimed,omitempty"`
	Released      *Released      `json:"released,omitempty"`
	Silent        *Silent        `json:"silent,omitempty"`
	Cancelled     *Cancelled     `json:"cancelled,omitempty"`
	Finished      *step.Result   `json:"finished,omitempty"`
	Waiting       *Waiting       `json:"waiting,omitempty"`
	Unavailable   *Unavailable   `json:"unavailable,omitempty"`
	Judged        *Judged        `json:"judged,omitempty"`
	Stalled       *Stalled       `json:"stalled,omitempty"`
	Settled       *Settled       `json:"settled,omitempty"`
	FindingRaised *FindingRaised `json:"doubted,omitempty"`
	Proposed      *Proposed      `json:"proposed,omitempty"`
	Exported      *Exported      `json:"exported,omitempty"`
	SignedOff     *SignedOff     `json:"signed_off,omitempty"`
	Rejected      *Rejected      `json:"rejected,omitempty"`
	Stopping      *Stopping      `json:"stopping,omitempty"`
	Ended         *Ended         `json:"ended,omitempty"`
}

// TaskID returns the task that the event names, or "" if it names none.
func (e Event) TaskID() plan.TaskID {
	switch {
	case e.Reopened != nil:
		return e.Reopened.Task
	case e.Steered != nil:
		return e.Steered.Task
	case e.Scheduled != nil:
		return e.Scheduled.TaskID
	case e.Waiting != nil:
		return e.Waiting.Task
	case e.Unavailable != nil:
		return e.Unavailable.Task
	case e.Judged != nil:
		return e.Judged.Task
	case e.Stalled != nil:
		return e.Stalled.Task
	case e.Settled != nil:
		return e.Settled.Task
	case e.FindingRaised != nil:
		return e.FindingRaised.Task
	case e.SignedOff != nil:
		return e.SignedOff.Task
	case e.Rejected != nil:
		return e.Rejected.Task
	}
	return ""
}

// RunID is random, and made of letters and digits.
type RunID string

// PRD identifies the file that a run came from.
type PRD struct {
	// Path is relative to the repository root.
	Path string `json:"path"`
	Hash string `json:"hash"`
}

// Started opens a history.
type Started struct {
	Run      RunID         `json:"run"`
	PRD      PRD           `json:"prd"`
	Plan     plan.Plan     `json:"plan"`
	Settings config.Config `json:"settings"`
	// SettingsFile is where the settings came from, unless they are the defaults.
	SettingsFile string    `json:"settings_file,omitempty"`
	Options      Options   `json:"options,omitzero"`
	Inherited    CarryOver `json:"inherited,omitzero"`
	Replaces     RunID     `json:"replaces,omitempty"`
}

// Resumed opens every later invocation of `tenaz run`.
type Resumed struct {
	PRD          PRD           `json:"prd"`
	Settings     config.Config `json:"settings"`
	SettingsFile string        `json:"settings_file,omitempty"`
	Options      Options       `json:"options,omitzero"`
}

// Amended replaces the plan. Tasks keep their results, unless a Reopened event just before it names
// them.
type Amended struct {
	Plan plan.Plan `json:"plan"`
}

// Reopened sends a task back to its pre-flight with a fresh budget of attempts.
type Reopened struct {
	Task plan.TaskID `json:"task"`
	// SameBudget keeps the attempts that the task has used. It is set when --only puts the task aside.
	SameBudget bool `json:"same_budget,omitempty"`
}

// Claimed gives a step to a worker.
type Claimed struct {
	Step   step.ID     `json:"step"`
	Worker step.Worker `json:"worker"`
}

// Released takes a step from its worker, so that another may claim it.
type Released struct {
	Step step.ID `json:"step"`
	// Failure is set if the worker gave the step back. Otherwise it was silent for too long.
	Failure *Failure `json:"failure,omitempty"`
}

// Silent says that the worker making a model call has stopped sending heartbeats. The run waits for it until the
// time Until. A zero Until says that the worker has been heard again.
type Silent struct {
	Step   step.ID     `json:"step"`
	Worker step.Worker `json:"worker"`
	Until  time.Time   `json:"until,omitzero"`
}

// Cancelled closes a step without a result.
type Cancelled struct {
	Step step.ID `json:"step"`
}

// Waiting holds a task's next call back after a provider's fault. A later
// Waiting replaces it.
type Waiting struct {
	Task  plan.TaskID `json:"task"`
	Until time.Time   `json:"until"`
	Fault step.Fault  `json:"fault"`
}

// Judged ends an attempt. It passed if there is no Reason.
type Judged struct {
	Task        plan.TaskID `json:"task"`
	Attempt     int         `json:"attempt"`
	Reason      plan.Reason `json:"reason,omitempty"`
	Fingerprint string      `json:"fingerprint,omitempty"`
}

// Stalled says that the last Repeats attempts failed in the same way.
type Stalled struct {
	Task        plan.TaskID `json:"task"`
	Attempt     int         `json:"attempt"`
	Fingerprint string      `json:"fingerprint"`
	Repeats     int         `json:"repeats"`
}

// Settled ends a task's work. A re-check or a review may change its status later.
type Settled struct {
	Task   plan.TaskID `json:"task"`
	Status Status      `json:"status"`
	// Reason says why the task failed. By is the dependency that blocks it.
	Reason plan.Reason `json:"reason,omitempty"`
	By     plan.TaskID `json:"by,omitempty"`
	// Halted says that the reasoner's diagnosis ended the task before its attempts ran out.
	Halted bool `json:"halted,omitempty"`
}

// Proposed records that `tenaz heal` asked a model to correct a hint. Unless Tenaz refused the
// correction, a PRD that differs only by it resumes without --amend.
type Proposed struct {
	Heal    plan.Heal   `json:"heal"`
	Refused string      `json:"refused,omitempty"`
	Model   config.Role `json:"model"`
	Usage   step.Usage  `json:"usage"`
}

// Exported records that `tenaz export` ran every task's checks and the completion gate on the tree of its
// last commit, which lacks the user's uncommitted files, and that all were green.
type Exported struct {
	Tree step.Tree `json:"tree"`
}

// Stopping lets the attempts in progress finish, and starts no new one.
type Stopping struct {
	Ended
	// Now also cuts the open steps short.
	Now bool `json:"now,omitempty"`
}

// Ended closes an invocation of `tenaz run`.
type Ended struct {
	Outcome Outcome `json:"outcome"`
	// Fault is the provider's error, if that is the cause.
	Fault *step.Fault `json:"fault,omitempty"`
}
