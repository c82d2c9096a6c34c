package web

import (
	"context"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow"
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
	// Notes are what people have told the agent. Advice is what the user can do about the task if it has failed.
	Notes   []string `json:"notes"`
	Advice  []string `json:"advice"`
	Shelved bool     `json:"shelved"`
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
	Faults    []string      `json:"faults"`
	Findings  []string      `json:"findings"`
	Notes     []string      `json:"notes"`
	Coverage  *coverage     `json:"coverage"`
	Diagnosis string        `json:"diagnosis"`
	Reviews   []modelReview `json:"reviews"`
	// Diff is the key with which the page asks for the attempt's diff. It is empty if nothing changed.
	Diff  string `json:"diff"`
	spans []report.Span
}

// modelReview is one reading of an attempt's work by the reviewer model.
type modelReview struct {
	Model      string   `json:"model"`
	Objections []string `json:"objections"`
	// Failure says why the reviewer's reply could not be used, if it could not.
	Failure string `json:"failure"`
}

type check struct {
	Criterion  int         `json:"criterion"`
	Hint       string      `json:"hint"`
	Passed     bool        `json:"passed"`
	Reason     plan.Reason `json:"reason"`
	Message    string      `json:"message"`
	DurationMS int64       `json:"duration"`
	Output     string      `json:"output"`
	// Cause is the part of Output that shows the failure, if the check is red and its output is long.
	Cause   string `json:"cause"`
	HeldOut bool   `json:"heldOut"`
}

type coverage struct {
	Status    step.CoverageStatus `json:"status"`
	Red       bool                `json:"red"`
	Words     string              `json:"words"`
	Uncovered []step.FileLines    `json:"uncovered"`
	Details   []string            `json:"details"`
}

func detail(ctx context.Context, record *app.Record, t *report.Task) *taskDetail {
	d := &taskDetail{
		ID: t.ID, Description: t.Description, Spend: spent(t.Spend()), Problems: t.Problems(), Review: t.ReviewItems(), Shelved: t.Shelved,
		Criteria: each(t.Criteria, func(c plan.Criterion) criterion {
			return criterion{c.Text, each(c.Hints, func(h plan.Hint) string { return h.Text })}
		}),
		Attempts: []attempt{}, Notes: t.Notes,
	}
	if r := record.Run(); t.Status == workflow.Failed {
		d.Advice = term.ForFailedTask(r, term.Word(r.PRD.Path), t)
	}
	if len(t.Attempts) == 0 && len(t.Latest.Checks) > 0 {
		d.Attempts = append(d.Attempts, checked(t.Latest, t.Changes()))
	} else if len(t.Preflight) > 0 {
		d.Attempts = append(d.Attempts, attempt{Checks: each(t.Preflight, checkOf)})
	}
	for _, a := range t.Attempts {
		d.Attempts = append(d.Attempts, attemptOf(ctx, record, t, a))
	}
	for _, l := range t.Unmet {
		c := checkOf(l.Check)
		c.Reason, c.Message = "", report.DescribeUnmet(l)
		d.Unmet = append(d.Unmet, c)
	}
	return d
}

func attemptOf(ctx context.Context, record *app.Record, t *report.Task, a *report.Attempt) attempt {
	out := checked(a.Checked, a.Changes)
	out.Number, out.Worker = a.Number, a.Worker
	out.From, out.To = millis(a.StartedAt), millis(a.EndedAt)
	out.Open = a.Verdict == nil
	if !out.Open {
		out.Reason = a.Verdict.Reason
	}
	out.Calls = each(a.Calls, func(c report.Call) call { return callOf(ctx, record, c) })
	for _, c := range record.Run().SideCalls {
		switch {
		case c.Task != t.ID || c.Attempt != a.Number:
		case c.Diagnosis != nil:
			out.Diagnosis = strings.TrimSpace(c.Diagnosis.Hypothesis + "\n\n" + c.Diagnosis.Guidance)
		case c.Purpose == step.Reviewing:
			out.Reviews = append(out.Reviews, modelReview{c.Model.String(), each(c.Objections, step.Finding.String), c.Discarded})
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

// causeLines is how many lines of a stream are shown as the cause of a failure.
const causeLines = 12

func cause(output string) string {
	return strings.Join(report.Cause(term.Clean(output), causeLines), "\n")
}

func checkOf(c step.Check) check {
	both := func(stdout, stderr string) string {
		return strings.Trim(strings.TrimRight(stdout, "\n")+"\n"+stderr, "\n")
	}
	out := check{
		Criterion: c.Criterion, Hint: c.Hint, Passed: c.Passed, Reason: c.Reason, Message: term.Clean(c.Message),
		DurationMS: c.Duration.Milliseconds(), Output: term.Clean(both(c.Stdout.Text, c.Stderr.Text)), HeldOut: c.HeldOut,
	}
	if !c.Passed && strings.Count(out.Output, "\n") >= causeLines {
		out.Cause = both(cause(c.Stdout.Text), cause(c.Stderr.Text))
	}
	return out
}
