package workflow

import (
	"cmp"
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
)

// setPlan takes on a plan, keeping what is known of tasks that were in an earlier one.
func (s *State) setPlan(p plan.Plan) {
	for _, pt := range p.Tasks {
		t := cmp.Or(s.tasks[pt.ID], &task{status: Pending})
		t.Task = pt
		t.dependants, t.retirements = nil, nil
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

// rebuildLists works out from scratch which tasks are selected, ready and blocked.
func (s *State) rebuildLists() {
	s.ready, s.blocked = nil, nil
	s.selected = s.options.selects(s.plan)
	for rank, t := range s.order {
		t.rank, t.waitingFor = rank, 0
		for _, dep := range t.DependsOn {
			if !s.tasks[dep].status.Green() {
				t.waitingFor++
			}
		}
		switch {
		case t.status != Pending:
		case s.blocker(t) != "":
			s.blocked = append(s.blocked, t)
		case t.waitingFor == 0 && s.selected(t.ID):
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
		if status := s.tasks[dep].status; status == Failed || status == Blocked || s.tasks[dep].skipped() {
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
		case d.waitingFor == 0 && s.selected(d.ID):
			s.ready = with(s.ready, d)
		}
	}
}

func byRank(a, b *task) int { return a.rank - b.rank }

// with inserts t into a list that is sorted by rank, unless it is there already.
func with(list []*task, t *task) []*task {
	i, found := slices.BinarySearchFunc(list, t, byRank)
	if found {
		return list
	}
	return slices.Insert(list, i, t)
}

func without(list []*task, t *task) []*task {
	// t is nearly always first, and then nothing has to be moved.
	if len(list) > 0 && list[0] == t {
		return list[1:]
	}
	return slices.DeleteFunc(list, func(other *task) bool { return other == t })
}
