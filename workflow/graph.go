package workflow

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
)

// setPlan takes on a plan, keeping what is known of tasks that were in the last.
func (s *State) setPlan(p plan.Plan) {
	old := s.tasks
	s.plan = p
	s.tasks = make(map[plan.TaskID]*task, len(p.Tasks))
	for _, pt := range p.Tasks {
		t := old[pt.ID]
		if t == nil {
			t = &task{status: Pending}
		}
		t.Task, t.dependants = pt, nil
		s.tasks[pt.ID] = t
	}
	for _, t := range slices.Clone(s.active) {
		if s.tasks[t.ID] == nil {
			s.abandon(t)
		}
	}
	s.order = nil
	for rank, id := range p.Order() {
		t := s.tasks[id]
		t.rank = rank
		s.order = append(s.order, t)
		for _, dep := range t.DependsOn {
			s.tasks[dep].dependants = append(s.tasks[dep].dependants, t)
		}
	}
}

// abandon takes a task out of progress, remembering its edits.
func (s *State) abandon(t *task) {
	if t.base.Tree != "" {
		s.Abandoned = append(s.Abandoned, s.editsOf(t))
	}
	s.active = without(s.active, t)
}

// survey works out afresh which tasks are selected, ready and doomed.
func (s *State) survey() {
	s.ready, s.doomed = nil, nil
	for _, t := range s.order {
		t.selected = len(s.options.Only) == 0 || slices.Contains(s.options.Only, t.ID)
	}
	for _, t := range slices.Backward(s.order) {
		for _, d := range t.dependants {
			t.selected = t.selected || d.selected
		}
	}
	for _, t := range s.order {
		t.unmet = 0
		for _, dep := range t.DependsOn {
			if !s.tasks[dep].status.Green() {
				t.unmet++
			}
		}
		switch {
		case t.status != Pending:
		case s.blocker(t) != "":
			s.doomed = append(s.doomed, t)
		case t.unmet == 0 && t.selected:
			s.ready = append(s.ready, t)
		}
	}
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

// passOn tells the dependants of a task that it has settled.
func (s *State) passOn(t *task) {
	for _, d := range t.dependants {
		if t.status.Green() {
			d.unmet--
		}
		switch {
		case d.status != Pending:
		case !t.status.Green():
			s.doomed = with(s.doomed, d)
		case d.unmet == 0 && d.selected:
			s.ready = with(s.ready, d)
		}
	}
}

// with adds t to a list that is in order, unless it is there.
func with(list []*task, t *task) []*task {
	i, found := slices.BinarySearchFunc(list, t, func(a, b *task) int { return a.rank - b.rank })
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
