package plan

import (
	"cmp"
	"maps"
	"path"
	"slices"
)

// Retirement says that a hint of Task is no longer checked, because the later task By is meant to undo
// it.
type Retirement struct {
	Task TaskID
	// Criterion and Hint are indexes, from 0.
	Criterion, Hint int
	By              TaskID
}

// nearestOpposites limits how many later tasks are listed as retiring one hint by asserting the opposite, such
// as file-absent after file-exists. Without a limit, tasks that add and remove one path in turn would take
// quadratic time.
const nearestOpposites = 8

// Retirements lists the hints that a task later in Order retires, by an exact
// opposite or with Supersedes. A hint appears once for each task that retires
// it. The list is sorted by task in Order, criterion, hint and retiring task.
func (p Plan) Retirements() []Retirement {
	order, index := p.Order(), p.index()
	place := places(order)
	found := map[Retirement]bool{}
	// later maps each assertion about a file to the later tasks that make it, with the nearest task last.
	later := map[claim][]TaskID{}
	for _, id := range slices.Backward(order) {
		t := p.Tasks[index[id]]
		made := map[claim]bool{}
		for i, c := range t.Criteria {
			for j, h := range c.Hints {
				if claim, ok := h.claim(); ok {
					made[claim] = true
					opposed := later[claim.opposite()]
					for _, by := range opposed[max(0, len(opposed)-nearestOpposites):] {
						found[Retirement{id, i, j, by}] = true
					}
				}
			}
		}
		for claim := range made {
			later[claim] = append(later[claim], id)
		}
		for _, s := range t.Supersedes {
			if at, ok := place[s.Task]; ok && at < place[id] {
				for _, r := range s.retirements(p.Tasks[index[s.Task]], id) {
					found[r] = true
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b Retirement) int {
		return cmp.Or(place[a.Task]-place[b.Task], a.Criterion-b.Criterion, a.Hint-b.Hint, place[a.By]-place[b.By])
	})
}

// places maps each task to its position in order.
func places(order []TaskID) map[TaskID]int {
	place := make(map[TaskID]int, len(order))
	for i, id := range order {
		place[id] = i
	}
	return place
}

// claim is what a file or grep hint asserts, ignoring modifiers: that a path, or a pattern in that
// file, is present or absent.
type claim struct {
	path, pattern string
	present       bool
}

func (h Hint) claim() (claim, bool) {
	present, absent := h.Kind == FileExists || h.Kind == Grep, h.Kind == FileAbsent || h.Kind == NoGrep
	return claim{path.Clean(h.Path), h.Pattern, present}, present || absent
}

func (c claim) opposite() claim {
	c.present = !c.present
	return c
}

// Opposes reports whether h is the exact opposite of other.
func (h Hint) Opposes(other Hint) bool {
	mine, ok := h.claim()
	theirs, otherOK := other.claim()
	return ok && otherOK && mine == theirs.opposite()
}

// Without returns a copy of the task without its retired hints. Criteria keep their positions, so one
// may be left with no hints.
func (t Task) Without(retirements []Retirement) Task {
	if len(retirements) == 0 {
		return t
	}
	t.Criteria = slices.Clone(t.Criteria)
	for i, c := range t.Criteria {
		var kept []Hint
		for n, h := range c.Hints {
			if !slices.ContainsFunc(retirements, func(r Retirement) bool { return r.Task == t.ID && r.Criterion == i && r.Hint == n }) {
				kept = append(kept, h)
			}
		}
		t.Criteria[i].Hints = kept
	}
	return t
}
