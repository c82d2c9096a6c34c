// Package cover measures how many of the executable lines that a task changed
// its tests run.
//
// It runs the test criteria again in an environment whose hooks instrument any
// runner that they start, however deep in a script. The hooks write into the
// store, and never read the project's own coverage settings.
package cover

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Gate measures changes in one tree.
type Gate struct {
	// Root is the top of the tree, and Store a folder outside it for the gate alone.
	Root, Store string
	Settings    config.Coverage
	// Timeout is for a criterion without its own, before instrumentation slows it.
	Timeout time.Duration
	Runner  proc.Runner
	Env     []string
	// StartServices starts what the hints need.
	StartServices func(context.Context, []plan.Hint) (stop func(), err error)
	// Doing names a slow thing that has just begun.
	Doing func(string)
}

// slowdown is how many times its limit a command may take when instrumented.
const slowdown = 3

// measurement is one use of a gate.
type measurement struct {
	Gate
	// work holds the hooks and what they write.
	work     string
	files    []change.File
	setup    setup
	subjects []*subject
	// proven means that a criterion runs the program itself.
	proven bool
	// starts are the runners that the criteria started.
	starts []start
	// tested are the languages that some test ran, and missing says for which of
	// them a tool was not there.
	tested  map[change.Language]bool
	missing map[change.Language]string
	// silenced says for which of them a process was being measured, and then gave no report.
	silenced map[change.Language]bool
	// broken says why the measurement as a whole cannot be believed, and
	// uninstalled that this is because coverage.command's program was not found.
	broken      string
	uninstalled bool
}

// Measure judges a change, which must be in the tree, by the task's criteria.
// It fails only when ctx ends or Tenaz itself cannot work.
func (g Gate) Measure(ctx context.Context, files []change.File, criteria []plan.Criterion) (step.Covered, error) {
	m := &measurement{
		Gate: g, work: filepath.Join(g.Store, "run"), files: files,
		tested: map[change.Language]bool{}, missing: map[change.Language]string{}, silenced: map[change.Language]bool{},
	}
	var err error
	if m.subjects, err = subjects(files, g.Settings); err != nil {
		return step.Covered{}, err
	}
	var tests []plan.Hint
	for _, c := range criteria {
		for _, h := range c.Hints {
			test, program := purpose(h)
			m.proven = m.proven || program
			if test && !slices.ContainsFunc(tests, func(t plan.Hint) bool { return t.Command == h.Command }) {
				tests = append(tests, h)
			}
			for _, s := range m.subjects {
				s.isEntry = s.isEntry || program && mentions(h.Command, s.Path)
			}
		}
	}
	if m.setup, err = readSetup(files, tests, g.Settings.Command); err != nil {
		return step.Covered{}, err
	}
	if g.Settings.Command != "" && len(m.subjects) > 0 || len(tests) > 0 && len(m.hooked()) > 0 {
		if err := m.collect(ctx, tests); err != nil || ctx.Err() != nil {
			return step.Covered{}, cmp.Or(ctx.Err(), err)
		}
	}
	return m.verdict(), nil
}

// collect runs the tests, and leaves what they ran in the subjects.
func (m *measurement) collect(ctx context.Context, tests []plan.Hint) error {
	if err := os.MkdirAll(m.Store, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(m.Store, "lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	// What is there was left by a step that was killed.
	if err := os.RemoveAll(m.work); err != nil {
		return err
	}
	if err := os.Mkdir(m.work, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(m.work)

	stop, failure := m.StartServices(ctx, tests)
	if failure != nil {
		m.broken = fmt.Sprintf("the tests could not be run again: %v", failure)
		return ctx.Err()
	}
	defer stop()
	if m.Settings.Command != "" {
		if err := m.runOwnCommand(ctx); err != nil || m.broken != "" {
			return err
		}
	}
	languages := m.hooked()
	if len(languages) == 0 {
		return nil
	}
	env, err := m.installHooks(languages)
	if err != nil {
		return err
	}
	for _, h := range tests {
		if err := m.runCriterion(ctx, h, env, languages); err != nil || m.broken != "" {
			return err
		}
	}
	return m.runChangedTests(ctx, env)
}

// hooked returns the changed languages that there are hooks for, and that
// coverage.command has not answered for.
func (m *measurement) hooked() []change.Language {
	var languages []change.Language
	for _, s := range m.subjects {
		if _, ok := cures[s.Language]; ok && s.exempt == "" && !s.reported && !slices.Contains(languages, s.Language) {
			languages = append(languages, s.Language)
		}
	}
	return languages
}
