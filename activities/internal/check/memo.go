package check

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
	"github.com/tenaz/tenaz/workflow/step"
)

// Memo caches the verdicts of hints that only run tests, so that tasks can share one run. A verdict is
// reused only on the same tree, and after the same set-up commands. Other hints always run, since they
// may be set-up for later ones.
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
	// confirmed means that the hint failed twice in a row.
	confirmed bool
}

// NewMemo returns an empty Memo. snapshot must return the id of the tree as it is at the time.
func NewMemo(snapshot func() (step.Tree, error)) *Memo {
	return &Memo{snapshot: snapshot, verdicts: map[memoKey]memoEntry{}}
}

// KeepPasses copies in the passing verdicts of an earlier memo, which may be nil.
func (m *Memo) KeepPasses(earlier *Memo) {
	if earlier == nil {
		return
	}
	for key, entry := range earlier.verdicts {
		if entry.check.Passed {
			m.put(key, entry)
		}
	}
}

// OnlyTestsAndReads reports whether the criteria do nothing but run tests and look at files. Any other
// command may set up, or take away, something that tests depend on.
func OnlyTestsAndReads(criteria []plan.Criterion) bool {
	return !slices.ContainsFunc(criteria, func(c plan.Criterion) bool { return slices.ContainsFunc(c.Hints, mayHaveEffects) })
}

func mayHaveEffects(h plan.Hint) bool {
	if h.Kind != plan.Shell {
		return h.Kind == plan.HTTP
	}
	command := runner.Parse(h.Command)
	return command.Invalid || slices.ContainsFunc(command.Calls, func(call shell.Call) bool {
		inv, isRunner := runner.Identify(call)
		return !call.OnlyReads() && (!isRunner || !inv.RunsTests())
	})
}

// reuseOrRun checks a hint, or returns its cached verdict. earlier are the task's hints before it.
func (r *round) reuseOrRun(ctx context.Context, h plan.Hint, earlier []plan.Hint) (step.Check, error) {
	if r.Memo == nil || h.Kind != plan.Shell || h.HeldOut || !runner.Parse(h.Command).OnlyRunners() || r.services.Serves(h) {
		return r.hint(ctx, h)
	}
	before, err := r.Memo.snapshot()
	if err != nil {
		return step.Check{}, err
	}
	key := memoKey{tree: before, setUp: setUpIn(earlier), hint: h.Text}
	last, known := r.Memo.get(key)
	if last.confirmed || (last.check.Passed && !r.Second) {
		return last.check, nil
	}

	check, err := r.hint(ctx, h)
	if err != nil {
		return step.Check{}, err
	}
	if !check.Tested && !namesRunner(h) {
		return check, nil // the npm script or make recipe ran no tests
	}
	after, err := r.Memo.snapshot()
	// A run that changed the tree is not cached, since a later hint may read what it wrote.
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
	command := runner.Parse(h.Command)
	return command.OnlyRunners() && !command.Opaque
}

// setUpIn returns a key for those of the hints that may have changed something outside the tree, such
// as a database.
func setUpIn(hints []plan.Hint) string {
	var texts []string
	for _, h := range hints {
		if h.Kind == plan.HTTP || (h.Kind == plan.Shell && !namesRunner(h)) {
			texts = append(texts, h.Text)
		}
	}
	return strings.Join(texts, "\x00")
}
