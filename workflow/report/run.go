// Package report derives from a run's history everything that people and scripts read:
// prd.json, the reports, the progress log and its events, and the audit.
//
// The present state of a task comes from replaying the events in package workflow, as a workflow.TaskView. This
// package adds only the past: attempts, calls, timings and what each check printed.
package report

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Run is the state of a run, built from its events for display. The zero Run has seen no event.
type Run struct {
	ID       workflow.RunID
	PRD      workflow.PRD
	Plan     plan.Plan
	Settings config.Config
	// SettingsFile is the path of the config file, or empty if the run uses the default settings.
	SettingsFile string
	Options      workflow.Options

	StartedAt, UpdatedAt time.Time
	// WorkedUntil is when the latest step of any task ended.
	WorkedUntil time.Time
	// Ended is nil while the run is live, and after a crash.
	Ended *workflow.Ended
	// Worked is the time that the run has been running, summed over its start and every resume.
	Worked time.Duration

	// Tasks are in the order in which they run.
	Tasks []*Task
	// dropped are the tasks that were removed from the PRD during the run. What they spent still counts.
	dropped   []*Task
	SideCalls []SideCall
	// healed are the lessons recorded from hint corrections that the user accepted.
	healed []extractedRow
	// written are the paths of the new lessons that have reached the tree.
	written []string
	// Evicted are the lessons that were removed to make room for new ones.
	Evicted []string
	// Heals are the proposed corrections of hints, for tasks that have not been reopened since.
	Heals []plan.Heal
	// Completed is the latest result of the run's final checks, or nil if a task has been reopened or the PRD
	// changed since.
	Completed *step.Completed
	// GateFailed says that the run's final checks last failed, even if Completed has been cleared since.
	GateFailed bool
	// Installs are the commands that would bring the user's dependencies up to date, as of the last re-check.
	Installs []string
	// Span is the whole run's change, from the code at its start to the latest code that a task left.
	Span Span
	// Verified is the latest snapshot on which a task passed or the passed tasks were rechecked.
	Verified step.Tree
	// Exported is the tree that `tenaz export` last wrote and on which the present plan's checks passed, if any.
	Exported step.Tree
	// Unavailable holds the latest fault of each provider that is being passed over for a fallback.
	Unavailable []workflow.Unavailable
	// Landings are the changes with which tasks have passed, in the order in which they passed.
	Landings []Landing

	// state is the engine's state after the same events. It gives each task its TaskView.
	state workflow.State
	// activeAt is the time of the last event recorded while the run was running. Reviews and proposed hint
	// corrections do not count.
	activeAt time.Time
	// byID includes dropped tasks, since a call may end after its task has left the plan.
	byID  map[plan.TaskID]*Task
	steps map[step.ID]step.Header

	stepRuns, openStepRuns []StepRun
	crashes                []crash
}

// Span is a change between two trees.
type Span struct {
	From, To step.Tree
}

// Landing is a change with which a task passed. A task that was sent back and passed again has several.
type Landing struct {
	Span
	Task *Task
	// PassedOn is the tree on which the task then passed.
	PassedOn step.Tree
}

// Task is one task's part of a run.
type Task struct {
	plan.Task
	workflow.TaskView
	passedAt time.Time
	Worked   time.Duration

	// Preflight holds the checks from before any agent worked on the task.
	Preflight []step.Check
	// Latest holds the results of the task's most recent checks.
	Latest Checks
	// Attempts ends with the open attempt, if there is one.
	Attempts []*Attempt
	stalls   []workflow.Stalled
	// Span is the change that the task was last judged on, which may include others' edits. The Changes method
	// returns only its own.
	Span Span
	own  ownChange
	// landed are its changes that are in Run.Landings.
	landed []Span
	// shelves are all of the task's changes that were ever taken out of the checkout after it failed.
	shelves []Shelf
	// calling is the agent call now in progress, or nil. Its usage is not known yet.
	calling *Call
}

