package check

import (
	"context"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/activities/internal/testrun"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Memo lets tasks share one run of a test runner. A verdict is reused only on
// the same tree, and after the same earlier commands of the task that asks.
// Any other command may be set-up for what follows it, and always runs.
type Memo struct {
	snapshot func() (step.Tree, error)

	mu       sync.Mutex
	verdicts map[memoKey]memoEntry
}

type memoKey struct {
	tree  step.Tree
	setUp string
	hint  string
}

type memoEntry struct {
	check step.Check
	// confirmed says that the runner was red twice in a row.
	confirmed bool
}

// NewMemo returns an empty Memo. snapshot names the tree as it is when called.
func NewMemo(snapshot func() (step.Tree, error)) *Memo {
	return &Memo{snapshot: snapshot, verdicts: map[memoKey]memoEntry{}}
}

// reuseOrRun checks a hint that comes after the given hints of its task.
func (r *round) reuseOrRun(ctx context.Context, h plan.Hint, earlier []plan.Hint) (step.Check, error) {
	if r.Memo == nil || h.Kind != plan.Shell || !testrun.Parse(h.Command).OnlyRunners() || r.services.Serves(h) {
		return r.hint(ctx, h)
	}
	before, err := r.Memo.snapshot()
	if err != nil {
		return step.Check{}, err
	}
	key := memoKey{tree: before, setUp: setUpIn(earlier), hint: h.Text}
	last, known := r.Memo.get(key)
	if last.confirmed || last.check.Passed && !r.Second {
		return last.check, nil
	}

	check, err := r.hint(ctx, h)
	if err != nil {
		return step.Check{}, err
	}
	if !check.Tested && !namesRunner(h) {
		return check, nil // a script that turned out to be something else
	}
	after, err := r.Memo.snapshot()
	// A runner that changes the tree may be writing what a later hint reads.
	if err == nil && after == before {
		r.Memo.put(key, memoEntry{check: check, confirmed: known && !last.check.Passed && !check.Passed})
	}
	return check, err
}

func (m *Memo) get(key memoKey) (memoEntry, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	entry, ok := m.verdicts[key]
	return entry, ok
}

func (m *Memo) put(key memoKey, entry memoEntry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.verdicts[key] = entry
}

// namesRunner reports whether a shell hint does nothing but start runners, with no script in between.
func namesRunner(h plan.Hint) bool {
	command := testrun.Parse(h.Command)
	return command.OnlyRunners() && !command.Opaque()
}

// setUpIn joins the hints that may have changed something that no tree holds.
func setUpIn(hints []plan.Hint) string {
	var texts []string
	for _, h := range hints {
		if h.Kind == plan.HTTP || h.Kind == plan.Shell && !namesRunner(h) {
			texts = append(texts, h.Text)
		}
	}
	return strings.Join(texts, "\x00")
}
