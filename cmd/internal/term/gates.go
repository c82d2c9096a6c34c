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
		// Its own came from the shelf, and are in no tree of the user's.
		c.Inherited = slices.DeleteFunc(slices.Clone(c.Inherited), func(id plan.TaskID) bool { return id == h.TaskID })
	}
	if len(c.Inherited) > 0 {
		p.say(yellow, "    unaccepted edits of %s are still in the tree, and are judged with this task;", joinIDs(c.Inherited))
		p.say(yellow, "    to adopt them as your own, commit them between runs")
	}
	if len(c.Unresolved) > 0 {
		p.print(p.paint(red, "    ✗ "), p.paint(normal, "conflicts are left in %s", Few(c.Unresolved)))
	}
	for i, path := range c.Violations {
		if i == mostListed {
			p.say(red, "    ✗ and %d more", len(c.Violations)-i)
			break
		}
		p.print(p.paint(red, "    ✗ "), p.paint(normal, "frozen path changed: %s", path))
	}
}

func joinIDs(ids []plan.TaskID) string { return strings.Trim(fmt.Sprint(ids), "[]") }

func (p *Progress) covered(c step.Covered) {
	switch {
	case c.Red:
		p.print(p.paint(red, "    ✗ "), p.paint(normal, "coverage: %s", c))
		for _, file := range c.Uncovered[:min(len(c.Uncovered), mostListed)] {
			p.printCut(p.paint(dim, "      no test runs %s", file))
		}
	case c.Status == step.CoveragePassed:
		p.print(p.paint(green, "    ✓ "), p.paint(normal, "coverage: %s", c))
	}
	for _, gap := range c.Gaps {
		p.say(yellow, "    ⚠ coverage unmeasured: %s", gap)
	}
	for _, f := range c.Findings {
		p.say(yellow, "    ⚠ %s: %s", f.Guard, f)
	}
}

func (p *Progress) guarded(g step.GateResult) {
	for _, f := range g.Failures {
		p.print(p.paint(red, "    ✗ "), p.paint(normal, "%s: %s", f.Guard, f))
	}
	for _, f := range g.Findings {
		p.say(yellow, "    ⚠ %s: %s", f.Guard, f)
	}
}

func (p *Progress) rechecked(c step.Completed) {
	held := true
	for _, l := range c.Unmet {
		switch l.Kind {
		case step.Regressed:
			held = false
			p.print(p.paint(red, "    ✗ "), p.paint(normal, "%s no longer passes: %s", l.Task, l.Check.Hint))
		case step.Flaky:
			held = false
			p.say(yellow, "    ⚠ %s: [%s] is %s", l.Task, l.Check.Hint, report.DescribeUnmet(l))
		case step.Superseded:
		}
	}
	if held {
		p.print(p.paint(green, "    ✓ "), "every passed task's criteria hold on the final tree")
	}
}
