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
}

// Problems returns what was wrong when the task was last checked.
func (t *Task) Problems() []Problem {
	var problems []Problem
	if judged := t.Judged(); t.Reason == plan.AgentBlocked {
		problems = append(problems, Problem{"the agent gave up", judged[len(judged)-1].Last().Blocked})
	}
	if t.Reason == plan.Rejected {
		problems = append(problems, Problem{"rejected by " + t.Objection.By, t.Objection.Note})
	}
	if t.halted != nil {
		problems = append(problems, Problem{"the reasoner halted it", t.halted.Hypothesis})
	}
	for _, path := range t.Latest.Violations {
		problems = append(problems, Problem{path, "a frozen path was changed"})
	}
	for _, path := range t.Latest.Unresolved {
		problems = append(problems, Problem{path, "it clashes with other work"})
	}
	for _, c := range step.Red(t.Checks()) {
		problems = append(problems, Problem{c.Hint, verdict(c)})
	}
	if c := t.Latest.Coverage; c != nil && c.Red {
		problems = append(problems, Problem{"coverage", c.String()})
		for _, file := range c.Uncovered {
			problems = append(problems, Problem{file.String(), "no test runs these lines"})
		}
		for _, gap := range c.Gaps {
			problems = append(problems, Problem{"not measured", gap.String()})
		}
	}
	for _, f := range t.Latest.Guarded().Failures {
		problems = append(problems, Problem{string(f.Guard), f.String()})
	}
	return problems
}

// ProvesNothing returns the hints of a Voyage step's Verify lines that were green
// before any work was done on it.
func (t *Task) ProvesNothing() []string {
	var hints []string
	for _, c := range t.Criteria {
		if c.Role == plan.Verify && slices.ContainsFunc(t.Preflight, func(k step.Check) bool { return k.Passed && k.Hint == c.Hints[0].Text }) {
			hints = append(hints, c.Hints[0].Text)
		}
	}
	return hints
}
