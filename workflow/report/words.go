package report

import (
	"fmt"
	"slices"
	"time"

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
		problems = append(problems, Problem{"rejected by " + t.Rejection.By, t.Rejection.Note})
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
	for _, c := range step.Red(t.Latest.Checks) {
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

// LapseWords says what became of a hint that had passed.
func LapseWords(l step.Lapse) string {
	switch l.Kind {
	case step.Flaky:
		return "flaky: red on the final tree, then green"
	case step.Superseded:
		return "superseded by " + string(l.By)
	}
	return "regressed: " + verdict(l.Check)
}

// Elapsed writes a duration no more exactly than people want it.
func Elapsed(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Truncate(100*time.Millisecond).Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
}

// ShortFingerprint is enough of a fingerprint to tell it from another.
func ShortFingerprint(f string) string { return f[:min(len(f), len("sha256:")+8)] }

// Cost writes the estimated cost.
func (s Spend) Cost() string {
	if s.CostUSD == nil {
		return "unknown"
	}
	digits := 2
	if *s.CostUSD > 0 && *s.CostUSD < 0.1 {
		digits = 4
	}
	return fmt.Sprintf("%s$%.*f", atLeast(s.Partial), digits, *s.CostUSD)
}

// Tokens writes the token counts.
func (s Spend) Tokens() string {
	if s.TokensIn == nil || s.TokensOut == nil {
		return "unknown"
	}
	return fmt.Sprintf("%s%d in, %d out", atLeast(s.TokensPartial), *s.TokensIn, *s.TokensOut)
}

func atLeast(partial bool) string {
	if partial {
		return "at least "
	}
	return ""
}
