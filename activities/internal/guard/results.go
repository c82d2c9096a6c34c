package guard

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/testrun"
)

// results are the outcomes of one run, by name and by test.
type results struct {
	outcome
	byName map[string][]testrun.Outcome
	byTest map[*function][]testrun.Outcome
	// order has the tests of byTest as they were reported.
	order []*function
	// nameless means that some tests passed whose names were not printed.
	nameless bool
}

func (g *guards) results(c *criterion, out outcome) results {
	r := results{outcome: out, byName: map[string][]testrun.Outcome{}, byTest: map[*function][]testrun.Outcome{}}
	indexes := map[change.Language]index{}
	for _, s := range out.Suites {
		if !slices.Contains(c.runners, s.Runner) {
			c.runners = append(c.runners, s.Runner)
		}
		language := s.Runner.Language()
		if _, ok := indexes[language]; !ok {
			indexes[language] = newIndex(g.testsNow(language))
		}
		named := slices.ContainsFunc(s.Tests, func(t testrun.Test) bool { return t.Outcome == testrun.Passed })
		r.nameless = r.nameless || !named && (s.Passed > 0 || s.Runner == testrun.Other)
		for _, t := range s.Tests {
			r.byName[stable(t.Name)] = append(r.byName[stable(t.Name)], t.Outcome)
			tests, part := indexes[language].locate(t.Name)
			if part && language == change.Go {
				continue // its parent speaks for it
			}
			// Namesakes in other packages and files are not meant.
			here := slices.DeleteFunc(slices.Clone(tests), func(f *function) bool {
				return t.File != "" && !sameFile(t.File, f.path) || s.Name != "" && g.goPackage(f.path) != s.Name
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

func (r results) passed(t *function) bool { return slices.Contains(r.byTest[t], testrun.Passed) }
func (r results) failed(t *function) bool { return slices.Contains(r.byTest[t], testrun.Failed) }

// passedAsCases reports whether a test has been given parameters, and passed with all of them.
func (r results) passedAsCases(name string) (passed bool) {
	for other, outcomes := range r.byName {
		if name == "" || !strings.HasPrefix(other, name+"[") && !strings.HasPrefix(other, name+"::case") {
			continue
		}
		if slices.ContainsFunc(outcomes, func(o testrun.Outcome) bool { return o != testrun.Passed }) {
			return false
		}
		passed = true
	}
	return passed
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

// unfinished reports whether a test binary ended before its verdict.
func (r results) unfinished() bool {
	return slices.ContainsFunc(r.Suites, func(s testrun.Suite) bool {
		return s.Runner == testrun.CargoTest && s.Unfinished || s.Runner == testrun.GoTest && s.Uncounted && !s.Red && !s.Unfinished
	})
}

// goPackage returns the import path of a Go file.
func (p *project) goPackage(file string) string {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if module := modfile.ModulePath([]byte(p.read(path.Join(dir, "go.mod")).text)); module != "" {
			return path.Join(module, strings.TrimPrefix(path.Dir(file)+"/", dir+"/"))
		}
		if dir == "." {
			return ""
		}
	}
}
