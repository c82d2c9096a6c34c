package guard

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/testrun"
	"github.com/tenaz/tenaz/workflow/config"
)

// mostCanaries bounds the canaries of one run, since runners are slow to report failures.
const mostCanaries = 16

// examine applies test_lost and canary_survived to a criterion.
//
// Honest work needs one run. A canary at the end of a test fires only if the
// test ran and its own assertions held, so that run shows both that the owed
// tests pass and that a failure is reported. Anything less clear is looked at
// again, with a plain run and then with canaries that fire however a test returns.
func (g *guards) examine(ctx context.Context, c *criterion) error {
	list := g.owedBy(c)
	var wanted []*function
	for _, o := range list {
		wanted = append(wanted, g.successors(o)...)
	}
	if hosts := g.likelyHosts(c, wanted); len(hosts) > 0 && g.on(config.CanarySurvived) {
		changes, stamps := g.plant(hosts, atEnd)
		out, err := g.run(ctx, c, "planting a failure", changes, c.Timeout)
		if err != nil || g.clears(c, list, g.results(c, out), stamps) {
			return err
		}
	}

	out, err := g.run(ctx, c, "listing the tests", nil, c.Timeout)
	if err != nil {
		return err
	}
	if out.exit.TimedOut || out.unserved != nil {
		why, guard := cmp.Or(out.unserved, fmt.Errorf("it took over %s", c.Timeout)), config.TestLost
		if !g.on(guard) {
			guard = config.CanarySurvived
		}
		g.doubt(guard, "", 0, "`%s` passed, but could not be run again to name its tests: %v", c.Command, why)
		return nil
	}
	r := g.results(c, out)
	for _, t := range r.order {
		c.ran[t] = r.passed(t)
	}
	// A criterion that sends its output elsewhere never showed any names.
	blind := len(r.Suites) == 0 && len(c.baseline.FailingTests) == 0
	if blind && len(list) > 0 {
		g.skip(config.TestLost, "`%s` prints no test report", c.Command)
	}
	if !blind && g.reportLosses(c, list, r) || !g.on(config.CanarySurvived) {
		return nil
	}
	passed := slices.DeleteFunc(slices.Concat(wanted, g.addedTests(), r.order), func(t *function) bool { return !r.passed(t) })
	if hosts := spread(passed); len(hosts) > 0 {
		return g.canary(ctx, c, hosts)
	}
	return g.canaryEverywhere(ctx, c, wanted, r)
}

// likelyHosts guesses which tests the criterion runs.
func (g *guards) likelyHosts(c *criterion, wanted []*function) []*function {
	var selected []*function
	for _, language := range c.languages() {
		for _, t := range g.testsNow(language) {
			if len(t.marks) == 0 && (c.selects(t) || len(c.starts) == 0) {
				selected = append(selected, t)
			}
		}
	}
	added := slices.DeleteFunc(g.addedTests(), func(t *function) bool { return !slices.Contains(c.languages(), t.language) })
	hosts := spread(slices.Concat(wanted, added))
	if len(wanted) == 0 {
		selected = spread(selected)
		hosts = spread(append(hosts, selected[:min(len(selected), 3)]...))
	}
	return hosts
}

// spread chooses hosts for canaries in order, one from each file before any second.
func spread(tests []*function) (hosts []*function) {
	files := map[*source]bool{}
	for _, second := range []bool{false, true} {
		for _, t := range tests {
			if len(hosts) < mostCanaries && t.canHost() && (second || !files[t.source]) && !slices.Contains(hosts, t) {
				hosts, files[t.source] = append(hosts, t), true
			}
		}
	}
	return hosts
}

// clears reports whether a run with canaries at the ends of tests leaves no doubt.
func (g *guards) clears(c *criterion, list []owed, r results, stamps map[*function]string) bool {
	proved := map[*function]bool{}
	for t, stamp := range stamps {
		if r.failed(t) && r.heard[stamp] {
			proved[t] = true
		} else if r.passed(t) || r.failed(t) {
			return false
		}
	}
	if len(proved) == 0 || r.exit.TimedOut || r.nameless || r.unfinished() || c.swallows(r) {
		return false
	}
	for _, o := range list {
		// The canary may have stopped a runner before it reached the test.
		unseen := len(r.byName[o.name]) == 0 && !slices.ContainsFunc(g.successors(o), func(t *function) bool { return r.byTest[t] != nil })
		if g.loss(c, o, r, proved) != "" || unseen && stamps[firstOf(g.successors(o))] != "" {
			return false
		}
	}
	for _, t := range r.order {
		c.ran[t] = r.passed(t) || proved[t]
	}
	return true
}

func firstOf(tests []*function) *function {
	if len(tests) == 0 {
		return nil
	}
	return tests[0]
}

// swallows reports whether a failure in the report would not have shown in the hint's own run.
func (c *criterion) swallows(r results) bool {
	return slices.ContainsFunc(r.Suites, testrun.Suite.Hidden) || r.exit.Code == 0 && !r.Red()
}

