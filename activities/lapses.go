package activities

import (
	"context"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// lapses checks the passed tasks again, one by one and each in the order of its
// hints, since one hint may build what the next reads.
func (j job) lapses(ctx context.Context) ([]step.Lapse, error) {
	tasks := j.Complete.Tasks
	checker := j.checker()
	checker.OnCheck = nil // only what lapsed is news, and the result says that
	checker.Memo = check.NewMemo(func() (step.Tree, error) { return j.snapshot(j.Base.Rules) })

	byTask := map[plan.TaskID][]step.Lapse{}
	for _, t := range tasks {
		if t.Elsewhere {
			continue
		}
		var err error
		if byTask[t.ID], err = lapsesOf(ctx, checker, t); err != nil {
			return nil, err
		}
	}

	var all []step.Lapse
	for _, t := range tasks {
		all = append(all, byTask[t.ID]...)
	}
	return all, nil
}

// lapsesOf checks a task, and if a hint is red does so a second time. That is all
// of it, since what builds comes before the hint and what cleans up comes after.
func lapsesOf(ctx context.Context, checker check.Checker, t step.PassedTask) ([]step.Lapse, error) {
	first, err := checker.Criteria(ctx, t.Criteria)
	if err != nil || len(step.Red(first)) == 0 {
		return nil, err
	}
	checker.Second = true
	second, err := checker.Criteria(ctx, t.Criteria)
	if err != nil {
		return nil, err
	}
	var lapses []step.Lapse
	for i, c := range first {
		if c.Passed {
			continue
		}
		kind := step.Regressed
		if second[i].Passed {
			kind = step.Flaky
		}
		lapses = append(lapses, step.Lapse{Task: t.ID, Kind: kind, Check: c})
	}
	return lapses, nil
}
