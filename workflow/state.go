// Package workflow decides what happens next in a run.
//
// A run is a history of events. Apply folds one event into the State. Decide turns a
// Command from outside into events, and next returns the events that follow from the
// state and the time. None of the three touches a file, clock, process or network.
// Engine is the loop around them.
//
// Replaying a history calls only Apply. Keep rules out of it and put them in Decide or
// next, so that changing a rule never changes what an old history means.
package workflow

import (
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// State is the result of applying a history's events. The zero State is a run that has not started.
type State struct {
	run      RunID
	replaces RunID
	prd      string
	plan     plan.Plan
	settings config.Config
	options  Options
	// selected reports whether --only includes a task.
	selected func(plan.TaskID) bool

	tasks map[plan.TaskID]*task
	order []*task
	// The function next looks only at these three lists, so that its cost does not grow with the plan.
	active  []*task // in progress
	ready   []*task // free to start, in order
	blocked []*task // pending, with a dependency that will not pass

	// recovered are the tasks that stalled and then passed, and have no lesson yet.
	recovered []*task
	// heals are the corrected hints that Tenaz has proposed.
	heals []plan.Heal
	// acceptedHeals are those that the user has put in the PRD since lessons were last published.
	acceptedHeals []step.AcceptedHeal

	// dirtyWorkspaces are the workspaces that a task has left without passing.
	dirtyWorkspaces []int
	// lastWorker is the worker that last worked in each workspace.
	lastWorker map[int]step.Worker

	steps int // how many were ever scheduled
	open  []*openStep

	checkout
	// startTree and startHead are the user's tree and commit when the run began.
	startTree     step.Tree
	startHead     step.Commit
	iterations    int
	reasonerCalls int
	spent         step.Usage
	// unavailable maps a provider to the time at which it may be used again. The time is zero if it may be used
	// now.
	unavailable map[config.Provider]time.Time
	// lastRecheck is the last re-check in the user's tree, or nil if there has been work since.
	lastRecheck *recheckResult
	// red holds each hint that failed the last time it was checked on a given tree.
	red map[HintOnTree]bool
	// labelRechecks are the re-checks on labelled workers in this invocation of `tenaz run`, by their set of labels.
	labelRechecks map[string]recheckResult

	amendment *amendment
	// copiedSecrets locate the secrets that passed tasks have copied into the code, from their SecretInCode
	// findings.
	copiedSecrets []step.Excerpt
	stopping      *Stopping
	ended         *Ended
}

// checkout is what the run knows of the user's tree.
type checkout struct {
	CarryOver
	// ignoredFrozen are the plan's frozen files that git ignores.
	ignoredFrozen []string
	// ignored is the state of the user's ignored files at the last reconcile step or re-check.
	ignored step.IgnoredStamp
	// branch is the branch that was last seen checked out. It is nil in a history of format version 1.
	branch *step.Branch
	// reconciled is false from the start of an invocation until its reconcile step has finished.
	reconciled bool
}

type openStep struct {
	step.Header
	worker step.Worker
	// claimedOnHub says that the run had a hub when the worker claimed the step.
	claimedOnHub bool
	// awaitedUntil is set while the run waits for a silent worker.
	awaitedUntil time.Time
	// paidFor says that a model call may have begun. Such a step is never cancelled
	// for lack of a worker, since its answer may still arrive.
	paidFor bool
	// obsolete says that the step's task has since been reopened or removed. Only what
	// the call spent still counts.
	obsolete bool
}

// phase is how far a task in progress has got.
type phase int

const (
	notStarted phase = iota // no step has checked it yet
	calling                 // an attempt is open and its agent has not finished
	unverified              // the agent has finished, or the tree or plan has changed since the last check
	checked                 // a pre-flight, verify or gate has finished on the present tree
	shelving                // it has failed, and its edits are being taken out of the tree
	shelved                 // its edits have been taken out
)

type task struct {
	plan.Task
	rank       int
	dependants []*task
	waitingFor int // dependencies that have not passed

	// retirements list the later tasks that retire hints of this one, whether or not they have passed.
	retirements []plan.Retirement

	// status stays Passed when the task regresses, so that its dependants still run.
	// State.View gives the status that people see.
	status Status
	// best is Passed if the task has ever passed, Failed if it has only ever failed, and otherwise empty.
	best     Status
	findings []*Finding

	attempts int // finished so far, including those before it was reopened
	passedOn step.Tree
	// shelf holds the task's edits while they are set aside, to be restored when it next starts.
	shelf     *step.Edits
	rejection *Rejection
	// work is what the task's agents have changed and last said, for later prompts.
	work  step.Work
	notes notes
	round
}

// round is the part of a task that starts over when the task is reopened.
type round struct {
	earlierAttempts int // attempts that do not count against this round's budget
	phase           phase
	base            step.Base

	// lastCheck is the latest of the pre-flight, verify and gate steps. reason and feedback say
	// what it found wrong, if anything.
	lastCheck step.Kind
	reason    plan.Reason
	feedback  step.Feedback
	// found are the findings of the gates. They are kept only if the task passes.
	found []step.Finding

	order     order
	inAttempt bool
	call      call

	// fingerprint identifies the last failure. repeats counts the attempts in a row that failed in that way.
	fingerprint string
	repeats     int

	codeReview codeReview
	reasoning
	isolation
	ending
}

// ending is what is known of a task once it has passed, failed or been blocked.
type ending struct {
	failure   plan.Reason
	blockedBy plan.TaskID
	// checkedOn is the tree on which a passed task was last checked. unmet are the hints that failed there, or
	// were not run because a later task retires them.
	checkedOn step.Tree
	unmet     []step.UnmetHint
	// signed holds the sign-offs of manual criteria, by criterion number.
	signed map[int]*SignOff
}

// call is what is known of the model calls of a task's latest attempt.
type call struct {
	model config.Role
	// continues says that a call was cut off, so the next one carries on from it.
	continues bool
	session   step.Session
	fault     *step.Fault // not yet acted on
	faults    int         // in a row
	// cutOffs counts the calls in a row that a worker's death or stop cut short.
	cutOffs int
	wait    *Waiting
	// answer is set once a call has run to its end.
	answer step.Called
}

// markUnverified makes a task's checks run again, because its tree or its plan has changed since they ran.
func (t *task) markUnverified() {
	if t.phase == checked {
		t.phase = unverified
	}
}

func (s *State) hasOpenStep(t *task) bool {
	return slices.ContainsFunc(s.open, func(o *openStep) bool { return o.TaskID == t.ID })
}

func (s *State) findOpen(id step.ID) *openStep {
	for _, o := range s.open {
		if o.ID == id {
			return o
		}
	}
	return nil
}

// live returns the open steps that workers may run now. Until the tree has been reconciled, that is
// only the reconcile step.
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
