package workflow

import (
	"reflect"
	"slices"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// A hint that fails and later passes on the same tree raises a finding. Either it is flaky, or it
// passes because of something that no commit will hold.

// HintOnTree names one hint of a task, as checked on one tree. Task is empty for
// the completion gate.
type HintOnTree struct {
	Tree      step.Tree   `json:"tree"`
	Task      plan.TaskID `json:"task,omitempty"`
	Criterion int         `json:"criterion"`
	Hint      string      `json:"hint"`
}

func flakyFinding(hint string) step.Finding {
	return step.Finding{
		Guard:   step.FlakyCheck,
		Message: "[" + hint + "] was red and then green on the same tree, so it is flaky or rests on something outside the tree",
	}
}

// verdicts returns the hints that a step checked, split into those that failed and those that passed.
func (s *State) verdicts(h step.Header, r step.Result) (red, green []HintOnTree) {
	add := func(task plan.TaskID, checks ...step.Check) {
		for _, c := range checks {
			hint := HintOnTree{Tree: r.Tree, Task: task, Criterion: c.Criterion, Hint: c.Hint}
			if c.Passed {
				green = append(green, hint)
			} else if c.Reason != plan.NotRun {
				red = append(red, hint)
			}
		}
	}
	switch {
	case r.Interrupted:
	case r.Checked != nil:
		add(h.TaskID, r.Checked.Checks...)
	case r.Completed != nil && h.Placement == step.InPlace:
		add("", r.Completed.GateChecks()...)
		unmet := unmetByTask(r.Completed.Unmet)
		for _, t := range s.toRecheck() {
			add(t.ID, recheckVerdicts(s.withoutRetired(t), unmet[t.ID])...)
		}
	}
	return red, green
}

// recheckVerdicts returns a check for each hint, which is green unless it has regressed.
func recheckVerdicts(t plan.Task, unmet []step.UnmetHint) []step.Check {
	var checks []step.Check
	for i, c := range t.Criteria {
		for _, h := range c.Hints {
			check := step.Check{Criterion: i, Hint: h.Text, Passed: true}
			for _, l := range unmet {
				if l.Kind == step.Regressed && l.Check.Criterion == i && l.Check.Hint == h.Text {
					check = l.Check
				}
			}
			checks = append(checks, check)
		}
	}
	return checks
}

// flakyFindings returns a finding for each hint that a result turns from red to green.
func (s *State) flakyFindings(h step.Header, r step.Result) []Event {
	var events []Event
	red, green := s.verdicts(h, r)
	for _, hint := range green {
		// A criterion may have the same hint twice, with a command in between that changes its result.
		if !s.wasRed(hint, h.Input) || slices.Contains(red, hint) {
			continue
		}
		task := hint.Task
		if task == "" {
			task = s.lastTask().ID
		}
		events = append(events, Event{FindingRaised: &FindingRaised{Task: task, Finding: flakyFinding(hint.Hint)}})
	}
	return events
}

// wasRed reports whether a hint was red on the tree that its step left, or on the
// one that the step began with. The two differ when a check writes a file.
func (s *State) wasRed(hint HintOnTree, input step.Tree) bool {
	atStart := hint
	atStart.Tree = input
	return s.red[hint] || s.red[atStart]
}

func (s *State) noteVerdicts(h step.Header, r step.Result) {
	red, green := s.verdicts(h, r)
	for _, hint := range green {
		delete(s.red, hint)
		hint.Tree = h.Input
		delete(s.red, hint)
	}
	for _, hint := range red {
		s.red[hint] = true
	}
}

// checksAlike reports whether hints run in the same way under both settings. If not, a hint that changes from red
// to green may have done so because of the settings, and need not be flaky.
func checksAlike(a, b config.Config) bool {
	return a.Defaults.ParallelCriteria == b.Defaults.ParallelCriteria &&
		a.Timeouts.CriterionSeconds == b.Timeouts.CriterionSeconds &&
		a.Timeouts.CompletionSeconds == b.Timeouts.CompletionSeconds &&
		slices.Equal(a.Verification.EnvPassthrough, b.Verification.EnvPassthrough) &&
		a.Workspace.Setup == b.Workspace.Setup &&
		slices.Equal(a.Workspace.Copy, b.Workspace.Copy) &&
		slices.EqualFunc(a.Services, b.Services, func(x, y config.Service) bool { return reflect.DeepEqual(x, y) })
}

// redefinedBy returns a predicate that matches every hint of a task whose list of hints an amended
// plan changes. All of them count, because one hint may prepare for the next.
func redefinedBy(old, amended plan.Plan) func(HintOnTree, bool) bool {
	before, after := hintsByTask(old), hintsByTask(amended)
	return func(h HintOnTree, _ bool) bool { return !slices.Equal(before[h.Task], after[h.Task]) }
}

func hintsByTask(p plan.Plan) map[plan.TaskID][]string {
	hints := map[plan.TaskID][]string{}
	for _, t := range append(slices.Clip(p.Tasks), plan.Task{Criteria: p.Verification}) {
		for _, c := range t.Criteria {
			for _, h := range c.Hints {
				hints[t.ID] = append(hints[t.ID], h.Text)
			}
		}
	}
	return hints
}
