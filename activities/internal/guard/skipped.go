package guard

import (
	"path"
	"regexp"
	"slices"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/workflow/config"
)

// Without -v, go test prints "ok" for a package whose tests were all skipped. The guards' own runs are
// verbose, so they can see that.

// skippedPackages returns one skipped test for each package in which a run did nothing but skip tests. It
// leaves out the packages that the task did not change, unless the run has no other kind.
func (g *guards) skippedPackages(r results) (tests []*code.Function) {
	for _, s := range r.Suites {
		if s.Runner.SuiteOf == nil || s.Skipped == 0 || s.Passed+s.Failed > 0 {
			continue
		}
		i := slices.IndexFunc(r.order, func(t *code.Function) bool {
			return slices.Contains(r.byTest[t], runner.Skipped) && s.Runner.SuiteOf(g.content, t.Path) == s.Name
		})
		if i >= 0 && (r.Empty() || g.changesCodeBeside(r.order[i])) {
			tests = append(tests, r.order[i])
		}
	}
	return tests
}

// onePerChangedPackage returns the first of the tests from each package that the task changed, so that even
// a run of a few tests shows which of those packages skip theirs.
func (g *guards) onePerChangedPackage(c *criterion, tests []*code.Function) []*code.Function {
	tests = lo.Filter(tests, func(t *code.Function, _ int) bool {
		byPackage := slices.ContainsFunc(c.starts, func(s start) bool { return s.Runner.SuiteOf != nil && s.Runner.Language == t.Language })
		return byPackage && g.changesCodeBeside(t)
	})
	return lo.UniqBy(tests, func(t *code.Function) string { return path.Dir(t.Path) })
}

func (p *project) changesCodeBeside(t *code.Function) bool {
	return slices.ContainsFunc(p.changed, func(c changed) bool {
		return c.Language == t.Language && c.Role == code.Product && path.Dir(c.Path) == path.Dir(t.Path) && !c.changesOnlyProse()
	})
}

// activeComments matches a Go file in which a comment may affect the build.
var activeComments = regexp.MustCompile(`//go:|"C"`)

// changesOnlyProse reports whether an edit is to nothing but comments and layout.
func (c changed) changesOnlyProse() bool {
	return c.Path == c.OldPath && !c.TooLarge && !activeComments.MatchString(c.old.Text+c.now.Text) &&
		slices.EqualFunc(c.old.Tokens, c.now.Tokens, func(a, b code.Token) bool { return a.Text == b.Text })
}

// reportSkippedPackages raises a finding for each package whose tests a criterion skipped, and no other ran.
func (g *guards) reportSkippedPackages(criteria []*criterion) {
	settled := map[string]bool{}
	for _, c := range criteria {
		for t, ran := range c.ran {
			settled[path.Dir(t.Path)] = settled[path.Dir(t.Path)] || ran
		}
	}
	for _, c := range criteria {
		for _, t := range c.skipped {
			if dir := path.Dir(t.Path); !settled[dir] {
				settled[dir] = true
				g.addFinding(config.TestLost, t.Path, t.Line,
					"`%s` skips every test that it selects in this package, such as %.200q; a skipped test proves nothing", c.Command, t.Title())
			}
		}
	}
}
