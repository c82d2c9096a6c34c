package views

import (
	"slices"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// withoutHeldOut returns the event without the output of held-out tests. It copies what it changes, because a
// live run's engine and terminal share the event.
func withoutHeldOut(e workflow.Event) workflow.Event {
	if e.Finished == nil {
		return e
	}
	r := *e.Finished
	if r.Checked != nil {
		r.Checked = new(*r.Checked)
		r.Checked.Checks = forLog(r.Checked.Checks)
	}
	if r.Completed != nil {
		r.Completed = new(*r.Completed)
		r.Completed.Verification, r.Completed.Unmet = forLog(r.Completed.Verification), slices.Clone(r.Completed.Unmet)
		for i, unmet := range r.Completed.Unmet {
			r.Completed.Unmet[i].Check = unmet.Check.ForLog()
		}
	}
	e.Finished = &r
	return e
}

func forLog(checks []step.Check) []step.Check {
	checks = slices.Clone(checks)
	for i, c := range checks {
		checks[i] = c.ForLog()
	}
	return checks
}
