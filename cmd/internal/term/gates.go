package term

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

func (p *Progress) checked(c step.Checked, h step.Header) {
	if h.Placement == step.Isolated {
		// A task in its own workspace may inherit its own earlier edits. Those are not in the user's checkout,
		// so they need no warning.
		c.Inherited = slices.DeleteFunc(slices.Clone(c.Inherited), func(id plan.TaskID) bool { return id == h.TaskID })
	}
	if len(c.Inherited) > 0 {
		p.say(Yellow, "    unaccepted edits of %s are still in the tree, and are judged with this task;", joinIDs(c.Inherited))
		p.say(Yellow, "    to adopt them as your own, commit them between runs")
	}
	if len(c.Discarded) > 0 {
		p.say(Dim, "    the checks did not see what the agent wrote to ignored paths: %s", Few(c.Discarded))
	}
	for _, f := range c.Findings {
		p.say(Yellow, "    ⚠ %s: %s", f.Guard, f)
	}
	if len(c.Unresolved) > 0 {
		p.fail("conflicts are left in %s", Few(c.Unresolved))
	}
	for i, path := range c.Violations {
		if i == mostListed {
			p.say(Red, "    ✗ and %d more", len(c.Violations)-i)
			break
		}
		p.fail("frozen path changed: %s", path)
	}
}

func joinIDs(ids []plan.TaskID) string { return strings.Trim(fmt.Sprint(ids), "[]") }

func (p *Progress) covered(c step.Covered) {
	switch {
	case c.Red:
		p.fail("coverage: %s", c)
		for _, file := range c.Uncovered[:min(len(c.Uncovered), mostListed)] {
			p.printCut(p.paint(Dim, "      no test runs %s", file))
		}
	case c.Status == step.CoveragePassed:
		p.print(p.paint(Green, "    ✓ "), p.paint(Normal, "coverage: %s", c))
	}
	for _, gap := range c.Gaps {
		p.say(Yellow, "    ⚠ coverage unmeasured: %s", gap)
	}
	for _, f := range c.Findings {
		p.say(Yellow, "    ⚠ %s: %s", f.Guard, f)
	}
}

func (p *Progress) guarded(g step.GateResult) {
	for _, f := range g.Failures {
		p.fail("%s: %s", f.Guard, f)
	}
	for _, f := range g.Findings {
		p.say(Yellow, "    ⚠ %s: %s", f.Guard, f)
	}
}

func (p *Progress) rechecked(c step.Completed) {
	allGreen := true
	for _, l := range c.Unmet {
		switch l.Kind {
		case step.Regressed:
			allGreen = false
			p.fail("%s no longer passes: %s", l.Task, l.Check.Hint)
		case step.Flaky:
			allGreen = false
			p.say(Yellow, "    ⚠ %s: [%s] is %s", l.Task, l.Check.Hint, report.DescribeUnmet(l))
		case step.Superseded:
		}
	}
	if allGreen {
		p.print(p.paint(Green, "    ✓ "), "every passed task's criteria hold on the final tree")
	}
}
