package guard

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/runner"
)

// results are the outcomes of one run, by reported name and by definition in the source.
type results struct {
	outcome
	byName map[string][]runner.Outcome
	byTest map[*code.Function][]runner.Outcome
	// order lists the keys of byTest in the order in which they were reported.
	order []*code.Function
	// nameless means that some tests passed whose names were not printed.
	nameless bool
}

func (g *guards) results(c *criterion, out outcome) results {
	r := results{outcome: out, byName: map[string][]runner.Outcome{}, byTest: map[*code.Function][]runner.Outcome{}}
	indexes := map[*code.Language]index{}
	for _, s := range out.Suites {
		if !slices.Contains(c.runners, s.Runner) {
			c.runners = append(c.runners, s.Runner)
		}
		language := s.Runner.Language
		if _, ok := indexes[language]; !ok {
			indexes[language] = newIndex(g.testsNow(language))
		}
		named := slices.ContainsFunc(s.Tests, func(t runner.Test) bool { return t.Outcome == runner.Passed })
		if !named && (s.Passed > 0 || s.Runner == runner.Other) {
			r.nameless = true
		}
		for _, t := range s.Tests {
			name := runner.StableName(t.Name)
			r.byName[name] = append(r.byName[name], t.Outcome)
			c.reported[name] = c.reported[name] || t.Outcome == runner.Passed || t.Outcome == runner.Failed
			tests, part := indexes[language].locate(t.Name)
			if part && s.Runner.ReportsParents {
				continue // the parent test's result covers its subtests
			}
			// Leave out tests of the same name in other packages and files.
			here := slices.DeleteFunc(slices.Clone(tests), func(f *code.Function) bool {
				otherFile := t.File != "" && !code.SameFile(t.File, f.Path)
				return otherFile || (s.Name != "" && s.Runner.SuiteOf != nil && s.Runner.SuiteOf(g.content, f.Path) != s.Name)
			})
			if len(here) > 0 {
				tests = here
			}
			for _, f := range tests {
				if r.byTest[f] == nil {
					r.order = append(r.order, f)
				}
				r.byTest[f] = append(r.byTest[f], t.Outcome)
			}
		}
	}
	return r
}

func (r results) passed(t *code.Function) bool { return slices.Contains(r.byTest[t], runner.Passed) }
func (r results) failed(t *code.Function) bool { return slices.Contains(r.byTest[t], runner.Failed) }

// passedAsCases reports whether a test has been given parameters, and passed with all of them.
func (r results) passedAsCases(name string) (passed bool) {
	for other, outcomes := range r.byName {
		if name == "" || (!strings.HasPrefix(other, name+"[") && !strings.HasPrefix(other, name+"::case")) {
			continue
		}
		if slices.ContainsFunc(outcomes, func(o runner.Outcome) bool { return o != runner.Passed }) {
			return false
		}
		passed = true
	}
	return passed
}

// hasAsManyCases reports whether name is one case of a test with parameters, such as test_add[args2], and
// at least as many of that test's cases pass now as earlier lists. It compares counts and not names,
// because inserting a case renumbers those after it.
func (r results) hasAsManyCases(name string, earlier []string) bool {
	test, _, isCase := strings.Cut(name, "[")
	ofTest := func(other string) bool { return strings.HasPrefix(other, test+"[") }
	passedNow := lo.CountBy(lo.Keys(r.byName), func(other string) bool {
		return ofTest(other) && slices.Contains(r.byName[other], runner.Passed)
	})
	return isCase && passedNow >= lo.CountBy(earlier, ofTest)
}

// encloses reports whether the name is that of a group of tests that ran.
func (r results) encloses(name string) bool {
	for other := range r.byName {
		if strings.HasPrefix(other, name+" ") || strings.HasPrefix(other, name+"::") {
			return true
		}
	}
	return false
}

// unfinished reports whether a test binary exited before its tests had ended.
func (r results) unfinished() bool { return slices.ContainsFunc(r.Suites, runner.Suite.StoppedEarly) }
