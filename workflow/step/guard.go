package step

import (
	"fmt"

	"github.com/tenaz/tenaz/workflow/config"
)

// GateResult is what the guards made of an attempt that was otherwise green.
type GateResult struct {
	// Failures fail the attempt.
	Failures []Finding `json:"failures,omitempty"`
	// Findings fail nothing, but a person has to sign them off.
	Findings []Finding `json:"findings,omitempty"`
	// Skipped are guards that could not apply.
	Skipped []Skip `json:"skipped,omitempty"`
}

// Finding is a reason to doubt a pass, and Guard names its kind. Path and Line are unset if it is in no one place.
type Finding struct {
	Guard   config.Guard `json:"guard"`
	Path    string       `json:"path"`
	Line    int          `json:"line"`
	Message string       `json:"message"`
}

// The kinds of finding that the engine raises itself.
const (
	FlakyCheck         config.Guard = "flaky"
	DescriptionAmended config.Guard = "description_amended"
)

// FindingEdit is the change from Base to Left that a finding is about: to the
// file at Path if it touches that, and otherwise all of it.
type FindingEdit struct {
	Base Tree   `json:"base"`
	Left Tree   `json:"left"`
	Path string `json:"path,omitempty"`
	// Gone says that it has been undone in the user's tree.
	Gone bool `json:"gone,omitempty"`
}

// Skip says why a guard could not apply.
type Skip struct {
	Guard config.Guard `json:"guard"`
	Why   string       `json:"why"`
}

// Baseline is how a shell hint came out before any agent had worked on its task.
type Baseline struct {
	Hint         string   `json:"hint"`
	Passed       bool     `json:"passed"`
	FailingTests []string `json:"failing_tests,omitempty"`
}

// RunnerSettings names a record, in the store, of the settings outside the tree that
// change what a test runner runs, as they were when the run began.
type RunnerSettings string

// String gives the place, if there is one, and the message.
func (f Finding) String() string {
	switch {
	case f.Path == "":
		return f.Message
	case f.Line == 0:
		return f.Path + ": " + f.Message
	}
	return fmt.Sprintf("%s:%d: %s", f.Path, f.Line, f.Message)
}
