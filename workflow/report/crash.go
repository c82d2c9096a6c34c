package report

import (
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

// crash is an invocation of `tenaz run` that ended without recording its end.
type crash struct {
	// until is the latest time at which the invocation is known to have been running. resumed is when the next
	// invocation began.
	until, resumed time.Time
	// cut are the indexes in Run.stepRuns of the steps that it left open.
	cut []int
}

// crashed closes the open steps at the last recorded event. WasRunning may lengthen them later.
func (r *Run) crashed(resumed time.Time) {
	c, first := crash{until: r.activeAt, resumed: resumed}, len(r.stepRuns)
	r.cutAll(c.until)
	for i := first; i < len(r.stepRuns); i++ {
		c.cut = append(c.cut, i)
	}
	r.crashes = append(r.crashes, c)
}

// collected takes note of a model call's result. If the call began before a crash, its end shows how long the
// crashed invocation went on.
func (r *Run) collected(result step.Result) {
	for _, c := range r.crashes {
		if result.Called != nil && result.Started.Before(c.resumed) {
			r.WasRunning(result.Ended)
		}
	}
}

// WasRunning notes that the run was at work at a time. If that is between the last event of a crashed invocation
// and the resume, the time up to it is added to Worked and to the steps that were open. Otherwise nothing changes.
func (r *Run) WasRunning(at time.Time) {
	for i := range r.crashes {
		if c := &r.crashes[i]; at.After(c.until) && !at.After(c.resumed) {
			r.Worked += at.Sub(c.until)
			c.until = at
			for _, cut := range c.cut {
				r.stepRuns[cut].Ended = at
			}
		}
	}
}
