package tree

import (
	"sync"

	"github.com/tenaz/tenaz/workflow/step"
)

// recentDiffs remembers small differences, since each of a task's steps asks
// for the same one and each answer costs a process.
type recentDiffs struct {
	mu    sync.Mutex
	known map[[2]step.Tree][]delta
}

const maxRecent = 256

func (r *recentDiffs) get(from, to step.Tree) ([]delta, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	deltas, ok := r.known[[2]step.Tree{from, to}]
	return append([]delta(nil), deltas...), ok
}

func (r *recentDiffs) put(from, to step.Tree, deltas []delta) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.known == nil || len(r.known) == maxRecent {
		r.known = map[[2]step.Tree][]delta{}
	}
	if len(deltas) <= maxRecent {
		r.known[[2]step.Tree{from, to}] = append([]delta(nil), deltas...)
	}
}
