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
	// Lapses are known already, and join those that the step finds.
	Lapses []Lapse `json:"lapses,omitempty"`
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
	// Lapses are the hints that had passed, and were red when checked again or are retired.
	Lapses []Lapse `json:"lapses,omitempty"`
	// Verification holds the checks of a Voyage plan's list.
	Verification []Check `json:"verification,omitempty"`
	// Gate is the completion command's check, if there is such a command.
	Gate *Check `json:"gate,omitempty"`
}

// LapseKind says what to make of a hint that no longer holds.
type LapseKind string

// The kinds of lapse.
const (
	// Regressed means that it was red twice.
	Regressed LapseKind = "regressed"
	// Flaky means that it was red once and green once.
	Flaky LapseKind = "flaky"
	// Superseded means that a later task retires it, so it was not run.
	Superseded LapseKind = "superseded"
)

// Lapse is a passed task's hint that did not simply hold on the final tree.
type Lapse struct {
	Kind  LapseKind   `json:"kind"`
	Task  plan.TaskID `json:"task"`
	Check Check       `json:"check"`
	// By is the task that superseded it.
	By plan.TaskID `json:"by,omitempty"`
}

// Passed reports whether the run may end green.
func (c Completed) Passed() bool {
	regressed := slices.ContainsFunc(c.Lapses, func(l Lapse) bool { return l.Kind == Regressed })
	return !regressed && len(Red(c.Gates())) == 0
}

// Gates returns the checks of the Verification list, then the completion command's.
func (c Completed) Gates() []Check {
	if c.Gate == nil {
		return c.Verification
	}
	return append(slices.Clip(c.Verification), *c.Gate)
}
