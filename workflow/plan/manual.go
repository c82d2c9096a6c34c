package plan

import "slices"

// HasManual reports whether a person has to sign any of the task's criteria off.
func (t Task) HasManual() bool { return slices.ContainsFunc(t.Criteria, Criterion.Manual) }
