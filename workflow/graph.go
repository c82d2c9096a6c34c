package workflow

import (
	"cmp"
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
)

// setPlan takes on a plan, keeping what is known of tasks that were in an earlier one.
func (s *State) setPlan(p plan.Plan) {
	if s.tasks == nil {
		s.tasks = make(map[plan.TaskID]*task, len(p.Tasks))
	}
	for _, pt := range p.Tasks {
		t := cmp.Or(s.tasks[pt.ID], &task{status: Pending})
		t.Task, t.dependants, t.retirements = pt, nil, nil
		s.tasks[pt.ID] = t
	}
	s.plan, s.order = p, nil
	for _, id := range p.Order() {
		t := s.tasks[id]
		s.order = append(s.order, t)
		for _, dep := range t.DependsOn {
			s.tasks[dep].dependants = append(s.tasks[dep].dependants, t)
		}
	}
	for _, r := range p.Retirements() {
		s.tasks[r.Task].retirements = append(s.tasks[r.Task].retirements, r)
	}
}

// rebuildLists works out afresh which tasks are selected, ready and doomed.
func (s *State) rebuildLists() {
	s.ready, s.blocked = nil, nil
	selected := s.options.selects(s.plan)
	for rank, t := range s.order {
		t.rank, t.selected, t.waitingFor = rank, selected(t.ID), 0
		for _, dep := range t.DependsOn {
			if !s.tasks[dep].status.Green() {
				t.waitingFor++
			}
		}
		switch {
		case t.status != Pending:
		case s.blocker(t) != "":
			s.blocked = append(s.blocked, t)
		case t.waitingFor == 0 && t.selected:
			s.ready = append(s.ready, t)
		}
	}
	if s.options.JobCount(s.settings) > 1 {
		s.rankByChain()
		slices.SortFunc(s.ready, byRank)
		slices.SortFunc(s.blocked, byRank)
	}
}

func dependenciesIn(p plan.Plan) map[plan.TaskID][]plan.TaskID {
	dependencies := make(map[plan.TaskID][]plan.TaskID, len(p.Tasks))
	for _, t := range p.Tasks {
		dependencies[t.ID] = t.DependsOn
	}
	return dependencies
}

// blocker returns a dependency of t that will not pass, if it has one.
func (s *State) blocker(t *task) plan.TaskID {
	for _, dep := range t.DependsOn {
		if status := s.tasks[dep].status; status == Failed || status == Blocked {
			return dep
		}
	}
	return ""
}

// notifyDependants tells the dependants of a task that it has settled.
func (s *State) notifyDependants(t *task) {
	for _, d := range t.dependants {
		if t.status.Green() {
			d.waitingFor--
		}
		switch {
		case d.status != Pending:
		case !t.status.Green():
			s.blocked = with(s.blocked, d)
		case d.waitingFor == 0 && d.selected:
			s.ready = with(s.ready, d)
		}
	}
}

func byRank(a, b *task) int { return a.rank - b.rank }

// with adds t to a list that is in order, unless it is there.
func with(list []*task, t *task) []*task {
	i, found := slices.BinarySearchFunc(list, t, byRank)
	if found {
		return list
	}
	return slices.Insert(list, i, t)
}

func without(list []*task, t *task) []*task {
	// Nearly always it is the first, which need not move the rest.
	if len(list) > 0 && list[0] == t {
		return list[1:]
	}
	return slices.DeleteFunc(list, func(other *task) bool { return other == t })
}
