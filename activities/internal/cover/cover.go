// Package cover measures how many of the executable lines that a task changed
// its tests run.
//
// It runs the test criteria again with hooks in their environment: wrapper scripts and start-up files that
// turn coverage on in any test runner, however deep in a script it starts. The hooks write into the store,
// and never read the project's own coverage settings.
package cover

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
	"github.com/tenaz/tenaz/workflow/step"
)

// Gate measures changes in one tree.
type Gate struct {
	// Root is the top of the tree. Store is a folder outside the tree that only the gate uses.
	Root, Store string
	// Dir is where this process reads the tree. In a sandbox it differs from Root, which is the path that
	// commands see.
	Dir      string
	Settings config.Coverage
	// Timeout is the time limit of a criterion that has none of its own.
	Timeout time.Duration
	Runner  proc.Runner
	Env     []string
	// StartServices starts what the hints need.
	StartServices func(context.Context, []plan.Hint) (stop func(), err error)
	// Doing reports a slow step as it begins.
	Doing func(string)
}

// slowdown multiplies a command's time limit, since instrumented code runs slower.
const slowdown = 3

// measurement is one use of a gate.
type measurement struct {
	Gate
	// work is the folder for the hooks and for what they write.
	work    string
	files   []change.File
	setup   setup
	targets []*target
	// runsProduct means that a criterion runs the program itself, not only its tests.
	runsProduct bool
	// starts are the runners that the hooks saw the criteria start.
	starts []start
	// tested holds the languages whose tests ran.
	tested map[*code.Language]bool
	// missing says why a language's coverage tool could not be used.
	missing map[*code.Language]string
	// unreported holds the languages in which a measured process exited without a report.
	unreported map[*code.Language]bool
	// notRerun are the changed test files that should have been run again, and could not be.
	notRerun []string
	// failure says why the whole measurement cannot be believed.
	failure string
	// uninstalled means that failure is set because the program of coverage.command was not found.
	uninstalled bool
}

// Measure judges a change, which must be in the tree, by the task's criteria.
// It fails only when ctx ends or Tenaz itself cannot work.
func (g Gate) Measure(ctx context.Context, files []change.File, criteria []plan.Criterion) (step.Covered, error) {
	m := &measurement{
		Gate: g, work: filepath.Join(g.Store, "run"), files: files,
		tested: map[*code.Language]bool{}, missing: map[*code.Language]string{}, unreported: map[*code.Language]bool{},
	}
	var err error
	if m.targets, err = targets(files, g.Settings); err != nil {
		return step.Covered{}, err
	}
	var tests []plan.Hint
	for _, c := range criteria {
		for _, h := range c.Hints {
			test, program := purpose(h)
			m.runsProduct = m.runsProduct || program
			if test && !slices.ContainsFunc(tests, func(t plan.Hint) bool { return t.Command == h.Command }) {
				tests = append(tests, h)
			}
			for _, s := range m.targets {
				if program && mentions(h.Command, s.Path) {
					s.IsEntry = true
				}
			}
		}
	}
	if m.setup, err = readSetup(files, tests, g.Settings.Command); err != nil {
		return step.Covered{}, err
	}
	if (g.Settings.Command != "" && len(m.targets) > 0) || (len(tests) > 0 && len(m.hookedLanguages()) > 0) {
		if err := m.collect(ctx, tests); err != nil || ctx.Err() != nil {
			return step.Covered{}, cmp.Or(ctx.Err(), err)
		}
	}
	return m.verdict(), nil
}

// collect runs the tests, and records in the targets which lines ran.
func (m *measurement) collect(ctx context.Context, tests []plan.Hint) error {
	if err := os.MkdirAll(m.Store, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(m.Store, "lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	// Anything in the folder was left by a step that was killed.
	if err := os.RemoveAll(m.work); err != nil {
		return err
	}
	if err := os.Mkdir(m.work, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(m.work)

	stop, failure := m.StartServices(ctx, tests)
	if failure != nil {
		m.failure = fmt.Sprintf("the tests could not be run again: %v", failure)
		return ctx.Err()
	}
	defer stop()
	if m.Settings.Command != "" {
		if err := m.runCustomCommand(ctx); err != nil || m.failure != "" {
			return err
		}
	}
	languages := m.hookedLanguages()
	if len(languages) == 0 {
		return nil
	}
	env, err := m.installHooks(languages)
	if err != nil {
		return err
	}
	for _, h := range tests {
		if passed, err := m.runChangedTestsOf(ctx, h, env); err != nil || (passed && m.isMet()) {
			return err
		}
		if err := m.runCriterion(ctx, h, env, languages); err != nil || m.failure != "" || m.isMet() {
			return err
		}
	}
	return m.runChangedTests(ctx, env)
}

// isMet reports whether the tests so far meet the threshold with no change left unmeasured, so that no more
// tests need to run.
func (m *measurement) isMet() bool {
	c := m.verdict()
	return c.Status == step.CoveragePassed && len(c.Gaps) == 0
}

// hookedLanguages returns the changed languages that Tenaz must measure with its own hooks,
// because coverage.command has not reported on them.
func (m *measurement) hookedLanguages() []*code.Language {
	var languages []*code.Language
	for _, s := range m.targets {
		if s.Language.Coverage != nil && s.exempt == "" && !s.byCommand && !slices.Contains(languages, s.Language) {
			languages = append(languages, s.Language)
		}
	}
	return languages
}

// purpose reports whether a hint may run tests, and whether it runs the product itself.
func purpose(h plan.Hint) (tests, product bool) {
	if h.Kind != plan.Shell {
		return false, h.Kind == plan.HTTP
	}
	tests, product = runner.Parse(h.Command).Purpose()
	return tests || h.MinTests > 0 || h.JUnit != "", product
}

// mentions reports whether a command names a file, in any folder.
func mentions(command, name string) bool {
	return slices.ContainsFunc(shell.Parse(command).Words, func(word string) bool { return path.Base(word) == path.Base(name) })
}

// read returns a file of the tree as it is now, or nil.
func (m *measurement) read(name string) []byte {
	content, _ := storage.ReadAtMost(filepath.Join(m.Dir, name), tree.MaxFileBytes)
	return content
}

// readBefore returns a file as it was before the task, or nil.
func (m *measurement) readBefore(name string) []byte {
	for _, f := range m.files {
		if f.OldPath == name || f.Path == name {
			content, _ := f.Old()
			return content
		}
	}
	return m.read(name)
}
