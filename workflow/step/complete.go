package step

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
)

// CompleteInput is what a recheck or complete step needs.
type CompleteInput struct {
	// Tasks are to be checked again, in the plan's order.
	Tasks []PassedTask `json:"tasks,omitempty"`
	// Verification is a Voyage plan's list.
	Verification []plan.Criterion `json:"verification,omitempty"`
	// Unmet are known already, and join those that the step finds.
	Unmet []UnmetHint `json:"lapses,omitempty"`
	// Verbose has each check of the tasks reported as progress.
	Verbose bool `json:"verbose,omitempty"`
}

// PassedTask is a task's criteria, less its retired hints.
type PassedTask struct {
	ID       plan.TaskID      `json:"id"`
	Criteria []plan.Criterion `json:"criteria"`
}

// Completed is the verdict on the final tree.
type Completed struct {
	// Unmet are the hints that had passed, and were red when checked again or are retired.
	Unmet []UnmetHint `json:"lapses,omitempty"`
	// Verification holds the checks of a Voyage plan's list.
	Verification []Check `json:"verification,omitempty"`
	// Command is the completion command's check, if there is such a command.
	Command *Check `json:"gate,omitempty"`
}

// UnmetKind says what to make of a hint that no longer holds.
type UnmetKind string

// The kinds of lapse.
const (
	// Regressed means that it was red twice.
	Regressed UnmetKind = "regressed"
	// Flaky means that it was red once and green once.
	Flaky UnmetKind = "flaky"
	// Superseded means that a later task retires it, so it was not run.
	Superseded UnmetKind = "superseded"
)

// UnmetHint is a passed task's hint that did not simply hold on the final tree.
type UnmetHint struct {
	Kind  UnmetKind   `json:"kind"`
	Task  plan.TaskID `json:"task"`
	Check Check       `json:"check"`
	// By is the task that superseded it.
	By plan.TaskID `json:"by,omitempty"`
}

// Passed reports whether the run may end green.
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
