package check

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Memo lets criteria that have the same commands share one run of them, for as
// long as no check writes a file. Commands that write one are never spared.
type Memo struct {
	mu    sync.Mutex
	watch watch
	// writes counts the looks that found a change.
	writes int
	runs   map[string]memory
}

type memory struct {
	checks []step.Check
	// confirmed says that a second run was red in the same way.
	confirmed bool
}

// NewMemo returns a Memo for a Checker that will run these hints.
func NewMemo(hints []plan.Hint) *Memo {
	return &Memo{watch: newWatch(hints), runs: map[string]memory{}}
}

// Written reports whether a check has made, changed or removed a path that h names.
func (m *Memo) Written(h plan.Hint) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(named(h), func(path string) bool { return m.watch.written[filepath.Clean(path)] })
}

// recall returns the verdicts on the commands, if they are known. If not, run
// the commands and give their verdicts to note. A second run repeats what was
// green, which may be the set-up of what was red.
func (m *Memo) recall(root, commands string, second bool) (known []step.Check, note func([]step.Check)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if run, ok := m.runs[commands]; run.confirmed || ok && !second && len(step.Red(run.checks)) == 0 {
		return run.checks, nil
	}
	if m.watch.seen == nil {
		m.watch.look(root)
	}
	writes := m.writes
	return nil, func(checks []step.Check) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.watch.look(root) {
			m.writes++
			clear(m.runs)
		}
		// A criterion that runs beside this one may have been first to see its write.
		if m.writes == writes && commands != "" {
			checks = slices.DeleteFunc(slices.Clone(checks), func(c step.Check) bool { return c.Kind != plan.Shell })
			same := slices.EqualFunc(checks, m.runs[commands].checks, func(a, b step.Check) bool { return a.Passed == b.Passed })
			m.runs[commands] = memory{checks, second && same && len(step.Red(checks)) > 0}
		}
	}
}

// commandsOf names a criterion's commands, which are spared together or not at
// all. It is empty if they may be what sets up or calls a server.
func (r *round) commandsOf(c plan.Criterion) string {
	var commands []string
	for _, h := range c.Hints {
		if h.Kind == plan.HTTP || r.services.Serves(h) {
			return ""
		}
		if h.Kind == plan.Shell {
			commands = append(commands, h.Text)
		}
	}
	return strings.Join(commands, "\x00")
}

func mayWrite(h plan.Hint) bool { return h.Kind == plan.Shell || h.Kind == plan.HTTP }
