package runner

import "slices"

// Outcome is how a test ended.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
	// Excused is a failure that the test was marked to expect.
	Excused Outcome = "excused"
)

// Test is one result that a runner named.
type Test struct {
	// Name is as the runner spells it, with any enclosing tests and groups.
	Name string
	// File is set only if the runner prints it apart from the name.
	File    string
	Outcome Outcome
}

// Suite is what one summary covers: a Go package, a Rust test binary, or a whole run of any
// other runner.
type Suite struct {
	Runner *Runner
	// Name tells the suites of one run apart, as the import path of a Go package does. It may be
	// empty.
	Name string
	// The counts are the runner's own. Go's are of top-level tests.
	Passed, Failed, Skipped, Excused int
	// Red means that the runner reported a failure, which may be a failure to build.
	Red bool
	// Uncounted means that tests ran but the output does not say how many.
	Uncounted bool
	// NoFiles marks a package without test files, which counts neither for nor against the run.
	NoFiles bool
	// Unfinished means that the output ends before the summary.
	Unfinished bool
	// Hidden means that a test binary failed, but hid that from the runner's exit code.
	Hidden bool
	// Tests are the results that were named: all of them when the runner is
	// verbose, and otherwise the failures.
	Tests []Test

	// rejected means that the runner reported the suite as failed, and so must have exited
	// non-zero.
	rejected bool
	// marksOnly means that pytest printed no summary, so the counts come from its progress marks, such as "..F".
	marksOnly bool
}

// Report is what the runners of one command reported. It leaves out reports that tests merely
// printed.
type Report struct {
	Suites []Suite

	// unwritten says why the JUnit reports that the command had to write cannot be used, if they cannot.
	unwritten string
}

// hasJUnit reports whether the command wrote a JUnit report.
func (r Report) hasJUnit() bool {
	return slices.ContainsFunc(r.Suites, func(s Suite) bool { return s.Runner == junit })
}

// counted returns the suites that give the counts: those of JUnit reports, if there are any, since
// the output tells of the same tests.
func (r Report) counted() []Suite {
	if !r.hasJUnit() {
		return r.Suites
	}
	return slices.DeleteFunc(slices.Clone(r.Suites), func(s Suite) bool { return s.Runner != junit })
}

// ran counts the tests that passed or failed.
func (r Report) ran() int {
	n := 0
	for _, s := range r.counted() {
		n += s.Passed + s.Failed
	}
	return n
}

// Red reports whether any runner reported a failure.
func (r Report) Red() bool {
	return slices.ContainsFunc(r.Suites, func(s Suite) bool { return s.Red })
}

// Empty reports whether no suite ran a test, and at least one is known to have been empty.
func (r Report) Empty() bool {
	empty := false
	for _, s := range r.counted() {
		if s.Uncounted || s.Passed+s.Failed+s.Excused > 0 {
			return false
		}
		empty = empty || !s.NoFiles
	}
	return empty && !r.Red()
}

// Failing returns the names of the failed tests, sorted and without repeats. If the output and a
// JUnit report both name failures, it returns the output's names, which the guards can find in the source.
func (r Report) Failing() []string {
	var names, written []string
	for _, s := range r.Suites {
		for _, t := range s.Tests {
			if t.Outcome == Failed && s.Runner == junit {
				written = append(written, t.Name)
			} else if t.Outcome == Failed {
				names = append(names, t.Name)
			}
		}
	}
	if len(names) == 0 {
		names = written
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// StoppedEarly reports whether the suite's process exited before its tests had ended.
func (s Suite) StoppedEarly() bool { return s.Runner.stoppedEarly != nil && s.Runner.stoppedEarly(s) }

// count adds one result to the counts.
func (s *Suite) count(o Outcome) {
	switch o {
	case Passed:
		s.Passed++
	case Failed:
		s.Failed++
	case Skipped:
		s.Skipped++
	case Excused:
		s.Excused++
	}
}

// nameFailures replaces the failed tests with the runner's closing list of failures, if it
// printed one.
func (s *Suite) nameFailures(names []string) {
	if len(names) > 0 {
		s.Tests = slices.DeleteFunc(s.Tests, func(t Test) bool { return t.Outcome == Failed })
	}
	for _, name := range names {
		s.Tests = append(s.Tests, Test{Name: name, Outcome: Failed})
	}
}

// dropQuotedFailures removes every failure from a green suite, where it can only have been a
// test's own output. It also removes repeats of a failure.
func (s *Suite) dropQuotedFailures() {
	seen := map[Test]bool{}
	s.Tests = slices.DeleteFunc(s.Tests, func(t Test) bool {
		if t.Outcome != Failed {
			return false
		}
		again := seen[t]
		seen[t] = true
		return again || !s.Red
	})
}
