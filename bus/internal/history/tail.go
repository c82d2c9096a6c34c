package history

import (
	"context"
	"slices"

	"github.com/tenaz/tenaz/bus/internal/store"
	"github.com/tenaz/tenaz/workflow"
)

// Tail reads a PRD's history as it grows. It connects only during Next, so that a stalled reader is never left
// running the server that other processes depend on.
type Tail struct {
	dir, prd string
	at       History
}

// NewTail returns a tail of the store in dir, which need not exist yet.
func NewTail(dir, prd string) *Tail { return &Tail{dir: dir, prd: prd} }

// Next returns the events since the last call, if any. If the PRD has a new run, they begin with its first
// event.
func (t *Tail) Next(ctx context.Context) ([]workflow.Event, error) {
	names, err := markedRuns(t.dir)
	if err != nil {
		return nil, err
	}
	names = latest(slices.DeleteFunc(names, func(n runName) bool { return n.prd != prdKey(t.prd) }))
	if len(names) == 0 {
		return nil, nil
	}
	if names[0] != t.at.name {
		t.at = History{name: names[0]}
	}
	if marked, err := readMark(t.dir, t.at.name); err == nil && marked <= t.at.records {
		return nil, nil
	}
	if t.at.store, err = store.Open(ctx, t.dir); err != nil {
		return nil, err
	}
	defer t.at.store.Close()
	return t.at.more(ctx)
}

// Count returns how many runs the store in dir has ever had, without connecting to it.
func Count(dir string) int {
	names, _ := markedRuns(dir)
	return len(names)
}
