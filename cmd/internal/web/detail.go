package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// taskDetail is what the page shows of the selected task. It is a copy, so it can be encoded while
// later events change the run.
type taskDetail struct {
	ID          plan.TaskID         `json:"id"`
	Description string              `json:"description"`
	Criteria    []criterion         `json:"criteria"`
	Spend       spend               `json:"spend"`
	Problems    []report.Problem    `json:"problems"`
	Review      []report.ReviewItem `json:"review"`
	Unmet       []check             `json:"lapses"`
	Shelved     bool                `json:"shelved"`
	// Attempts starts with the checks made before any work, as number 0, once they have run.
	Attempts []attempt `json:"attempts"`
}

type criterion struct {
	Text  string   `json:"text"`
	Hints []string `json:"hints"`
}

type attempt struct {
	Number int         `json:"number"`
	Open   bool        `json:"open"`
	Reason plan.Reason `json:"reason"`
	From   int64       `json:"from"`
	To     int64       `json:"to"`
	Worker step.Worker `json:"worker"`
	Calls  []call      `json:"calls"`
	Checks []check     `json:"checks"`
	// Faults fail the attempt, Findings wait for review, and Notes do neither.
	Faults    []string  `json:"faults"`
	Findings  []string  `json:"findings"`
	Notes     []string  `json:"notes"`
	Coverage  *coverage `json:"coverage"`
	Diagnosis string    `json:"diagnosis"`
	// Diff is the key with which the page asks for the attempt's diff. It is empty if nothing changed.
	Diff  string `json:"diff"`
	spans []report.Span
}

type call struct {
	Model   string        `json:"model"`
	Spend   spend         `json:"spend"`
	Actions []step.Action `json:"actions"`
	Trouble string        `json:"trouble"`
	Outside []string      `json:"outside"`
}

type check struct {
	Criterion  int         `json:"criterion"`
	Hint       string      `json:"hint"`
	Passed     bool        `json:"passed"`
	Reason     plan.Reason `json:"reason"`
	Message    string      `json:"message"`
	DurationMS int64       `json:"duration"`
	Output     string      `json:"output"`
}

type coverage struct {
	Status    step.CoverageStatus `json:"status"`
	Red       bool                `json:"red"`
	Words     string              `json:"words"`
	Uncovered []step.FileLines    `json:"uncovered"`
	Details   []string            `json:"details"`
}

func detail(r *report.Run, t *report.Task) *taskDetail {
	d := &taskDetail{
		ID: t.ID, Description: t.Description, Spend: spent(t.Spend()), Problems: t.Problems(), Review: t.ReviewItems(), Shelved: t.Shelved,
		Criteria: each(t.Criteria, func(c plan.Criterion) criterion {
			return criterion{c.Text, each(c.Hints, func(h plan.Hint) string { return h.Text })}
		}),
		Attempts: []attempt{},
	}
	if len(t.Attempts) == 0 && len(t.Latest.Checks) > 0 {
		d.Attempts = append(d.Attempts, checked(t.Latest, t.Changes()))
	} else if len(t.Preflight) > 0 {
		d.Attempts = append(d.Attempts, attempt{Checks: each(t.Preflight, checkOf)})
	}
	for _, a := range t.Attempts {
		d.Attempts = append(d.Attempts, attemptOf(r, t, a))
	}
	for _, l := range t.Unmet {
		c := checkOf(l.Check)
		c.Reason, c.Message = "", report.DescribeUnmet(l)
		d.Unmet = append(d.Unmet, c)
	}
	return d
}

func attemptOf(r *report.Run, t *report.Task, a *report.Attempt) attempt {
	out := checked(a.Checked, a.Changes)
	out.Number, out.Worker = a.Number, a.Worker
	out.From, out.To = millis(a.StartedAt), millis(a.EndedAt)
	out.Open = a.Verdict == nil
	if !out.Open {
		out.Reason = a.Verdict.Reason
	}
	out.Calls = each(a.Calls, callOf)
	for _, c := range r.SideCalls {
		if c.Task == t.ID && c.Attempt == a.Number && c.Diagnosis != nil {
			out.Diagnosis = strings.TrimSpace(c.Diagnosis.Hypothesis + "\n\n" + c.Diagnosis.Guidance)
		}
	}
	return out
}

func checked(c report.Checks, spans []report.Span) attempt {
	finding := func(f step.Finding) string { return string(f.Guard) + ": " + f.String() }
	out := attempt{
		Checks: each(c.Checks, checkOf), spans: spans,
		Faults: slices.Concat(
			each(c.Violations, func(path string) string { return path + ": a frozen path was changed" }),
			each(c.Unresolved, func(path string) string { return path + ": it clashes with other work" }),
			each(c.Gates.Failures, finding)),
		Findings: each(c.Gates.Findings, finding),
		Notes:    each(c.Gates.Skipped, func(s step.Skip) string { return string(s.Guard) + " could not apply: " + s.Why }),
	}
	out.Diff = strings.Join(each(spans, func(s report.Span) string { return string(s.From + ".." + s.To) }), ",")
	if v := c.Coverage; v != nil {
		details := each(v.Uncovered, func(f step.FileLines) string { return "no test runs " + f.String() })
		details = append(details, each(v.Gaps, step.Gap.String)...)
		out.Coverage = &coverage{v.Status, v.Red, v.String(), v.Uncovered, details}
		out.Findings = append(out.Findings, each(v.Findings, finding)...)
	}
	return out
}

func callOf(c report.Call) call {
	out := call{
		Model: cmp.Or(c.Model.Model, string(c.Model.Provider)), Outside: c.Outside,
		Spend:   spent(report.Spent(c.Usage)),
		Actions: each(c.Actions, func(a step.Action) step.Action { return step.Action{Tool: a.Tool, Detail: term.Clean(a.Detail)} }),
	}
	switch {
	case c.Fault != nil:
		out.Trouble = term.Clean(string(c.Fault.Kind) + ": " + c.Fault.Message)
	case c.TimedOut:
		out.Trouble = "It ran out of time."
	case c.Blocked != "":
		out.Trouble = "It gave up: " + term.Clean(c.Blocked)
	}
	return out
}

func checkOf(c step.Check) check {
	output := strings.Trim(strings.TrimRight(c.Stdout.Text, "\n")+"\n"+c.Stderr.Text, "\n")
	return check{c.Criterion, c.Hint, c.Passed, c.Reason, term.Clean(c.Message), c.Duration.Milliseconds(), term.Clean(output)}
}
