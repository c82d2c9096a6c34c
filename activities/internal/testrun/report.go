// Package testrun finds test runners in a shell command, reads their reports
// from its output, and judges whether its exit code can be believed.
package testrun

import (
	"slices"

	"github.com/tenaz/tenaz/activities/internal/change"
)

// Runner names a program that runs tests.
type Runner string

// The runners.
const (
	GoTest    Runner = "go test"
	CargoTest Runner = "cargo test"
	Pytest    Runner = "pytest"
	Unittest  Runner = "unittest"
	NodeTest  Runner = "node --test"
	Jest      Runner = "jest"
	Vitest    Runner = "vitest"
	// Script is npm test, make test or their like, which may run any runner.
	Script Runner = "script"
	// Other is a runner of which all that is known is that it ran tests.
	Other Runner = "another runner"
)

// Language returns that of the runner's tests, or nothing if it may be any.
func (r Runner) Language() change.Language {
	switch r {
	case GoTest:
		return change.Go
	case CargoTest:
		return change.Rust
	case Pytest, Unittest:
		return change.Python
	case NodeTest, Jest, Vitest:
		return change.JavaScript
	}
	return ""
}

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
	// File is set for jest, whose names leave it out.
	File    string
	Outcome Outcome
}

// Suite is what one closing verdict covers: a Go package, a Rust test binary,
// or a whole run of any other runner.
type Suite struct {
	Runner Runner
	// Name is the import path of a Go package, and otherwise empty.
	Name string
	// The counts are the runner's own. Go's are of top-level tests.
	Passed, Failed, Skipped, Excused int
	// Red means that the runner reported a failure, if only to build.
	Red bool
	// Uncounted means that tests ran but the output does not say how many.
	Uncounted bool
	// NoFiles marks a Go package without test files, which decides nothing.
	NoFiles bool
	// Unfinished means that the output ends before the closing verdict.
	Unfinished bool
	// Tests are the results that were named: all of them when the runner is
	// verbose, and otherwise the failures.
	Tests []Test

	// rejected means that the go command itself failed the package.
	rejected bool
}

// Report is what the runners in one command said, without what their tests
// merely quoted.
type Report struct {
	Suites []Suite
}

// ran counts the tests that passed or failed.
func (r Report) ran() int {
	n := 0
	for _, s := range r.Suites {
		n += s.Passed + s.Failed
	}
	return n
}

// Red reports whether any runner reported a failure.
func (r Report) Red() bool {
	return slices.ContainsFunc(r.Suites, func(s Suite) bool { return s.Red })
}

// Empty reports whether some suite ran no test and none ran any.
func (r Report) Empty() bool {
	empty := false
	for _, s := range r.Suites {
		if s.Red || s.Uncounted || s.Passed+s.Failed+s.Excused > 0 {
			return false
		}
		empty = empty || !s.NoFiles
	}
	return empty
}

// Failing returns the names of the failed tests, sorted and without repeats.
func (r Report) Failing() []string {
	var names []string
	for _, s := range r.Suites {
		for _, t := range s.Tests {
			if t.Outcome == Failed {
				names = append(names, t.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Hidden reports whether a Go test binary hid a failure from the go command.
func (s Suite) Hidden() bool { return s.Runner == GoTest && s.Red && !s.rejected }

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

// nameFailures gives the last word to the runner's closing list of failures, if
// it printed one.
func (s *Suite) nameFailures(names []string) {
	if len(names) > 0 {
		s.Tests = slices.DeleteFunc(s.Tests, func(t Test) bool { return t.Outcome == Failed })
	}
	for _, name := range names {
		s.Tests = append(s.Tests, Test{Name: name, Outcome: Failed})
	}
}

// tidy lets the verdict overrule the lines before it: in a green suite a
// failure was only quoted. It also drops a failure that was named twice.
func (s *Suite) tidy() {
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
