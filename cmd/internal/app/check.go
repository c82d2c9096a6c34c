package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// Checked is what checking a document found.
type Checked struct {
	Verdicts []report.TaskCheck
	// Manual counts the criteria that only a person can sign off.
	Manual int
}

// CheckWatcher follows checks that are made outside a run.
type CheckWatcher interface {
	step.Progress
	// Checking and Header announce a task before its checks. Project.Check calls the first, and
	// Project.Verify the second.
	Checking(plan.Task)
	Header(*report.Task)
}

// Check runs a document's criteria once, except hints that a later task retires. It calls no agent and
// keeps no state. A line that cannot be run counts as a failed check.
func (p *Project) Check(ctx context.Context, doc Document, w CheckWatcher) (Checked, error) {
	settings, _, err := p.Settings()
	if err != nil {
		return Checked{}, err
	}
	source, err := doc.Read()
	if err != nil {
		return Checked{}, err
	}
	if slices.ContainsFunc(source.Problems, func(p plan.Problem) bool { return !p.Family.NotRunnable() }) {
		return Checked{}, doc.Refuse(source.Problems)
	}
	for _, w := range source.Warnings {
		if !w.Family.NotRunnable() {
			p.Warn("%s", doc.Describe(w))
		}
	}
	tasks := source.Plan.Tasks
	if list := source.Plan.Verification; len(list) > 0 {
		tasks = append(tasks, plan.Task{Title: "Verification", Criteria: activities.WithCompletionTimeout(list, settings)})
	}
	var out Checked
	retired := lo.GroupBy(source.Plan.Retirements(), func(r plan.Retirement) plan.TaskID { return r.Task })
	for _, t := range tasks {
		t = t.Without(retired[t.ID])
		w.Checking(t)
		checks, err := activities.CheckOnce(ctx, p.Checkout, settings, t.Criteria, w)
		if err != nil {
			return Checked{}, cmp.Or(ctx.Err(), err)
		}
		for _, c := range checks {
			out.Verdicts = append(out.Verdicts, report.TaskCheck{Task: t.ID, Line: t.Criteria[c.Criterion].Line, Check: c})
		}
		out.Manual += lo.CountBy(t.Criteria, plan.Criterion.Manual)
	}
	return out, nil
}
