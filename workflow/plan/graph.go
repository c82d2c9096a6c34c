package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
)

func (p *parser) checkGraph() {
	tasks, index := p.plan.Tasks, p.plan.index()
	edges := make([][]int, len(tasks))
	for i, t := range tasks {
		if first := index[t.ID]; first != i && t.ID != "" {
			p.failGraph(i, "", "the id %s is already used on line %d; rename one of the two", quote(string(t.ID)), tasks[first].Line)
		}
		for _, id := range t.DependsOn {
			switch j, ok := index[id]; {
			case id == t.ID:
				p.failGraph(i, keyDependsOn, "the task depends on itself; remove %s from Depends-on", quote(string(id)))
			case !ok:
				p.failGraph(i, keyDependsOn, "Depends-on names %s, which is no task; %s",
					quote(string(id)), p.suggestTask(id, t.ID, index))
			default:
				edges[i] = append(edges[i], j)
			}
		}
	}
	for _, cycle := range cycles(edges) {
		p.failGraph(cycle[0], keyDependsOn, "tasks depend on each other in a cycle: %s; remove one of these dependencies",
			p.cyclePath(cycle))
	}
}

// failGraph reports a problem in how task i refers to others. key is the key at fault, or "" for the heading.
func (p *parser) failGraph(i int, key, format string, args ...any) {
	t := p.plan.Tasks[i]
	p.problems = append(p.problems, Problem{badGraph, cmp.Or(p.keyLines[i][key], t.Line), t.ID, fmt.Sprintf(format, args...)})
}

func (p *parser) suggestTask(id, from TaskID, index map[TaskID]int) string {
	if _, ok := index["task-"+id]; ok {
		return fmt.Sprintf("did you mean %s?", quote("task-"+string(id)))
	}
	others := func() []string {
		return lo.FilterMap(p.plan.Tasks, func(t Task, _ int) (string, bool) { return string(t.ID), t.ID != from })
	}
	return p.suggest(string(id), others, "list ids from this PRD's task headings, with commas between them")
}

func (p *parser) cyclePath(cycle []int) string {
	const most = 20
	var steps []string
	for n, i := range append(cycle, cycle[0]) {
		id := string(p.plan.Tasks[i].ID)
		switch {
		case n == most && len(cycle) > most+1:
			steps = append(steps, fmt.Sprintf("(%d more)", len(cycle)-most-1))
		case n < most || n >= len(cycle)-1:
			steps = append(steps, strings.Trim(quote(id), `"`))
		}
	}
	return strings.Join(steps, " -> ")
}

// cycles finds cycles in a graph, given as the edges from each node. The cycles share no node, and
// there is at least one if the graph has any.
func cycles(edges [][]int) (found [][]int) {
	const unseen, done = 0, -1
	// place[i] is node i's position in path, counting from 1, or else unseen or done.
	place := make([]int, len(edges))
	var path []int
	// taken[n] is the last position, up to n, whose node is in a cycle already found.
	taken := make([]int, len(edges)+1)
	var visit func(int)
	visit = func(i int) {
		path = append(path, i)
		place[i], taken[len(path)] = len(path), taken[len(path)-1]
		for _, j := range edges[i] {
			if place[j] == unseen {
				visit(j)
			} else if place[j] > taken[len(path)] {
				found = append(found, slices.Clone(path[place[j]-1:]))
				for n := place[j]; n <= len(path); n++ {
					taken[n] = n
				}
			}
		}
		place[i], path = done, path[:len(path)-1]
	}
	for i := range edges {
		if place[i] == unseen {
			visit(i)
		}
	}
	return found
}
