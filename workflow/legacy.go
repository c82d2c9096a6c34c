package workflow

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// CarryOver is what a run hands to the one that replaces it, so that starting
// over neither ends a doubt nor turns unaccepted edits into the user's own.
type CarryOver struct {
	// Tree, Rules, Held and Head are the last that a step reported.
	Tree           step.Tree           `json:"tree,omitempty"`
	Rules          step.Rules          `json:"rules,omitempty"`
	RunnerSettings step.RunnerSettings `json:"held,omitempty"`
	Head           step.Commit         `json:"head,omitempty"`
	// Cut and Call are as in step.ReconcileInput, and the edits as in step.Unaccepted.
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
	l := s.checkout.CarryOver
	l.Cut, l.Call = s.cutOff()
	l.Abandoned = slices.Concat(l.Abandoned, s.openEdits())
	if len(l.Abandoned)+len(l.Leftovers) == 0 {
		l.RunnerSettings = "" // no agent is suspected of having changed them
	}

	l.Rejections, l.Findings, l.Red = map[plan.TaskID]Rejection{}, map[plan.TaskID][]*Finding{}, nil
	for _, t := range s.order {
		if t.rejection.Stands() {
			l.Rejections[t.ID] = *t.rejection
		}
		if open := t.unsignedFindings(); len(open) > 0 {
			l.Findings[t.ID] = open
		}
	}
	for _, d := range s.redescribed(next.Plan) {
		l.Findings[d.Task] = withFinding(l.Findings[d.Task], Finding{Finding: d.Finding})
	}
	if checksAlike(s.settings, next.Settings) {
		red := maps.Clone(s.red)
		maps.DeleteFunc(red, redefinedBy(s.plan, next.Plan))
		for hint := range red {
			if hint.Tree == s.Tree {
				l.Red = append(l.Red, hint)
			}
		}
	}
	return l
}

// WithoutTrees returns the doubts alone, for when the run's snapshots are lost.
// Only a review can end them then.
func (l CarryOver) WithoutTrees() CarryOver {
	out := CarryOver{Rejections: l.Rejections, Findings: map[plan.TaskID][]*Finding{}}
	for id, findings := range l.Findings {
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
	trees, rules := []step.Tree{s.Tree}, []step.Rules{s.Rules}
	for _, e := range slices.Concat(s.Abandoned, s.openEdits(), s.Leftovers) {
		trees, rules = append(trees, e.Base, e.Left), append(rules, e.Rules)
	}
	for _, e := range s.findingEdits() {
		trees = append(trees, e.Base, e.Left)
	}
	return trees, rules
}

// inherit takes on the doubts of the run that this one replaces.
func (s *State) inherit(l CarryOver, at time.Time) {
	for id, objection := range l.Rejections {
		if t := s.tasks[id]; t != nil {
			objection.At = cmp.Or(objection.At, at)
			t.rejection = &objection
		}
	}
	for _, id := range slices.Sorted(maps.Keys(l.Findings)) {
		t := s.tasks[id]
		if t == nil {
			s.adopt(id, l.Findings[id])
			continue
		}
		for _, f := range l.Findings[id] {
			t.findings = append(t.findings, new(*f))
		}
	}
	for _, hint := range l.Red {
		s.red[hint] = true
	}
}
