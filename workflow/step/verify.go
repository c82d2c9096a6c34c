package step

import "github.com/tenaz/tenaz/workflow/plan"

// PreflightInput is what checking a task before any agent call needs.
type PreflightInput struct {
	// Leftovers are failed attempts' edits that may still be in the tree.
	Leftovers []Edits `json:"leftovers,omitempty"`
}

// Checked is the result of a pre-flight or a verify step.
type Checked struct {
	Checks []Check `json:"checks"`
	// Violations are the frozen paths that differ from the base.
	Violations []string `json:"violations,omitempty"`
	// Unresolved are the conflicted files that still hold markers.
	Unresolved []string `json:"unresolved,omitempty"`
	// Base is what the task is measured from now. After a pre-flight its tree is
	// the result's, unless the task answers for leftovers.
	Base Base `json:"base"`
	// Suspect says that a green pre-flight may be an earlier attempt's doing, and
	// has to get past the gates that the attempt did not.
	Suspect bool `json:"suspect,omitempty"`
	// Inherited names the failed tasks whose leftovers it answers for.
	Inherited []plan.TaskID `json:"inherited,omitempty"`
}

// Reason returns why the result is red, or nothing if it is green.
func (c Checked) Reason() plan.Reason {
	switch {
	case len(c.Violations) > 0:
		return plan.FrozenPathModified
	case len(c.Unresolved) > 0:
		return plan.MergeConflict
	case len(Red(c.Checks)) > 0:
		return plan.CriteriaFailed
	}
	return ""
}