// Attempt is one go at a task: an agent's work, and the checks on it.
type Attempt struct {
	Number             int
	StartedAt, EndedAt time.Time
	// Calls are the attempt's agent calls. There are several if one was interrupted or the provider failed.
	Calls []Call
	// Edited says that one of the calls changed a file.
	Edited  bool
	Checked Checks
	tree    step.Tree
	Worker  step.Worker
	// Changes are the task's edits when coverage was measured, so that the coverage's line numbers fit them
	// even after a later merge.
	Changes []Span
	// Verdict is nil until the attempt has ended.
	Verdict *workflow.Judged
}

// Checks are the results of checking some work.
type Checks struct {
	step.Checked
	// Coverage is nil unless test coverage was checked.
	Coverage *step.Covered
	// Gates combines the results of the other checks on a task's work, such as the guards.
	Gates step.GateResult
}

// Call is one call to a model.
type Call struct {
	step.Called
	Model config.Role
	// Worker is the worker that made the call. It and the fields below are set only for an agent's call.
	Worker step.Worker
	Took   time.Duration
	// CutOff says that the call was ended from outside, as by a crash or Ctrl-C.
	CutOff bool
}

// Task returns the task with the id, or nil.
func (r *Run) Task(id plan.TaskID) *Task { return r.byID[id] }

// State returns the engine's state for the run. A caller that changes it must not call Apply again.
func (r *Run) State() *workflow.State { return &r.state }

// ActiveAt returns the time up to which Worked has been counted. That is the time of the run's latest event,
// leaving out people's actions such as reviews.
func (r *Run) ActiveAt() time.Time { return r.activeAt }

// Step returns the header of a step that was scheduled.
func (r *Run) Step(id step.ID) step.Header { return r.steps[id] }

// Count returns how many tasks have the status.
func (r *Run) Count(status workflow.Status) int {
	return lo.CountBy(r.Tasks, func(t *Task) bool { return t.Status == status })
}

// AllGreen reports whether every task has passed its checks.
func (r *Run) AllGreen() bool {
	return lo.EveryBy(r.Tasks, func(t *Task) bool { return t.Status.Green() })
}

// Judged returns the attempts that have ended.
func (t *Task) Judged() []*Attempt {
	return lo.Filter(t.Attempts, func(a *Attempt, _ int) bool { return a.Verdict != nil })
}

// Last returns the attempt's latest call, or the zero Call if it has none.
func (a *Attempt) Last() Call { return lo.LastOrEmpty(a.Calls) }

// Score returns how many of the task's automated hints pass in the checks, and how many there are.
// A hint that a later task has retired counts only if it is among the checks.
func (t *Task) Score(checks []step.Check) (passed, total int) {
	for i, c := range t.Criteria {
		for _, h := range c.Hints {
			retired := slices.ContainsFunc(t.Unmet, func(u step.UnmetHint) bool {
				return u.Kind == step.Superseded && u.Check.Criterion == i && u.Check.Hint == h.Text
			})
			if h.Kind != plan.Manual && !retired {
				total++
			}
		}
	}
	return len(checks) - len(step.Red(checks)), max(total, len(checks))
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

// Regressions counts the tasks that passed, but failed when they were last rechecked.
func (r *Run) Regressions() int { return lo.CountBy(r.Tasks, (*Task).Regressed) }

// Unchecked returns the tasks that have passed, but were last checked on another tree. The result is never nil.
func (r *Run) Unchecked(tree step.Tree) []plan.TaskID {
	return IDs(lo.Filter(r.Tasks, func(t *Task, _ int) bool { return t.Status.Green() && t.CheckedOn != tree }))
}

// IDs returns the ids of the tasks. The result is never nil.
func IDs(tasks []*Task) []plan.TaskID { return each(tasks, func(t *Task) plan.TaskID { return t.ID }) }

// HasGate reports whether the run has a completion command or a Verification list.
func (r *Run) HasGate() bool {
	return r.Settings.Verification.CompletionCommand != "" || len(r.Plan.Verification) > 0
}

// GateDue reports whether the run has a completion gate that has not run on its latest work.
func (r *Run) GateDue() bool { return r.HasGate() && r.Completed == nil }
