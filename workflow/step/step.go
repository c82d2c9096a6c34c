// Package step describes the units of work in a run: what each is given and
// what it returns. Workers know this package and not the engine.
package step

import (
	"strings"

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

// Kind says what a step does.
type Kind string

// The kinds of step.
const (
	Reconcile Kind = "reconcile"
	Preflight Kind = "preflight"
	Agent     Kind = "agent"
	Verify    Kind = "verify"
	Coverage  Kind = "coverage"
	Guard     Kind = "guard"
	Diagnose  Kind = "diagnose"
	Learn     Kind = "learn"
	Apply     Kind = "apply"
	Publish   Kind = "publish"
	Restore   Kind = "restore"
	Merge     Kind = "merge"
	Land      Kind = "land"
	Recheck   Kind = "recheck"
	Complete  Kind = "complete"
)

// Paid reports whether the step calls a model, and so must never run twice.
func (k Kind) Paid() bool { return k == Agent || k == Diagnose || k == Learn }

// Worker names something that executes steps.
type Worker string

// Local is the worker inside the process that runs the engine. Its name
// outlives the process, so a resume gets its own calls back without waiting.
const Local Worker = "local"

// Placement says where a step may run.
type Placement string

// The placements.
const (
	// InPlace is the user's own tree.
	InPlace Placement = "in-place"
	// Isolated is a workspace, in which the step's input tree is laid out.
	Isolated Placement = "isolated"
)

// Header is the part of a step that the history records. The rest follows from
// the events before it.
type Header struct {
	ID     ID          `json:"id"`
	Kind   Kind        `json:"kind"`
	TaskID plan.TaskID `json:"task_id,omitempty"`
	// Attempt is the one that the step is part of, or that a reasoner looks back
	// on. It is zero for a check outside any attempt.
	Attempt   int       `json:"attempt,omitempty"`
	Placement Placement `json:"placement"`
	// Workspace is the number, from 1, of an isolated step's workspace. A task keeps to one.
	Workspace int `json:"workspace,omitempty"`
	// EmptyFirst has the workspace emptied first, of what a task that did not pass left in it.
	EmptyFirst bool `json:"fresh,omitempty"`
	// LastWorker is the worker that last worked in that workspace. On any other it starts empty.
	LastWorker Worker `json:"warm,omitempty"`
	// Labels are those that its worker must have.
	Labels []string `json:"labels,omitempty"`
	// Input is the tree that the step starts from.
	Input Tree `json:"input,omitempty"`
	// Model is whom a paid step calls, and Role what for.
	Model   config.Role `json:"model,omitzero"`
	Purpose Purpose     `json:"role,omitempty"`
}

// Step is all that a worker needs. Of the inputs at the end, only that of its
// kind is set.
type Step struct {
	Header
	Task     plan.Task     `json:"task,omitzero"`
	Settings config.Config `json:"settings"`
	Base     Base          `json:"base,omitzero"`
	// IgnoredFrozen are the plan's frozen files that git ignores.
	IgnoredFrozen  []string       `json:"pinned,omitempty"`
	RunnerSettings RunnerSettings `json:"held,omitempty"`
	// Collect has a paid step only report on a call that it made earlier. It has no input.
	Collect bool `json:"collect,omitempty"`
	// FindingEdits are edits to look for in the tree that the step leaves.
	FindingEdits []FindingEdit `json:"doubted,omitempty"`
	// Origin is set for a worker in another process.
	Origin *Origin `json:"origin,omitempty"`

	Reconcile *ReconcileInput `json:"reconcile,omitempty"`
	Preflight *PreflightInput `json:"preflight,omitempty"`
	Agent     *AgentInput     `json:"agent,omitempty"`
	Diagnose  *DiagnoseInput  `json:"diagnose,omitempty"`
	Learn     *LearnInput     `json:"learn,omitempty"`
	Publish   []AcceptedHeal  `json:"publish,omitempty"`
	Apply     *Edits          `json:"apply,omitempty"`
	Merge     *MergeInput     `json:"merge,omitempty"`
	Complete  *CompleteInput  `json:"complete,omitempty"`
}
