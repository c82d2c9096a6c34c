package app

import (
	"context"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// Recheck is a settled task, checked against the tree as it is now.
type Recheck struct {
	Task *report.Task
	step.Checked
}

// Green reports whether the task's checks hold now. They cannot clear a task
// that failed with them green.
func (r Recheck) Green() bool {
	switch r.Task.Reason {
	case "", plan.CriteriaFailed, plan.FrozenPathModified, plan.AgentBlocked:
		return r.Reason() == ""
	}
	return false
}

// Status returns what the task's status would be on these checks alone.
func (r Recheck) Status() workflow.Status {
	switch {
	case !r.Green():
		return workflow.Failed
	case r.Task.Status.Green():
		return r.Task.Status
	case r.Task.HasManual():
		return workflow.PendingReview
	}
	return workflow.Passed
}

// Verify checks the run's settled tasks again. It calls no agent and records nothing.
func (p *Project) Verify(ctx context.Context, doc Document, w CheckWatcher) ([]Recheck, error) {
	record, err := p.Load(ctx, doc)
	if err != nil {
		return nil, err
	}
	// Checks beside a live run would trip over its agent, and be blamed on it.
	s, release, err := p.openAlone(ctx, doc)
	if err != nil {
		return nil, err
	}
	defer release()

	executor := s.executor(w)
	execute := func(s step.Step) (step.Result, error) {
		result, err := executor.Execute(ctx, s)
		if result.Interrupted {
			err = context.Canceled
		}
		return result, err
	}
	reconciled, err := execute(record.state.Reconciliation())
	if err != nil {
		return nil, err
	}
	var rechecks []Recheck
	for _, s := range record.state.Rechecks(reconciled) {
		task := record.Run().Task(s.TaskID)
		w.Header(task)
		result, err := execute(s)
		if err != nil {
			return nil, err
		}
		rechecks = append(rechecks, Recheck{Task: task, Checked: *result.Checked})
	}
	return rechecks, nil
}
