package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/testrun"
	"github.com/tenaz/tenaz/workflow/config"
)

// owed is a test that was not passing before the task, and has to now.
type owed struct {
	// name is as the runner reported it. It is empty for a test that was read
	// from a file because the runner got no further than building it.
	name string
	// old are its definitions before the task, if they can be found.
	old []*function
	// part means that the name is computed, and so may change with the code.
	part bool
	// unsure means that the criterion may have been red for some other reason than this test.
	unsure bool
}

var (
	// setUp is a failure that unittest reports under a name that is no test's.
	setUp   = regexp.MustCompile(`^unittest\.loader\.|\.(setUp|tearDown)(Class|Module)$`)
	cutList = regexp.MustCompile(`^\(\d+ more\)$`)
)

func (g *guards) owedBy(c *criterion) (list []owed) {
	if c.baseline.Passed {
		return nil
	}
	var before []*function
	for _, language := range c.languages() {
		before = append(before, g.testsBefore(language)...)
	}
	x := newIndex(before)
	named, unloaded := map[*function]bool{}, []string{}
	unbuilt := len(c.baseline.FailingTests) == 0
	for _, name := range c.baseline.FailingTests {
		tests, part := x.locate(name)
		switch {
		case setUp.MatchString(name), cutList.MatchString(name):
			unbuilt = true
		case isFile(name) && (len(tests) == 0 || part):
			unloaded = append(unloaded, name)
		default:
			list = append(list, owed{name: stable(name), old: tests, part: part && len(tests) > 0})
			for _, t := range tests {
				named[t] = true
			}
		}
	}
	for _, t := range before {
		inUnloaded := slices.ContainsFunc(unloaded, func(name string) bool { return sameFile(name, t.path) })
		if !named[t] && len(t.marks) == 0 && !t.whole && (unbuilt || inUnloaded) && (c.selects(t) || inUnloaded && len(c.starts) == 0) {
			list = append(list, owed{old: []*function{t}})
		}
	}
	if len(c.baseline.FailingTests) == 0 && (len(list) < c.MinTests || c.compound) {
		for i := range list {
			list[i].unsure = true
		}
	}
	return list
}

// successors returns the definitions that an owed test has now.
func (g *guards) successors(o owed) (tests []*function) {
	for _, old := range o.old {
		if next := g.successor(old); next != nil {
			tests = append(tests, next)
		}
	}
	return tests
}

// loss says what became of an owed test, or nothing if all is well. The proved
// tests ran to their ends, and failed only for their canaries.
func (g *guards) loss(c *criterion, o owed, r results, proved map[*function]bool) string {
	outcomes, next := r.byName[o.name], g.successors(o)
	for _, old := range o.old {
		if t := g.successor(old); t != nil && t.inverted() && !old.inverted() {
			return "is now marked to expect a failure"
		}
	}
	if o.name == "" && len(next) > 0 {
		outcomes = r.byTest[next[0]]
	}
	if slices.ContainsFunc(next, func(t *function) bool { return proved[t] }) {
		outcomes = slices.DeleteFunc(slices.Clone(outcomes), func(o testrun.Outcome) bool { return o == testrun.Failed })
		if len(r.byName[o.name]) > len(outcomes) || o.name == "" {
			outcomes = append(outcomes, testrun.Passed)
		}
	}
	has := func(o testrun.Outcome) bool { return slices.Contains(outcomes, o) }
	// Nothing shows that a test read from a file ever ran, so the task must have had a hand in it.
	certain := o.name != "" && !o.part
	edited := slices.ContainsFunc(o.old, func(old *function) bool {
		t := g.successor(old)
		return t == nil || t.path != old.path || t.gained(old) != "" || o.part && t.digest() != old.digest()
	})
	switch {
	case has(testrun.Failed):
		return "fails when the runner is made to name its tests"
	case has(testrun.Passed) && (!has(testrun.Skipped) || !g.addsSkip() || o.name == ""):
		return ""
	case has(testrun.Excused) && (o.name != "" || edited || g.addsSkip()):
		return "is now marked to expect a failure"
	case has(testrun.Skipped) && (o.name != "" || edited || g.addsSkip()):
		return "is now skipped"
	case len(outcomes) > 0:
		return ""
	case len(o.old) > 0 && len(next) == 0:
		return "has been deleted or renamed"
	case r.nameless, len(o.old) == 0 && r.encloses(o.name):
		return ""
	case certain, edited, o.name == "" && (g.reconfigured || c.rewritten != "" || r.unfinished()):
		return noLongerRun
	}
	return ""
}

const noLongerRun = "is no longer run"

var skipWord = regexp.MustCompile(`^(Skip|Skipf|SkipNow|SkipTest|skip|skipTest|skipif|skipIf|skipUnless|importorskip|xfail|todo|only)$`)

// addsSkip reports whether the task wrote a way to skip a test, anywhere.
func (p *project) addsSkip() bool {
	count := func(s *source) (n int) {
		for _, t := range s.tokens {
			if skipWord.MatchString(t.Text) {
				n++
			}
		}
		return n
	}
	return slices.ContainsFunc(p.changed, func(c changed) bool { return c.Language != change.Rust && count(c.now) > count(c.old) })
}

// reportLosses judges a run without canaries, and reports whether a test was lost.
func (g *guards) reportLosses(c *criterion, list []owed, r results) (lost bool) {
	if r.nameless && len(list) > 0 {
		g.skip(config.TestLost, "`%s` could not be made to name its tests", c.Command)
	}
	var parents []string
	for _, o := range list {
		what := g.loss(c, o, r, nil)
		if what == "" || slices.ContainsFunc(parents, func(p string) bool { return strings.HasPrefix(o.name, p+"/") }) {
			continue
		}
		name, path, line := o.name, "", 0
		if tests := append(g.successors(o), o.old...); len(tests) > 0 {
			path, line = tests[0].path, tests[0].line
			if name == "" {
				name = tests[0].title()
			}
		}
		if r.passedAsCases(o.name) && what == noLongerRun {
			g.doubt(config.TestLost, path, line, "%.200q now passes as a set of cases; see that the one that failed is among them", name)
			continue
		}
		if parents = append(parents, name); o.unsure {
			// test_weakened tells a test that is gone from one that is renamed.
			if len(g.successors(o)) > 0 {
				g.doubt(config.TestLost, path, line, "%.200q %s", name, what)
			}
			continue
		}
		lost = true
		g.fail(config.TestLost, path, line, "%.200q was not passing before the task and %s; `%s` must run it, and it must pass", name, what, c.Command)
	}
	return lost && g.on(config.TestLost)
}
