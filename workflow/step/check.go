package step

import (
	"fmt"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
)

// Check is the verdict on one automated hint.
type Check struct {
	// Criterion is the index, from 0, of the hint's criterion in its task.
	Criterion int           `json:"criterion"`
	Kind      plan.HintKind `json:"kind"`
	Hint      string        `json:"hint"`
	Passed    bool          `json:"passed"`
	// Reason and Message are set when the check failed. Message is a sentence for people and agents.
	Reason   plan.Reason   `json:"reason,omitempty"`
	Message  string        `json:"message,omitempty"`
	Duration time.Duration `json:"duration"`
	// ExitCode is nil unless a command ran and exited.
	ExitCode *int   `json:"exit_code,omitempty"`
	Stdout   Output `json:"stdout,omitzero"`
	Stderr   Output `json:"stderr,omitzero"`
	// RedirectedTo is the last URL, if a redirect was followed.
	RedirectedTo string     `json:"redirected_to,omitempty"`
	Evidence     []Evidence `json:"evidence,omitempty"`
	// EvidenceModified says that the task changed a file that the hint reads.
	EvidenceModified bool `json:"evidence_modified,omitempty"`
	// HeldOut says that the hint ran held-out tests, which the agent is not shown. Pass such a check through
	// ForAgent before a model sees it, and through ForLog before it goes to a file or a pipe.
	HeldOut bool `json:"held_out,omitempty"`
	// Tested says that the command printed the report of a known test runner.
	Tested bool `json:"tested,omitempty"`
	// FailingTests are the names that the runner reported, sorted.
	FailingTests []string `json:"failing_tests,omitempty"`
	// Defined is where a symbol, references or callers hint found its symbol's definition. Used is the use of the
	// symbol that proves the hint.
	Defined *Place `json:"defined,omitempty"`
	Used    *Place `json:"used,omitempty"`
}

// Place is a point in a file. Line and Col count from 1.
type Place struct {
	Path string `json:"file"`
	Line int    `json:"line"`
	Col  int    `json:"col"`
}

// String writes it as compilers do.
func (p Place) String() string { return fmt.Sprintf("%s:%d:%d", p.Path, p.Line, p.Col) }

// Output is the first 1 KB and last 3 KB of a stream, with the cut marked.
type Output struct {
	Text  string `json:"text"`
	Bytes int64  `json:"bytes"`
}

// Evidence is a file that a passing hint read, and the git blob id of those bytes.
type Evidence struct {
	Path string `json:"path"`
	Blob string `json:"blob"`
}

// Red returns the checks that did not pass.
func Red(checks []Check) []Check {
	var red []Check
	for _, c := range checks {
		if !c.Passed {
			red = append(red, c)
		}
	}
	return red
}

// ForAgent returns the check as a model may see it. For held-out tests, it drops the output and the tests' names,
// and says only how many failed.
func (c Check) ForAgent() Check {
	if !c.HeldOut {
		return c
	}
	shown := Check{Criterion: c.Criterion, Kind: c.Kind, Hint: c.Hint, Passed: c.Passed, Reason: c.Reason, HeldOut: true}
	switch {
	case c.Passed:
	case len(c.FailingTests) > 0:
		shown.Message = fmt.Sprintf("%d of the held-out tests failed", len(c.FailingTests))
	default:
		shown.Message = "the held-out tests did not pass"
	}
	return shown
}

// whereToRead ends the message of a failed held-out check whose output is left out.
const whereToRead = "; their output is printed only on a terminal (for a run, see `tenaz ui` or `tenaz report --format junit`)"

// ForLog returns the check as a file or a pipe may hold it, since an agent may come to read either. It is
// ForAgent, with a note of where the user can read the rest. Applying it twice changes nothing more.
func (c Check) ForLog() Check {
	if !c.HeldOut || (strings.HasSuffix(c.Message, whereToRead) && c.Stdout.Text+c.Stderr.Text == "") {
		return c
	}
	shown := c.ForAgent()
	shown.Duration, shown.ExitCode = c.Duration, c.ExitCode
	if !c.Passed {
		shown.Message += whereToRead
	}
	return shown
}

// ForAgent applies Check.ForAgent to each of the checks.
func ForAgent(checks []Check) (shown []Check) {
	for _, c := range checks {
		shown = append(shown, c.ForAgent())
	}
	return shown
}
