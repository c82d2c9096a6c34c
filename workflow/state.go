// Package workflow decides what happens next in a run.
//
// A run is a history of events. Apply folds one into the State; Decide turns a
// Command from outside into events, and next returns the events that follow
// from the state and the time. None of the three touches a file, clock, process
// or network. A replay calls only Apply, which therefore holds facts and no
// rules: a new rule never reinterprets an old history. Engine is the loop
// around them.
package workflow

import (
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// State is a history, folded. The zero State is a run that has not started.
type State struct {
	run      RunID
	replaces RunID
	prd      string
	plan     plan.Plan
	settings config.Config
	options  Options

	tasks map[plan.TaskID]*task
	order []*task
	// These three lists keep next's cost apart from the size of the plan.
	active  []*task // in progress
	ready   []*task // free to start, in order
	blocked []*task // pending, with a dependency that will not pass

	// recovered tasks stalled and then passed, and no lesson has been asked for.
	recovered []*task
	heals     []plan.Heal
	// acceptedHeals heals have yet to become lessons.
	acceptedHeals []step.AcceptedHeal

	// dirtyWorkspaces are the workspaces that a task has left without passing.
	dirtyWorkspaces []int
	// lastWorker is the worker that last worked in each workspace.
	lastWorker map[int]step.Worker

	steps int // how many were ever scheduled
	open  []*openStep

	checkout
	iterations    int
	reasonerCalls int
	spent         step.Usage
	// lastRecheck is the last re-check in the user's tree, unless there has been work since.
	lastRecheck *recheckResult
	// red holds the hints that were red, on each tree, when last checked on it.
	red map[HintOnTree]bool
	// labelRechecks are this invocation's, by their set of labels.
	labelRechecks map[string]recheckResult

	stopping *Stopping
	ended    *Ended
}

// checkout is what the run knows of the user's tree.
type checkout struct {
	CarryOver
	// ignoredFrozen and unseen are as in step.Step and step.Reconciled.
	ignoredFrozen  []string
	ignoredTargets []string
	// reconciled is false from the start of an invocation until its first step
	// has accounted for what happened since the last.
	reconciled bool
}

type openStep struct {
	step.Header
	worker step.Worker
	// paidFor says that a model call may have begun. Such a step is never
	// cancelled for want of a worker, since its answer may yet come.
	paidFor bool
	// obsolete says that its task has since been reopened or removed. What the call
	// spent is still to be collected, and nothing else of it counts.
	obsolete bool
}

// phase is what last happened to a task in progress.
type phase int

const (
	notStarted phase = iota // nothing yet
	checked                 // a pre-flight, verify or later gate finished
	calling                 // an attempt is open and its agent has not finished
	unverified              // the agent finished
	shelving                // it failed, and its edits are leaving the tree
	shelved                 // they have left
)

type task struct {
	plan.Task
	rank       int
	dependants []*task
	waitingFor int  // dependencies that have not passed
	selected   bool // by Options.Only

	// retirements are those of its hints, whether or not they are in force yet.
	retirements []plan.Retirement

	// status is how its work stands or ended. It stays green through a regression,
	// so that dependants go on as they would have had the run not stopped.
	// Standing gives the status that people see.
	status Status
	// hasSettled says that it has ever passed or failed.
	hasSettled bool
	hasPassed  bool
	findings   []*Finding

	attempts  int // judged so far, over all budgets
	passedOn  step.Tree
	shelf     *step.Edits
	rejection *Rejection
	round
}

// round is the part of a task that starts over when it is reopened.
type round struct {
	earlierAttempts int // attempts under earlier budgets
	phase           phase
	busy            bool // a step of its own is open
	base            step.Base

	// What the latest checks found.
	lastGate step.Kind
	reason   plan.Reason
	feedback step.Feedback
	// suspect is as in step.Checked.
	suspect bool
	// stale says that the tree or the rules have changed since.
	stale bool

	inAttempt bool
	call      call

	fingerprint string
	repeats     int
	stallNoted  bool

	// found is what the gates found in its latest work, until that passes.
	found []step.Finding

	// These are as in Standing.
	failure   plan.Reason
	blockedBy plan.TaskID
	checkedOn step.Tree
	unmet     []step.UnmetHint

	// signed holds the sign-offs of manual criteria, by their numbers.
	signed map[int]*SignOff
	reasoning
	isolation
}

// call is what is known of the current attempt's agent.
type call struct {
	model     config.Role
	continues bool
	session   step.Session
	fault     *step.Fault // not yet acted on
	faults    int         // in a row
	wait      *Waiting
	blocked   bool
	timedOut  bool
}

func (s *State) findOpen(id step.ID) *openStep {
	for _, o := range s.open {
		if o.ID == id {
			return o
		}
	}
	return nil
}

// live returns the open steps that workers may run now. A call from an earlier
// invocation waits until the tree has been reconciled.
func (s *State) live() []*openStep {
	if s.reconciled {
		return s.open
	}
	for _, o := range s.open {
		if o.Kind == step.Reconcile {
			return []*openStep{o}
		}
	}
	return nil
}
