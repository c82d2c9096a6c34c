package step

import (
	"fmt"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

// GateResult is a gate's verdict on work whose criteria have passed.
type GateResult struct {
	// Failures fail the attempt.
	Failures []Finding `json:"failures,omitempty"`
	// Findings fail nothing, but a person has to sign them off.
	Findings []Finding `json:"findings,omitempty"`
	// CanFail are the tests that were seen to fail on the code from before the task, or on broken code.
	CanFail []string `json:"can_fail,omitempty"`
	// Skipped are the parts of the gate that could not apply.
	Skipped []Skip `json:"skipped,omitempty"`
}

// Gate returns a gate step's verdict in the shape that all gates share. It is empty for other steps.
func (r Result) Gate() GateResult {
	switch {
	case r.Gated != nil:
		return *r.Gated
	case r.Covered != nil:
		gate := GateResult{Findings: r.Covered.Findings}
		if r.Covered.Red {
			gate.Failures = []Finding{{Guard: config.Guard(plan.CoverageBelowThreshold), Message: r.Covered.String()}}
		}
		return gate
	}
	return GateResult{}
}

// Reason returns why the gate fails the attempt, or "" if it does not.
func (g GateResult) Reason() plan.Reason {
	if len(g.Failures) == 0 {
		return ""
	}
	return plan.Reason(g.Failures[0].Guard)
}

// Finding is a reason to doubt a pass, and Guard names its kind. Path and Line are unset if it is not
// about one place.
type Finding struct {
	Guard   config.Guard `json:"guard"`
	Path    string       `json:"path"`
	Line    int          `json:"line"`
	Message string       `json:"message"`
	// Secret points at the value that a SecretInCode finding is about, so that no history has to hold it.
	Secret Excerpt `json:"secret,omitzero"`
}

// Excerpt is a range of bytes in a file of a tree.
type Excerpt struct {
	Tree   Tree   `json:"tree"`
	Path   string `json:"path"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
}

// The kinds of finding that the engine raises itself.
const (
	FlakyCheck         config.Guard = "flaky"
	DescriptionAmended config.Guard = "description_amended"
)

// SecretInCode is the kind of finding about a credential that a task wrote into a file.
const SecretInCode config.Guard = "secret_in_code"

// The kinds of finding about work in the user's checkout.
const (
	UsersWorkLost config.Guard = "users_work_lost"
	StaleServer   config.Guard = "stale_server"
)

// The kinds of finding about work in a workspace.
const (
	SetUpFailed config.Guard = "setup_failed"
	StaleOutput config.Guard = "stale_output"
)

// FindingEdit is the change that a finding is about: the difference from Base to Left in the file at
// Path, or in all files if that one did not change.
type FindingEdit struct {
	Base Tree   `json:"base"`
	Left Tree   `json:"left"`
	Path string `json:"path,omitempty"`
	// Secret is the finding's Secret, if it has one. The change then counts as present while any file holds that
	// value.
	Secret Excerpt `json:"secret,omitzero"`
	// Gone says that the change has been undone in the user's tree.
	Gone bool `json:"gone,omitempty"`
}

// Skip says why a guard could not apply.
type Skip struct {
	Guard config.Guard `json:"guard"`
	Why   string       `json:"why"`
}

// Baseline is the result of a shell hint before any agent had worked on its task.
type Baseline struct {
	Hint         string   `json:"hint"`
	Passed       bool     `json:"passed"`
	FailingTests []string `json:"failing_tests,omitempty"`
}

// RunnerSettings is the id of a record in the store. The record holds the settings outside the tree
// that affect test runners, such as GOFLAGS, as they were when the run began.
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