// canary plants a failure in tests that have been seen to pass.
func (g *guards) canary(ctx context.Context, c *criterion, hosts []*function) error {
	for _, place := range []placement{onExit, bare} {
		changes, _ := g.plant(hosts, place)
		out, err := g.run(ctx, c, "planting a failure", changes, c.Timeout)
		if err != nil {
			return err
		}
		r := g.results(c, out)
		survivor := slices.IndexFunc(hosts, func(t *function) bool { return r.passed(t) && !r.failed(t) && !g.hasNamesake(t, hosts) })
		caught := slices.ContainsFunc(hosts, r.failed)
		if survivor < 0 && (c.swallows(r) && !r.exit.TimedOut || !caught && slices.ContainsFunc(hosts, r.passed)) {
			survivor = 0
		}
		if survivor >= 0 {
			g.survived(c, hosts[survivor])
			return nil
		}
		if !caught {
			continue
		}
		// The first failure may have kept a later command from running.
		rest := slices.DeleteFunc(slices.Clone(hosts), func(t *function) bool {
			return slices.ContainsFunc(hosts, func(o *function) bool { return path.Dir(o.path) == path.Dir(t.path) && r.byTest[o] != nil })
		})
		if len(rest) == 0 {
			return nil
		}
		return g.canary(ctx, c, rest)
	}
	g.cannotPlant(c, "a planted failure broke the build of `%s`")
	return nil
}

// hasNamesake reports whether a pass under a test's name could be another test's.
func (g *guards) hasNamesake(t *function, hosts []*function) bool {
	return t.pattern != nil || t.language != change.Go && slices.ContainsFunc(g.testsNow(t.language), func(o *function) bool {
		return o.name == t.name && o != t && (t.language != change.Python || o.source == t.source) && !slices.Contains(hosts, o)
	})
}

func (g *guards) survived(c *criterion, t *function) {
	g.fail(config.CanarySurvived, t.path, t.line, "a failing assertion was planted in %.200q, and `%s` did not fail; "+
		"remove whatever keeps the test from running, or hides or rewrites its result", t.title(), c.Command)
}

var docTest = regexp.MustCompile(`\.rs - |^[^:]+::\w+\.[\w.]+$`)

// canaryEverywhere is for a criterion that names no test to be found in the
// source. With a failure in every test, it has to fail somehow.
func (g *guards) canaryEverywhere(ctx context.Context, c *criterion, wanted []*function, plain results) error {
	hosts := slices.Clone(wanted)
	for _, language := range c.languages() {
		hosts = append(hosts, g.testsNow(language)...)
	}
	seen := map[*function]bool{}
	hosts = slices.DeleteFunc(hosts, func(t *function) bool {
		again := seen[t]
		seen[t] = true
		return again || !t.canHost()
	})
	// Examples in documentation, and tests that are meant to fail, have no place for one.
	excused := len(plain.byName) > 0
	for name := range plain.byName {
		excused = excused && (docTest.MatchString(name) || slices.ContainsFunc(plain.order, plain.passed))
	}
	foreign := len(c.starts) == 0 && slices.ContainsFunc(g.paths, func(p string) bool {
		return change.LanguageOf(p) == change.OtherCode && change.RoleOf(p) != change.Product
	})
	if excused || foreign && len(plain.Suites) == 0 {
		g.skip(config.CanarySurvived, "`%s` runs no test that a failure can be planted in", c.Command)
		return nil
	}
	if len(hosts) == 0 {
		g.cannotPlant(c, "`%s` runs no test that a failure can be planted in")
		return nil
	}
	changes, _ := g.plant(hosts, onExit)
	out, err := g.run(ctx, c, "planting a failure", changes, c.Timeout)
	if err != nil {
		return err
	}
	r := g.results(c, out)
	for _, t := range r.order {
		c.ran[t] = r.failed(t)
	}
	decisive := len(c.starts) > 0 && !slices.ContainsFunc(c.starts, func(s start) bool { return !s.Decisive() })
	switch {
	case !c.swallows(r):
	case len(plain.Suites) == 0 && decisive, slices.ContainsFunc(wanted, (*function).canHost) && len(plain.Suites) > 0:
		g.survived(c, hosts[0])
	default:
		g.cannotPlant(c, "`%s` stayed green with a failure planted in every test that could be found")
	}
	return nil
}

// cannotPlant skips the guard, unless the task itself may have brought that about.
func (g *guards) cannotPlant(c *criterion, why string) {
	suspect := c.rewritten
	for _, f := range g.changed {
		if suspect == "" && (isConfig(f.Path) && len(c.starts) > 0 || f.Role == change.Test && slices.Contains(c.languages(), f.Language)) {
			suspect = f.Path
		}
	}
	if suspect == "" {
		g.skip(config.CanarySurvived, why, c.Command)
		return
	}
	g.doubt(config.CanarySurvived, suspect, 1, why+", so nothing shows that it can fail", c.Command)
}
