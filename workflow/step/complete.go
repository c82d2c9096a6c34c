package step

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
)

// CompleteInput is what a recheck or complete step needs.
type CompleteInput struct {
	// Tasks are to be checked again, in the plan's order.
	Tasks []PassedTask `json:"tasks,omitempty"`
	// Verification is the list of final checks that a Voyage plan ends with.
	Verification []plan.Criterion `json:"verification,omitempty"`
	// Unmet are results that are already known. The step adds them to those that it finds.
	Unmet []UnmetHint `json:"lapses,omitempty"`
	// Verbose reports every check as progress.
	Verbose bool `json:"verbose,omitempty"`
}

// PassedTask is a task to check again, without its retired hints.
type PassedTask struct {
	ID       plan.TaskID      `json:"id"`
	Criteria []plan.Criterion `json:"criteria"`
}

// Completed is the result of a recheck or complete step.
type Completed struct {
	// Unmet are the hints of passed tasks that failed this time or are retired.
	Unmet []UnmetHint `json:"lapses,omitempty"`
	// Verification holds the checks of a Voyage plan's list.
	Verification []Check `json:"verification,omitempty"`
	// Command is the completion command's check, if there is such a command.
	Command *Check `json:"gate,omitempty"`
	// Installs are the commands that would bring the user's installed dependencies up to date.
	Installs []string `json:"installs,omitempty"`
}

// UnmetKind says why a passed task's hint did not pass cleanly when the task was checked again.
type UnmetKind string

// The kinds of unmet hint.
const (
	// Regressed means that the hint failed twice in a row.
	Regressed UnmetKind = "regressed"
	// Flaky means that the hint failed once and passed once.
	Flaky UnmetKind = "flaky"
	// Superseded means that a later task retires the hint, so it was not run.
	Superseded UnmetKind = "superseded"
)

// UnmetHint is a passed task's hint that failed, was flaky or was not run when the task was checked again.
type UnmetHint struct {
	Kind  UnmetKind   `json:"kind"`
	Task  plan.TaskID `json:"task"`
	Check Check       `json:"check"`
	// By is the task that superseded it.
	By plan.TaskID `json:"by,omitempty"`
}

// Passed reports whether no task has regressed and the completion gate, if it ran, passed.
func (c Completed) Passed() bool {
	regressed := slices.ContainsFunc(c.Unmet, func(l UnmetHint) bool { return l.Kind == Regressed })
	return !regressed && len(Red(c.GateChecks())) == 0
}

// GateChecks returns the checks of the Verification list, then the completion command's.
func (c Completed) GateChecks() []Check {
	if c.Command == nil {
		return c.Verification
	}
	return append(slices.Clip(c.Verification), *c.Command)
}
