package plan

import (
	"cmp"
	"slices"
)

// Without returns a copy of the task without its retired hints. Criteria keep their positions, so one
// may be left with no hints.
func (t Task) Without(retirements []Retirement) Task {
	if len(retirements) == 0 {
		return t
	}
	t.Criteria = slices.Clone(t.Criteria)
	for i, c := range t.Criteria {
		var kept []Hint
		for n, h := range c.Hints {
			if !slices.ContainsFunc(retirements, func(r Retirement) bool { return r.Task == t.ID && r.Criterion == i && r.Hint == n }) {
				kept = append(kept, h)
			}
		}
		t.Criteria[i].Hints = kept
	}
	return t
}

// SameBrief reports whether two versions of a task have the same description and requirements. The
// title stands in for a missing description.
func SameBrief(a, b Task) bool {
	return sameProse(cmp.Or(a.Description, a.Title), cmp.Or(b.Description, b.Title)) &&
		slices.EqualFunc(a.Requirements, b.Requirements, sameRequirement)
}
