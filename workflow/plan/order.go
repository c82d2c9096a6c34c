package plan

import (
	"container/heap"
	"slices"
	"sort"
)

// Order lists the tasks so that each follows those it depends on. Of the tasks
// that are ready, the earliest in the PRD always comes next. Tasks that wait on
// a cycle, which Parse refuses, are left out.
func (p Plan) Order() []TaskID {
	index := p.index()
	waiting := make([]int, len(p.Tasks))
	dependants := make([][]int, len(p.Tasks))
	var ready earliest
	for i, t := range p.Tasks {
		for _, id := range t.DependsOn {
			if j, ok := index[id]; ok {
				waiting[i]++
				dependants[j] = append(dependants[j], i)
			}
		}
		if waiting[i] == 0 {
			heap.Push(&ready, i)
		}
	}
	order := make([]TaskID, 0, len(p.Tasks))
	for ready.Len() > 0 {
		i := heap.Pop(&ready).(int)
		order = append(order, p.Tasks[i].ID)
		for _, j := range dependants[i] {
			if waiting[j]--; waiting[j] == 0 {
				heap.Push(&ready, j)
			}
		}
	}
	return order
}

// earliest is a heap of indexes of tasks.
type earliest struct{ sort.IntSlice }

func (e *earliest) Push(i any) { e.IntSlice = append(e.IntSlice, i.(int)) }

func (e *earliest) Pop() any {
	last := e.IntSlice[e.Len()-1]
	e.IntSlice = e.IntSlice[:e.Len()-1]
	return last
}

// index maps each id to the first task that has it.
func (p Plan) index() map[TaskID]int {
	index := make(map[TaskID]int, len(p.Tasks))
	for i, t := range slices.Backward(p.Tasks) {
		index[t.ID] = i
	}
	return index
}
