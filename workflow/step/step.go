// Package step describes the units of work in a run: what each is given and
// what it returns. Workers know this package and not the engine.
package step

import (
	"cmp"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

// ID is the run's random id, a hyphen, and a counter that is never reused.
type ID string

// Run returns the id of the step's run.
func (id ID) Run() string {
	run, _, _ := strings.Cut(string(id), "-")
	return run
}

// Worker names something that executes steps.
type Worker string

// Local is the worker inside the process that runs the engine. It has the same name in every process, so a resumed
// run takes over the steps that it had claimed without waiting for the claims to expire.
const Local Worker = "local"

// Place names the worker for a message, after the word "on": "this machine" or "worker NAME".
func (w Worker) Place() string {
	if w == Local {
		return "this machine"
	}
	return "worker " + string(w)
}

// Placement says where a step may run.
type Placement string

// The placements.
const (
	// InPlace steps read or write the user's checkout, so only the run's own process can take them.
	InPlace Placement = "in-place"
	// Isolated steps need only a workspace, so any worker can take them.
	Isolated Placement = "isolated"
)

// Header is the part of a step that the history records. The rest of Step is derived from earlier
// events.
type Header struct {
	ID     ID          `json:"id"`
	Kind   Kind        `json:"kind"`
	TaskID plan.TaskID `json:"task_id,omitempty"`
	// Attempt is the attempt that the step is part of, or that the reasoner is asked about. It is zero
	// for a check outside any attempt.
	Attempt   int       `json:"attempt,omitempty"`
	Placement Placement `json:"placement"`
	// Workspace is the number, from 1, of the workspace in which the step runs its commands, or zero
	// for the checkout. All steps of a task use the same one.
	Workspace int `json:"workspace,omitempty"`
	// EmptyFirst asks for the workspace to be emptied, because a task that did not pass used it last.
	EmptyFirst bool `json:"fresh,omitempty"`
	// LastWorker is the worker that last used this workspace. Any other worker starts it empty.
	LastWorker Worker `json:"warm,omitempty"`
	// Labels are the labels that a worker must have to take the step.
	Labels []string `json:"labels,omitempty"`
	// Input is the tree that the step starts from.
	Input Tree `json:"input,omitempty"`
	// Model and Purpose are set for a step that calls a model.
	Model   config.Role `json:"model,omitzero"`
	Purpose Purpose     `json:"role,omitempty"`
}

// Step is all that a worker needs. Of the inputs at the end, only the one for the step's kind is set.
type Step struct {
	Header
	Task     plan.Task     `json:"task,omitzero"`
	Settings config.Config `json:"settings"`
	Base     Base          `json:"base,omitzero"`
	// IgnoredFrozen are the plan's frozen files that git ignores.
	IgnoredFrozen  []string       `json:"pinned,omitempty"`
	RunnerSettings RunnerSettings `json:"held,omitempty"`
	// Collect tells the step to start no model call, and only to report what its earlier call spent.
	Collect bool `json:"collect,omitempty"`
	// FindingEdits are the edits that open findings are about. The step says which of them are gone.
	FindingEdits []FindingEdit `json:"doubted,omitempty"`
	// Start is the user's tree when the run began. The dependencies installed in the checkout are assumed to match
	// it.
	Start Tree `json:"start,omitempty"`
	// StartHead is the commit that was checked out then.
	StartHead Commit `json:"start_head,omitempty"`
	// OnHub says that the run's trees may be sent to other machines, so no ignored file may enter one.
	OnHub bool `json:"on_hub,omitempty"`
	// Branch is the branch that a land step may write to. Nil means any.
	Branch *Branch `json:"branch,omitempty"`
	// Origin is set for a worker in another process.
	Origin *Origin `json:"origin,omitempty"`

	Reconcile *ReconcileInput `json:"reconcile,omitempty"`
	Preflight *PreflightInput `json:"preflight,omitempty"`
	Agent     *AgentInput     `json:"agent,omitempty"`
	Review    *ReviewInput    `json:"review,omitempty"`
	Diagnose  *DiagnoseInput  `json:"diagnose,omitempty"`
	Learn     *LearnInput     `json:"learn,omitempty"`
	Publish   []AcceptedHeal  `json:"publish,omitempty"`
	Apply     *Edits          `json:"apply,omitempty"`
	Merge     *MergeInput     `json:"merge,omitempty"`
	Complete  *CompleteInput  `json:"complete,omitempty"`
}

// maxConsultation limits a model call that only has to answer a question.
const maxConsultation = 10 * time.Minute

// CallLimit returns how long the step's model call may take.
func (s Step) CallLimit() time.Duration {
	limit := cmp.Or(s.Task.AgentTimeout, time.Duration(s.Settings.Timeouts.AgentSeconds)*time.Second)
	if s.Kind == Agent {
		return limit
	}
	return min(limit, maxConsultation)
}
