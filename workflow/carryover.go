package workflow

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// CarryOver is what a run hands to the run that replaces it after --reset, or after its PRD is renamed. Without it,
// either would end open findings and make an agent's unaccepted edits look like the user's.
type CarryOver struct {
	// Tree, Rules, RunnerSettings and Head are the last that a step reported.
	Tree           step.Tree           `json:"tree,omitempty"`
	Rules          step.Rules          `json:"rules,omitempty"`
	RunnerSettings step.RunnerSettings `json:"held,omitempty"`
	Head           step.Commit         `json:"head,omitempty"`
	// Cut says that a step was running when the last process ended. Call names that step if it was a model call.
	// Abandoned are the edits of interrupted tasks. Leftovers are the edits of failed tasks, and of tasks that
	// passed with a finding.
	Cut       bool         `json:"cut,omitempty"`
	Call      step.ID      `json:"call,omitempty"`
	Abandoned []step.Edits `json:"abandoned,omitempty"`
	Leftovers []step.Edits `json:"leftovers,omitempty"`
	// Rejections and Findings are those that nobody has signed off.
	Rejections map[plan.TaskID]Rejection  `json:"objections,omitempty"`
	Findings   map[plan.TaskID][]*Finding `json:"findings,omitempty"`
	// Red are the hints that were red when last checked.
	Red []HintOnTree `json:"red,omitempty"`
	// Unpublished says that there are lessons in the store, to be written into the tree.
	Unpublished bool `json:"unpublished,omitempty"`
}

// CarryOverTo returns what the run that is about to replace this one has to know.
func (s *State) CarryOverTo(next Started) CarryOver {
	c := s.CarryOver
	c.Cut, c.Call = s.cutOff()
	c.Abandoned = slices.Concat(c.Abandoned, s.openEdits())
	c.RunnerSettings = "" // each run makes its own record

	c.Rejections = map[plan.TaskID]Rejection{}
	c.Findings = map[plan.TaskID][]*Finding{}
	c.Red = nil
	for _, t := range s.order {
		if t.rejection.Stands() {
			c.Rejections[t.ID] = *t.rejection
		}
		if open := t.unsignedFindings(); len(open) > 0 {
			c.Findings[t.ID] = open
		}
	}
	for _, d := range s.redescribed(next.Plan) {
		c.Findings[d.Task] = withFinding(c.Findings[d.Task], Finding{Finding: d.Finding})
	}
	if checksAlike(s.settings, next.Settings) {
		red := maps.Clone(s.red)
		maps.DeleteFunc(red, redefinedBy(s.plan, next.Plan))
		for hint := range red {
			if hint.Tree == s.Tree {
				c.Red = append(c.Red, hint)
			}
		}
	}
	return c
}

// WithoutTrees keeps only the findings and rejections, for when the run's snapshots are lost. Without snapshots an
// undone edit cannot be detected, so only a person's review can close a finding.
func (c CarryOver) WithoutTrees() CarryOver {
	out := CarryOver{Rejections: c.Rejections, Findings: map[plan.TaskID][]*Finding{}}
	for id, findings := range c.Findings {
		for _, f := range findings {
			if !f.Edit.Gone {
				out.Findings[id] = append(out.Findings[id], &Finding{Finding: f.Finding})
			}
		}
	}
	return out
}

// Snapshots returns the trees and ignore rules that the run needs in order to go on.
func (s *State) Snapshots() ([]step.Tree, []step.Rules) {
	trees, rules := []step.Tree{s.Tree, s.startTree}, []step.Rules{s.Rules}
	for _, e := range slices.Concat(s.Abandoned, s.openEdits(), s.Leftovers) {
		trees, rules = append(trees, e.Base, e.Left), append(rules, e.Rules)
	}
	for _, e := range s.findingEdits() {
		trees = append(trees, e.Base, e.Left)
	}
	for _, t := range s.order {
		if t.shelf != nil {
			trees = append(trees, t.shelf.Base, t.shelf.Left)
		}
	}
	for _, t := range s.active {
		trees = append(trees, t.origin, t.tree, t.base.Tree)
	}
	for _, t := range s.recovered {
		trees = append(trees, t.base.Tree, t.passedOn)
	}
	return trees, rules
}

// inherit takes over the findings, rejections and failed hints of the run that this one replaces.
func (s *State) inherit(c CarryOver, at time.Time) {
	for id, rejection := range c.Rejections {
		if t := s.tasks[id]; t != nil {
			rejection.At = cmp.Or(rejection.At, at)
			t.rejection = &rejection
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.Findings)) {
		t := s.tasks[id]
		if t == nil {
			s.adopt(id, c.Findings[id])
			continue
		}
		for _, f := range c.Findings[id] {
			t.findings = append(t.findings, new(*f))
		}
	}
	for _, hint := range c.Red {
		s.red[hint] = true
	}
}
