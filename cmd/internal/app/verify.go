package app

import (
	"context"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// Verification is the verdict on a run's settled tasks, on the tree as it is now.
type Verification struct {
	Tasks []Recheck
	// Gates are the checks of the completion gate, if every task holds.
	Gates []step.Check
}

// Recheck is one task's part of it.
type Recheck struct {
	// Task is as the run has recorded it.
	Task *report.Task
	// Status is what it would be on these checks, and Reason why that is failed.
	Status workflow.Status
	Reason plan.Reason
	Red    []step.Check
	// Findings are its open ones.
	Findings []workflow.ReviewItem
}

// Verify checks the run's settled tasks again. It calls no agent and records nothing.
func (p *Project) Verify(ctx context.Context, doc Document, w CheckWatcher) (Verification, error) {
	record, err := p.Load(ctx, doc)
	if err != nil {
		return Verification{}, err
	}
	// Checks beside a live run would trip over its agent, and be blamed on it.
	s, release, err := p.openAlone(ctx, doc)
	if err != nil {
		return Verification{}, err
	}
	defer release()

	executor := s.executor(withHeaders{w, record.Run()})
	gates, failed, err := record.state.Verify(func(s step.Step) (step.Result, error) {
		result, err := executor.Execute(ctx, s)
		if result.Interrupted {
			err = context.Canceled
		}
		return result, err
	})
	if err != nil {
		return Verification{}, err
	}
	out := Verification{Gates: gates}
	for _, t := range record.Run().Tasks {
		now := record.state.View(t.ID)
		r := Recheck{Task: t, Status: now.Status, Reason: now.Reason}
		for _, item := range now.Items {
			if item.Finding && item.SignedOff == nil {
				r.Findings = append(r.Findings, item)
			}
		}
		for _, l := range now.Unmet {
			if l.Kind == step.Regressed {
				r.Red = append(r.Red, l.Check)
			}
		}
		if checked, ok := failed[t.ID]; ok {
			r.takeIn(checked, len(now.Items) > 0)
		}
		if r.Status.Green() || r.Status == workflow.Failed || len(r.Findings) > 0 {
			out.Tasks = append(out.Tasks, r)
		}
	}
	return out, nil
}

// takeIn judges a task that had failed by its checks now. They cannot clear one
// that failed with them green.
func (r *Recheck) takeIn(now step.Checked, needsReview bool) {
	r.Red = step.Red(now.Checks)
	failedOnChecks := r.Reason == plan.CriteriaFailed || r.Reason == plan.FrozenPathModified || r.Reason == plan.AgentBlocked
	switch {
	case now.Reason() != "":
		r.Reason = now.Reason()
	case !failedOnChecks:
	case needsReview:
		r.Status, r.Reason = workflow.PendingReview, ""
	default:
		r.Status, r.Reason = workflow.Passed, ""
	}
}

// withHeaders names each task before the first of its checks.
type withHeaders struct {
	CheckWatcher
	run *report.Run
}

func (w withHeaders) Checked(h step.Header, c step.Check) {
	if t := w.run.Task(h.TaskID); t != nil {
		w.Header(t)
	}
	w.CheckWatcher.Checked(h, c)
}
