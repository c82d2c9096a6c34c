package term

import (
	"cmp"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// Silent is a Progress that shows nothing, but what a run is waiting for.
type Silent struct{ Screen *Screen }

// Waiting warns, since the run would otherwise seem to hang.
func (s Silent) Waiting(task plan.TaskID, forWhat string) {
	s.Screen.Warnf("%s is waiting for %s", cmp.Or(task, "the run"), forWhat)
}

// WantsOutput reports that it does not.
func (Silent) WantsOutput() bool { return false }

// Doing implements step.Progress.
func (Silent) Doing(step.Header, string) {}

// Acted implements step.Progress.
func (Silent) Acted(step.Header, step.Action) {}

// Output implements step.Progress.
func (Silent) Output(step.Header, []byte) {}

// Checked implements step.Progress.
func (Silent) Checked(step.Header, step.Check) {}

// Happened ignores an event.
func (Silent) Happened(workflow.Event, *report.Run) {}

// Header ignores the start of a settled task's checks.
func (Silent) Header(*report.Task) {}

// Checking ignores the start of a task's checks.
func (Silent) Checking(plan.Task) {}
