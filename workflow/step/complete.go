package step

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
)

// CompleteInput is what the last step of a run needs.
type CompleteInput struct {
	// Tasks are to be checked again, in the plan's order. Only a later one can
	// supersede another's hint, even if that one was retried since.
	Tasks []PassedTask `json:"tasks,omitempty"`
	// Verification is a Voyage plan's list.
	Verification []plan.Criterion `json:"verification,omitempty"`
	// Lapses are those that recheck steps found.
	Lapses []Lapse `json:"lapses,omitempty"`
}

// PassedTask is a task's criteria and the tree on which they held.
type PassedTask struct {
	ID       plan.TaskID      `json:"id"`
	Criteria []plan.Criterion `json:"criteria"`
	Tree     Tree             `json:"tree"`
	// Elsewhere says that another step checks it, on a worker with other labels.
	Elsewhere bool `json:"elsewhere,omitempty"`
}

// Completed is the verdict on the final tree.
type Completed struct {
	// Lapses are the hints that had passed and were red when checked again.
	Lapses []Lapse `json:"lapses,omitempty"`
	// Verification holds the checks of a Voyage plan's list.
	Verification []Check `json:"verification,omitempty"`
	// Gate is the completion command's check, if there is such a command.
	Gate *Check `json:"gate,omitempty"`
}

// LapseKind says what to make of a hint that no longer holds.
type LapseKind string

// The kinds of lapse. Only Regressed fails the run.
const (
	Regressed LapseKind = "regressed"
	// Flaky means that it was green on a second run.
	Flaky LapseKind = "flaky"
	// Superseded means that a later task's own criteria demand the change.
	Superseded LapseKind = "superseded"
)

// Lapse is a passed task's hint that was red on the final tree.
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

// Broke reports whether the task has regressed.
func (c Completed) Broke(task plan.TaskID) bool {
	return slices.ContainsFunc(c.Lapses, func(l Lapse) bool { return l.Kind == Regressed && l.Task == task })
}
