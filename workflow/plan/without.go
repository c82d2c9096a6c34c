package plan

import (
	"cmp"
	"slices"
)

// Without returns the task less those of the retirements that are its own.
// Criteria keep their places, so one may be left with no hint.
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

// SameBrief reports whether two versions of a task ask the same of an agent in
// their description and requirements, which no hint checks. A task without a
// description is described by its title.
func SameBrief(a, b Task) bool {
	return sameProse(cmp.Or(a.Description, a.Title), cmp.Or(b.Description, b.Title)) && slices.EqualFunc(a.Requirements, b.Requirements, sameRequirement)
}
