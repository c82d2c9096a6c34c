// Package report derives from a run's history all that people and scripts
// read: its standing, prd.json, the report and the log of progress.
package report

import (
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Run is a history, folded for reading. The zero Run has seen no event.
type Run struct {
	ID       workflow.RunID
	PRD      workflow.PRD
	Plan     plan.Plan
	Settings config.Config
	// SettingsFile is empty for the defaults.
	SettingsFile string
	Options      workflow.Options

	StartedAt, UpdatedAt time.Time
	// WorkedUntil is when the last of a task's steps ended.
	WorkedUntil time.Time
	// Ended is nil while the run is live, and after a crash.
	Ended *workflow.Ended
	// Worked is the time spent in all invocations.
	Worked time.Duration

	// Tasks are in the order in which they run.
	Tasks []*Task
	// dropped are tasks that an amendment removed. What they spent still counts.
	dropped   []*Task
	SideCalls []SideCall
	// healed are the lessons of accepted heals.
	healed []extractedRow
	// written are the paths of the new lessons that have reached the tree.
	written []string
	// Evicted are the lessons that made room for new ones.
	Evicted []string
	// Heals have been proposed for tasks that have not started over since.
	Heals []plan.Heal
	// Completed is the latest verdict on a tree for which every task had passed.
	Completed *step.Completed
	// GateFailed says that the last such verdict was red, even if a retry or an
	// amendment has set it aside.
	GateFailed bool
	// Span is from the tree that the run found to the last that a task left.
	Span Span
	// Verified is the last tree on which a task passed, or the passed tasks were checked again.
	Verified step.Tree

	// state is the engine's fold of the same events, and gives each task its Standing.
	state workflow.State
	// activeAt is when the engine last did something, which a review is not.
	activeAt time.Time
	// byID also holds the dropped, for a call that ends after its task has gone.
	byID  map[plan.TaskID]*Task
	steps map[step.ID]step.Header

	stepRuns, openStepRuns []StepRun
}

// Span is a change between two trees.
type Span struct {
	From, To step.Tree
}

// Task is one task's part of a run.
type Task struct {
	plan.Task
	workflow.TaskView
	// halted is the diagnosis that ended it with attempts to spare.
	halted   *step.Diagnosis
	passedAt time.Time
	// Free says that it passed without an attempt under its latest budget.
	Free   bool
	Worked time.Duration

	// Preflight is what held before any agent worked on it.
	Preflight []step.Check
	// Latest is the last time that it was checked.
	Latest Checks
	// Attempts ends with the open one, if there is one.
	Attempts []*Attempt
	stalls   []workflow.Stalled
	Waiting  *workflow.Waiting
	// Span is its own change, and Shelved says that this has left the tree.
	Span    Span
	Shelved bool
	// Shelves are all the changes that ever left it.
	Shelves []Shelf

	// Unlanded says that its change is only in a workspace so far.
	Unlanded bool

	// rejectedSpans are its changes from before each rejection.
	rejectedSpans []Span
	spentBefore   int
	// merged says that its next verify is of merged work, which keeps its gates' results.
	merged bool
	// calling is its agent's call while a worker has it, with a usage as yet unknown.
	calling *Call
}

// Attempt is one go at a task: an agent's work, and the checks on it.
type Attempt struct {
	Number             int
	StartedAt, EndedAt time.Time
	// Calls has more than one when a call was cut off or the provider failed.
	Calls   []Call
	Checked Checks
	tree    step.Tree
	Worker  step.Worker
	// Span is the task's change as the attempt left it, and as its coverage was
	// measured: a later merge may move the lines.
	Span Span
	// Verdict is nil until the attempt has ended.
	Verdict *workflow.Judged
}

// Checks are the results of the gates that some work went through. A gate that
// it did not reach is nil.
type Checks struct {
	step.Checked
	Coverage *step.Covered
	guards   *step.GateResult
}

// Call is one call to a model.
type Call struct {
	step.Called
	Model config.Role
}

// Task returns the task with the id, or nil.
func (r *Run) Task(id plan.TaskID) *Task { return r.byID[id] }

// Step returns the header of a step that was scheduled.
func (r *Run) Step(id step.ID) step.Header { return r.steps[id] }

// Count returns how many tasks have the status.
func (r *Run) Count(status workflow.Status) int {
	n := 0
	for _, t := range r.Tasks {
		if t.Status == status {
			n++
		}
	}
	return n
}

// LastAttempt returns the number of the last attempt that t's budget allows.
func (r *Run) LastAttempt(t *Task) int {
	if t.MaxAttempts > 0 {
		return t.spentBefore + t.MaxAttempts
	}
	return t.spentBefore + r.Settings.Defaults.MaxAttempts
}

// Judged returns the attempts that have ended.
func (t *Task) Judged() []*Attempt {
	var judged []*Attempt
	for _, a := range t.Attempts {
		if a.Verdict != nil {
			judged = append(judged, a)
		}
	}
	return judged
}

// Last returns the attempt's latest call, which is the zero Call before any.
func (a *Attempt) Last() Call {
	if len(a.Calls) == 0 {
		return Call{}
	}
	return a.Calls[len(a.Calls)-1]
}

// Score counts the automated criteria that the checks show to hold, and all
// of them.
func (t *Task) Score(checks []step.Check) (passed, total int) {
	holds := map[int]bool{}
	for _, c := range checks {
		sofar, seen := holds[c.Criterion]
		holds[c.Criterion] = c.Passed && (sofar || !seen)
	}
	for i, c := range t.Criteria {
		if _, checked := holds[i]; !checked && slices.ContainsFunc(t.Unmet, func(l step.UnmetHint) bool { return l.Check.Criterion == i }) {
			continue // it is retired
		}
		for _, h := range c.Hints {
			if h.Kind != plan.Manual {
				total++
				break
			}
		}
		if holds[i] {
			passed++
		}
	}
	return passed, total
}

// Guarded returns what the guards said, which is nothing if they did not run.
func (c Checks) Guarded() step.GateResult {
	if c.guards == nil {
		return step.GateResult{}
	}
	return *c.guards
}

// Checks returns the latest verdict on each of the task's hints.
func (t *Task) Checks() []step.Check {
	checks := slices.Clone(t.Latest.Checks)
	for _, l := range t.Unmet {
		for i, c := range checks {
			if l.Kind == step.Regressed && c.Criterion == l.Check.Criterion && c.Hint == l.Check.Hint {
				checks[i] = l.Check
			}
		}
	}
	return checks
}

// Regressions counts the tasks that passed, and were red at the last re-check.
func (r *Run) Regressions() int {
	n := 0
	for _, t := range r.Tasks {
		if t.Regressed() {
			n++
		}
	}
	return n
}

// Unchecked returns the tasks that have passed, but were last checked on another tree.
func (r *Run) Unchecked(tree step.Tree) []plan.TaskID {
	var ids []plan.TaskID
	for _, t := range r.Tasks {
		if t.Status.Green() && t.CheckedOn != tree {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// HasGate reports whether the run has a completion command or a Verification list.
func (r *Run) HasGate() bool {
	return r.Settings.Verification.CompletionCommand != "" || len(r.Plan.Verification) > 0
}
