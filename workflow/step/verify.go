package step

import "github.com/tenaz/tenaz/workflow/plan"

// PreflightInput is the input of a pre-flight step.
type PreflightInput struct {
	// Leftovers are edits that may still be in the tree, from attempts that failed or passed with a finding.
	Leftovers []Edits `json:"leftovers,omitempty"`
}

// Checked is the result of a pre-flight or a verify step.
type Checked struct {
	Checks []Check `json:"checks"`
	// Violations are the frozen paths that differ from the base.
	Violations []string `json:"violations,omitempty"`
	// Unresolved are the conflicted files that still hold markers.
	Unresolved []string `json:"unresolved,omitempty"`
	// Base is what the task's change is measured from. After a pre-flight its tree is Result.Tree,
	// unless the task has taken over a failed attempt's edits.
	Base Base `json:"base"`
	// Suspect says that a failed attempt's edits may be why the pre-flight passed, so the gates must
	// still run.
	Suspect bool `json:"suspect,omitempty"`
	// Inherited names the failed tasks whose edits this task has taken over.
	Inherited []plan.TaskID `json:"inherited,omitempty"`
	// Discarded are ignored paths that the agent wrote to. They were put back before the checks ran.
	Discarded []string `json:"discarded,omitempty"`
	// Findings are reasons to doubt work that was done in the user's checkout.
	Findings []Finding `json:"findings,omitempty"`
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
