package step

import "github.com/tenaz/tenaz/workflow/plan"

// CompleteInput is what the last step of a run needs.
type CompleteInput struct {
	// Tasks are to be checked again, and are in the order in which they passed.
	Tasks []plan.Task `json:"tasks,omitempty"`
}

// Completed is the verdict on the final tree.
type Completed struct {
	// Gate is the completion command's check, if there is such a command.
	Gate *Check `json:"gate,omitempty"`
}

// Passed reports whether the run may end green.
func (c Completed) Passed() bool {
	return c.Gate == nil || c.Gate.Passed
}
