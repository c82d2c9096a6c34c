package workflow

import (
	"maps"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// An invocation of `tenaz run` that ends by itself checks the passed tasks again in the user's tree. If all tasks
// have passed it uses a complete step, which adds the completion gate, and otherwise a recheck step.
// Tasks with Runs-on labels may pass only on a worker that has those labels, so an isolated recheck
// step for each set of labels comes first.

// recheckResult is the result of a recheck or complete step.
type recheckResult struct {
	step.Completed
	tree    step.Tree
	ignored step.IgnoredStamp
	// thisInvocation is false once the run has been resumed.
	thisInvocation bool
}

// toRecheck returns the tasks that a re-check is about.
func (s *State) toRecheck() []*task {
	var tasks []*task
	for _, t := range s.order {
		if t.status.Green() && (s.settings.Verification.Recheck || t.regressed()) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

func (s *State) allPassed() bool {
	return !slices.ContainsFunc(s.order, func(t *task) bool { return !t.status.Green() })
}

// recheckDue reports whether the passed tasks must be checked again. They need not be if this
// invocation has just done so, or if an earlier one found them all passing on the same tree and ignored files.
func (s *State) recheckDue() bool {
	if g := s.lastRecheck; g != nil && (g.thisInvocation || (g.Passed() && g.tree == s.Tree && g.ignored == s.ignored)) {
		return false
	}
	return s.allPassed() || len(s.toRecheck()) > 0
}

// recheck schedules the next step of a re-check that is due.
func (s *State) recheck() []Event {
	if s.labelsDue() == nil && s.allPassed() {
		return s.schedule(step.Complete, nil)
	}
	return s.schedule(step.Recheck, nil)
}

func labelSet(labels []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(labels))), ",")
}

// labelsDue returns the next set of Runs-on labels whose tasks have yet to be checked on the present tree, or nil.
func (s *State) labelsDue() []string {
	for _, t := range s.toRecheck() {
		if len(t.RunsOn) > 0 && s.labelRechecks[labelSet(t.RunsOn)].tree != s.Tree {
			return t.RunsOn
		}
	}
	return nil
}

// completeInput lists the tasks whose labels are exactly the step's. The step in the user's tree also
// gets the results of the steps on labelled workers.
func (s *State) completeInput(h step.Header) *step.CompleteInput {
	in := &step.CompleteInput{}
	if h.Kind == step.Complete {
		in.Verification = s.plan.Verification
	}
	for _, t := range s.toRecheck() {
		if labelSet(t.RunsOn) == labelSet(h.Labels) {
			in.Tasks = append(in.Tasks, step.PassedTask{ID: t.ID, Criteria: s.withoutRetired(t).Criteria})
			in.Unmet = append(in.Unmet, s.retiredHints(t)...)
		}
	}
	if h.Placement == step.InPlace {
		for _, set := range slices.Sorted(maps.Keys(s.labelRechecks)) {
			in.Unmet = append(in.Unmet, s.labelRechecks[set].Unmet...)
		}
	}
	return in
}

// rechecked records the result of a recheck or complete step.
func (s *State) rechecked(h step.Header, r step.Result) {
	if h.Placement == step.Isolated {
		s.labelRechecks[labelSet(h.Labels)] = recheckResult{Completed: *r.Completed, tree: h.Input}
		return
	}
	s.ignored = r.Ignored
	s.lastRecheck = &recheckResult{Completed: *r.Completed, tree: r.Tree, ignored: r.Ignored, thisInvocation: true}
	unmet := unmetByTask(r.Completed.Unmet)
	for _, t := range s.toRecheck() {
		t.checkedOn, t.unmet = r.Tree, unmet[t.ID]
		for _, l := range t.unmet {
			if l.Kind == step.Flaky {
				t.addFinding(Finding{Finding: flakyFinding(l.Check.Hint)})
			}
		}
	}
}

func unmetByTask(unmet []step.UnmetHint) map[plan.TaskID][]step.UnmetHint {
	byTask := map[plan.TaskID][]step.UnmetHint{}
	for _, l := range unmet {
		byTask[l.Task] = append(byTask[l.Task], l)
	}
	return byTask
}

// published records that lessons were written. That changes the tree, but is no reason to check the
// tasks again.
func (s *State) published(before, after step.Tree) {
	s.acceptedHeals, s.Unpublished = nil, false
	if s.lastRecheck != nil && s.lastRecheck.tree == before {
		s.lastRecheck.tree = after
	}
	for _, t := range s.order {
		if t.checkedOn == before {
			t.checkedOn = after
		}
	}
}
