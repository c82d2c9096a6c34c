package report

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Problem is one thing that keeps a task from passing.
type Problem struct {
	What string `json:"what"`
	Why  string `json:"why"`
	// Reason is the problem's code, if it has one. Hint and FailingTests are set for a failed check.
	Reason       plan.Reason `json:"reason,omitempty"`
	Hint         string      `json:"hint,omitempty"`
	FailingTests []string    `json:"failing_tests,omitempty"`
}

// Problems returns what was wrong when the task was last checked.
func (t *Task) Problems() []Problem {
	if t.Reason == plan.Skipped {
		return []Problem{{What: "skipped", Why: "a person set it aside", Reason: plan.Skipped}}
	}
	var problems []Problem
	if judged := t.Judged(); t.Reason == plan.AgentBlocked {
		problems = append(problems, Problem{What: "the agent gave up", Why: judged[len(judged)-1].Last().Blocked, Reason: plan.AgentBlocked})
	}
	if t.Reason == plan.Rejected {
		problems = append(problems, Problem{What: "rejected by " + t.Rejection.By, Why: t.Rejection.Note, Reason: plan.Rejected})
	}
	if t.Halt != nil {
		problems = append(problems, Problem{What: "the reasoner halted it", Why: t.Halt.Hypothesis})
	}
	for _, path := range t.Latest.Violations {
		problems = append(problems, Problem{What: path, Why: "a frozen path was changed", Reason: plan.FrozenPathModified})
	}
	for _, path := range t.Latest.Unresolved {
		problems = append(problems, Problem{What: path, Why: "it clashes with other work", Reason: plan.MergeConflict})
	}
	for _, c := range step.Red(t.Checks()) {
		problems = append(problems, Problem{What: c.Hint, Why: verdict(c), Reason: c.Reason, Hint: c.Hint, FailingTests: c.FailingTests})
	}
	if c := t.Latest.Coverage; c != nil && c.Red {
		problems = append(problems, Problem{What: "coverage", Why: c.String(), Reason: plan.CoverageBelowThreshold})
		for _, file := range c.Uncovered {
			problems = append(problems, Problem{What: file.String(), Why: "no test runs these lines"})
		}
		for _, gap := range c.Gaps {
			problems = append(problems, Problem{What: "not measured", Why: gap.String()})
		}
	}
	for _, f := range t.Latest.Gates.Failures {
		problems = append(problems, Problem{What: string(f.Guard), Why: f.String(), Reason: plan.Reason(f.Guard)})
	}
	return problems
}

// ProvesNothing returns the hints of a Voyage step's Verify lines that passed before any work was done
// on the step.
func (t *Task) ProvesNothing() []string {
	var hints []string
	for _, c := range t.Criteria {
		if c.Role == plan.Verify && slices.ContainsFunc(t.Preflight, func(k step.Check) bool { return k.Passed && k.Hint == c.Hints[0].Text }) {
			hints = append(hints, c.Hints[0].Text)
		}
	}
	return hints
}
