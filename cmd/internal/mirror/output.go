package mirror

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// withoutOutput returns a copy of the report that holds nothing that a check, an
// agent, a reasoner or a reviewer said. Reason codes and test names take its place.
func (r report) withoutOutput() *report {
	r.Tasks = each(r.Tasks, task.withoutOutput)
	if r.Gate != nil {
		g := *r.Gate
		g.Verification = each(g.Verification, check.withoutOutput)
		if g.Command != nil {
			g.Command = new(g.Command.withoutOutput())
		}
		r.Gate = &g
	}
	return &r
}

func (t task) withoutOutput() task {
	t.Problems = each(t.Problems, problem.withoutOutput)
	t.Problems = slices.CompactFunc(t.Problems, func(a, b problem) bool { return a.What == b.What && a.Why == b.Why })
	t.Problems = slices.DeleteFunc(t.Problems, func(p problem) bool { return p.What == "" })
	t.Review = each(t.Review, reviewItem.withoutOutput)
	if t.Rejection != nil {
		t.Rejection = new(*t.Rejection)
		t.Rejection.withheld = true
	}
	return t
}

func (p problem) withoutOutput() problem {
	switch {
	case p.Hint == "":
		return problem{What: p.Reason}
	case len(p.FailingTests) == 0:
		return problem{What: p.Hint, Why: p.Reason}
	}
	return problem{What: p.Hint, Why: p.Reason + "; failing: " + strings.Join(p.FailingTests, ", ")}
}

func (c check) withoutOutput() check {
	c.Message = c.Reason
	return c
}

// findingCode matches the code with which a finding's text begins.
var findingCode = regexp.MustCompile(`^[a-z_]+:`)

// withoutOutput replaces a finding's text with the code that starts it. A manual criterion is kept whole,
// since its text comes from the PRD.
func (item reviewItem) withoutOutput() reviewItem {
	if item.Finding {
		item.Text = cmp.Or(strings.TrimSuffix(findingCode.FindString(item.Text), ":"), "a finding")
	}
	return item
}

func each[T any](items []T, change func(T) T) []T {
	return lo.Map(items, func(item T, _ int) T { return change(item) })
}
