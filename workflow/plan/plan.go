// Package plan reads a PRD or Voyage document into tasks, criteria and the hints that check them.
package plan

import (
	"slices"
	"time"
)

// Format is the kind of document that a plan was read from. It is empty for a PRD.
type Format string

// The two kinds of document written by Voyage, a planning tool whose output Tenaz also reads.
const (
	// VoyagePlan is a list of steps, each of which becomes a task.
	VoyagePlan Format = "voyage-plan"
	// VoyageBrief has criteria and no steps, so it can be checked but not run.
	VoyageBrief Format = "voyage-brief"
)

// Plan is a parsed PRD or Voyage document.
type Plan struct {
	Format Format `json:"format,omitempty"`
	Title  string `json:"title,omitempty"`
	// Background is the free text outside the tasks, which every prompt carries.
	Background string `json:"background,omitempty"`
	// Tasks are in source order.
	Tasks []Task `json:"tasks"`
	// Verification holds a Voyage plan's final checks, which run once every task has passed.
	Verification []Criterion `json:"verification,omitempty"`
	// Warnings are problems that do not stop a run. They are not stored.
	Warnings []Problem `json:"-"`
}

// TaskID is "task-" followed by lower-case letters, digits and hyphens.
type TaskID string

// Task is one piece of work and the criteria that decide whether it is done.
type Task struct {
	ID        TaskID   `json:"id"`
	Title     string   `json:"title"`
	Line      int      `json:"line"`
	Effort    string   `json:"effort"`
	DependsOn []TaskID `json:"depends_on,omitempty"`
	// Supersedes names criteria of earlier tasks that are no longer checked once this task has passed.
	Supersedes []Superseded `json:"supersedes,omitempty"`
	// MaxAttempts and AgentTimeout are zero if the task uses the config's defaults.
	MaxAttempts  int           `json:"max_attempts,omitempty"`
	AgentTimeout time.Duration `json:"agent_timeout,omitempty"`
	Skills       []string      `json:"skills,omitempty"`
	Category     string        `json:"category,omitempty"`
	Frozen       Globs         `json:"frozen,omitempty"`
	// MayChange matches the tests, scripts and settings that the task is meant to change.
	MayChange    Globs         `json:"may_change,omitempty"`
	RunsOn       []string      `json:"runs_on,omitempty"`
	Requirements []Requirement `json:"requirements,omitempty"`
	Description  string        `json:"description,omitempty"`
	Criteria     []Criterion   `json:"criteria"`
}

// Requirement is a named statement that criteria can claim to prove.
type Requirement struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	Line int    `json:"line"`
}

// Criterion is one acceptance criterion. It passes when all of its hints do.
type Criterion struct {
	// Text is the prose before the hints, on one line.
	Text   string   `json:"text"`
	Line   int      `json:"line"`
	Hints  []Hint   `json:"hints"`
	Proves []string `json:"proves,omitempty"`
	Role   Role     `json:"role,omitempty"`
}

// Manual reports whether a person has to sign the criterion off.
func (c Criterion) Manual() bool {
	return slices.ContainsFunc(c.Hints, func(h Hint) bool { return h.Kind == Manual })
}
