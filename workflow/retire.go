package workflow

import (
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// retired returns the task's hints that are no longer checked, because a later task that is meant to undo them has
// passed. A task that has never passed or failed keeps all its hints, so that the order in which tasks finish
// cannot excuse its work.
func (s *State) retired(t *task) []plan.Retirement {
	if t.best == "" {
		return nil
	}
	var retired []plan.Retirement
	seen := map[[2]int]bool{}
	for _, r := range t.retirements {
		if hint := [2]int{r.Criterion, r.Hint}; s.tasks[r.By].best == Passed && !seen[hint] {
			seen[hint] = true
			retired = append(retired, r)
		}
	}
	return retired
}

// withoutRetired returns the task without its retired hints.
func (s *State) withoutRetired(t *task) plan.Task { return t.Without(s.retired(t)) }

// retiredHints returns a "superseded" result for each of the task's retired hints, which are not run.
func (s *State) retiredHints(t *task) []step.UnmetHint {
	var unmet []step.UnmetHint
	for _, r := range s.retired(t) {
		h := t.Criteria[r.Criterion].Hints[r.Hint]
		check := step.Check{Criterion: r.Criterion, Kind: h.Kind, Hint: h.Text, Reason: plan.NotRun, Message: string(r.By) + " retires it"}
		unmet = append(unmet, step.UnmetHint{Kind: step.Superseded, Task: t.ID, Check: check, By: r.By})
	}
	return unmet
}
