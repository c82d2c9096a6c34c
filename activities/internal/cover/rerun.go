package cover

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/plan"
)

// rerun is one command that runs changed tests.
type rerun struct {
	start
	targets []string
}

// runChangedTestsOf runs a criterion on only the tests that the task added or changed, if it can be
// narrowed to those. passed is false if it cannot be, or if those tests fail. Such a failure is not
// reported, since only a run of the whole criterion may decide that it fails.
func (m *measurement) runChangedTestsOf(ctx context.Context, h plan.Hint, env []string) (passed bool, err error) {
	var tests []*code.Function
	for _, f := range m.files {
		if f.Kind == tree.Deleted || f.Role != code.Test || !m.hasUncovered(f.Language) {
			continue
		}
		file, err := m.testFile(f)
		if err != nil {
			return false, err
		}
		tests = append(tests, file.ChangedTests()...)
	}
	command := runner.Parse(h.Command).Narrow(tests, m.read, true)
	if command == "" {
		return false, nil
	}
	m.Doing("measuring coverage: " + command)
	failure, starts, err := m.instrumented(ctx, m.shell(h, command, env))
	m.noteStarts(starts)
	return failure == "", err
}

func (m *measurement) testFile(f change.File) (runner.TestFile, error) {
	added, _, err := f.Lines()
	content, _ := f.New() // Lines has read it
	return runner.TestFile{Source: f.Language.Parse(f.Path, content), Added: added, Root: m.Root, Files: m.read}, err
}

// runChangedTests runs the tests that the task added or changed, since a criterion's filter
// may leave them out. It does so only for languages with uncovered lines, and ignores failures.
func (m *measurement) runChangedTests(ctx context.Context, env []string) error {
	reruns, err := m.planReruns()
	if err != nil {
		return err
	}
	for _, r := range reruns {
		m.Doing("measuring coverage: the tests that the task changed, with " + r.runner.Name)
		targets := slices.Compact(slices.Sorted(slices.Values(r.targets)))
		if r.runner.JoinTargets != nil {
			targets = r.runner.JoinTargets(targets)
		}
		spec := proc.Spec{Argv: slices.Concat(r.Argv, targets), Dir: r.Dir, Env: slices.Concat(env, r.Env), Timeout: slowdown * m.Timeout}
		if _, _, err := m.instrumented(ctx, spec); err != nil || m.isMet() {
			return err
		}
	}
	return nil
}

// planReruns groups the changed test files into as few commands as can run them.
func (m *measurement) planReruns() (reruns []rerun, err error) {
	for _, f := range m.files {
		mayHoldTests := f.Role == code.Test || (f.Role == code.Product && f.Language.InlineTests != nil)
		if f.Kind == tree.Deleted || !mayHoldTests || !m.hasUncovered(f.Language) {
			continue
		}
		like, ok := m.startFor(f)
		if !ok {
			if slices.ContainsFunc(m.starts, func(s start) bool { return s.language == f.Language }) {
				m.notRerun = append(m.notRerun, f.Path)
			}
			continue
		}
		file, err := m.testFile(f)
		if err != nil {
			return nil, err
		}
		r := rerun{start: like}
		r.Start, r.targets = like.runner.Rerun(like.Start, file)
		if i := slices.IndexFunc(reruns, func(other rerun) bool { return other.Dir == r.Dir && slices.Equal(other.Argv, r.Argv) }); i >= 0 {
			reruns[i].targets = append(reruns[i].targets, r.targets...)
		} else if len(r.targets) > 0 {
			reruns = append(reruns, r)
		}
	}
	return reruns, nil
}

func (m *measurement) hasUncovered(language *code.Language) bool {
	return slices.ContainsFunc(m.targets, func(s *target) bool {
		_, uncovered := s.count()
		return s.Language == language && !s.byCommand && len(uncovered) > 0
	})
}

// startFor returns the recorded start of a runner on which to model the command for a test file. Among the
// runners that can rerun the file's language, it picks the one whose folder is closest above the file.
func (m *measurement) startFor(f change.File) (best start, ok bool) {
	rank := func(s start) int {
		switch {
		case !strings.HasPrefix(filepath.Join(m.Root, f.Path), s.Dir+"/"):
			return 0
		case s.runner.Preferred:
			return 2*len(s.Dir) + 1
		}
		return 2 * len(s.Dir)
	}
	for _, s := range m.starts {
		if s.language == f.Language && s.runner.Rerun != nil && (!ok || rank(s) > rank(best)) {
			best, ok = s, true
		}
	}
	return best, ok
}
