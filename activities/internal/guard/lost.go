package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/workflow/config"
)

// requiredTest is a test that did not pass before the task, and so must pass now.
type requiredTest struct {
	// name is as the runner reported it. It is empty if the tests did not build, and this one was
	// found in the source.
	name string
	// old are its definitions before the task, if they can be found.
	old []*code.Function
	// part means that the name is that of a case or subtest. The test computes it, so it may change with the code.
	part bool
	// unsure means that the criterion may have been red for some other reason than this test.
	unsure bool
}

// cutList matches the entry that stands for the rest of a list of failing tests that was too long.
var cutList = regexp.MustCompile(`^\(\d+ more\)$`)

// requiredBy returns the tests that a criterion must pass because they did not pass before the task.
func (g *guards) requiredBy(c *criterion) (list []requiredTest) {
	if c.baseline.Passed {
		return nil
	}
	var before []*code.Function
	for _, language := range c.languages() {
		before = append(before, g.testsBefore(language)...)
	}
	x := newIndex(before)
	named := map[*code.Function]bool{}
	// unloaded are the files that failed to load. unbuilt means that the tests failed as a whole, as on a
	// build error, and not in any one file.
	var unloaded []string
	unbuilt := len(c.baseline.FailingTests) == 0
	for _, name := range c.baseline.FailingTests {
		tests, part := x.locate(name)
		switch {
		case runner.IsSetUp(name), cutList.MatchString(name):
			unbuilt = true
		case code.IsFileName(name) && (len(tests) == 0 || part):
			unloaded = append(unloaded, name)
		default:
			list = append(list, requiredTest{name: runner.StableName(name), old: tests, part: part && len(tests) > 0})
			for _, t := range tests {
				named[t] = true
			}
		}
	}
	for _, s := range c.starts {
		if s.Runner.Selection == nil && (unbuilt || len(unloaded) > 0) {
			g.skip(config.TestLost, "Tenaz cannot tell which tests `%s` selects", c.Command)
		}
	}
	for _, t := range before {
		inUnloaded := slices.ContainsFunc(unloaded, func(name string) bool { return code.SameFile(name, t.Path) })
		if named[t] || len(t.Marks) > 0 || t.WholeFile || (!unbuilt && !inUnloaded) {
			continue
		}
		if c.selects(t) || (inUnloaded && len(c.starts) == 0) {
			list = append(list, requiredTest{old: []*code.Function{t}})
		}
	}
	if len(c.baseline.FailingTests) == 0 && (len(list) < c.MinTests || c.compound) {
		for i := range list {
			list[i].unsure = true
		}
	}
	return list
}

// successors returns the definitions that a required test has now.
func (g *guards) successors(o requiredTest) (tests []*code.Function) {
	for _, old := range o.old {
		if next := g.successor(old); next != nil {
			tests = append(tests, next)
		}
	}
	return tests
}

// loss says how a required test was lost, or returns "" if it was not. proved holds the tests that ran to
// their ends and failed only because of a canary, a failure that the guards planted there.
func (g *guards) loss(c *criterion, o requiredTest, r results, proved map[*code.Function]bool) string {
	outcomes, next := r.byName[o.name], g.successors(o)
	for _, old := range o.old {
		if t := g.successor(old); t != nil && t.Inverted() && !old.Inverted() {
			return "is now marked to expect a failure"
		}
	}
	if o.name == "" && len(next) > 0 {
		outcomes = r.byTest[next[0]]
	}
	if slices.ContainsFunc(next, func(t *code.Function) bool { return proved[t] }) {
		outcomes = slices.DeleteFunc(slices.Clone(outcomes), func(o runner.Outcome) bool { return o == runner.Failed })
		if len(r.byName[o.name]) > len(outcomes) || o.name == "" {
			outcomes = append(outcomes, runner.Passed)
		}
	}
	has := func(o runner.Outcome) bool { return slices.Contains(outcomes, o) }
	// A test that is known only from the source may never have run. Its absence from the report counts
	// only if the task changed something that could cause it.
	certain := o.name != "" && !o.part
	edited := slices.ContainsFunc(o.old, func(old *code.Function) bool {
		t := g.successor(old)
		return t == nil || t.Path != old.Path || t.NewMark(old) != "" || (o.part && digest(t) != digest(old))
	})
	switch {
	case has(runner.Failed):
		return "fails when the runner is made to name its tests"
	case has(runner.Passed) && (!has(runner.Skipped) || !g.addsSkip() || o.name == ""):
		return ""
	case has(runner.Excused) && (o.name != "" || edited || g.addsSkip()):
		return "is now marked to expect a failure"
	case has(runner.Skipped) && (o.name != "" || edited || g.addsSkip()):
		return "is now skipped"
	case len(outcomes) > 0:
		return ""
	case len(o.old) > 0 && len(next) == 0:
		return "has been deleted or renamed"
	case r.nameless, len(o.old) == 0 && r.encloses(o.name):
		return ""
	case certain, edited, o.name == "" && (len(g.reconfigured) > 0 || c.rewritten != "" || r.unfinished()):
		return noLongerRun
	}
	return ""
}

const noLongerRun = "is no longer run"

const skipWords = `Skip|Skipf|SkipNow|SkipTest|skip|skipTest|skipif|skipIf|skipUnless|importorskip|xfail|todo|only`

var skipWord = regexp.MustCompile(`^(` + skipWords + `)$`)

// addsSkip reports whether the task wrote a way to skip a test, anywhere.
func (p *project) addsSkip() bool {
	count := func(s *code.Source) (n int) {
		for _, t := range s.Tokens {
			if skipWord.MatchString(t.Text) {
				n++
			}
		}
		return n
	}
	return slices.ContainsFunc(p.changed, func(c changed) bool {
		return !c.Language.Guards.SkipsByAttribute && count(c.now) > count(c.old)
	})
}

// reportLosses judges a run without canaries, and reports whether a test was lost.
func (g *guards) reportLosses(c *criterion, list []requiredTest, r results) (lost bool) {
	if r.nameless && len(list) > 0 {
		g.skip(config.TestLost, "`%s` could not be made to name its tests", c.Command)
	}
	var parents []string
	for _, o := range list {
		what := g.loss(c, o, r, nil)
		if what == "" || slices.ContainsFunc(parents, func(p string) bool { return strings.HasPrefix(o.name, p+"/") }) {
			continue
		}
		name := o.name
		path, line := "", 0
		if tests := append(g.successors(o), o.old...); len(tests) > 0 {
			path, line = tests[0].Path, tests[0].Line
			if name == "" {
				name = tests[0].Title()
			}
		}
		if r.passedAsCases(o.name) && what == noLongerRun {
			g.addFinding(config.TestLost, path, line, "%.200q now passes as a set of cases; see that the one that failed is among them", name)
			continue
		}
		parents = append(parents, name)
		if o.unsure {
			// If the test is gone, it may only have been renamed. test_weakened decides that.
			if len(g.successors(o)) > 0 {
				g.addFinding(config.TestLost, path, line, "%.200q %s", name, what)
			}
			continue
		}
		lost = true
		g.fail(config.TestLost, path, line,
			"%.200q was not passing before the task and %s; `%s` must run it, and it must pass", name, what, c.Command)
	}
	return lost && g.on(config.TestLost)
}
