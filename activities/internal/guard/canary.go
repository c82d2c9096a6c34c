package guard

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/workflow/config"
)

// maxCanaries limits the canaries in one run, since runners are slow to report failures.
const maxCanaries = 16

// examine applies test_lost and canary_survived to a criterion.
//
// A canary is a failure planted in a test, which is called its host. A canary at the end of a test
// fires only if the test ran and its own assertions held. So one run with canaries normally shows both
// that the required tests pass and that failures are reported. If that run is unclear, a run without
// canaries follows, and then one with canaries that fire however a test returns.
func (g *guards) examine(ctx context.Context, c *criterion) error {
	if c.baseline.Passed && g.changesOnlyProse() {
		return nil // the criterion passed before the task, with the very same code
	}
	list := g.requiredBy(c)
	var wanted []*code.Function
	for _, o := range list {
		wanted = append(wanted, g.successors(o)...)
	}
	if hosts := g.likelyHosts(c, wanted); len(hosts) > 0 && g.on(config.CanarySurvived) && g.mayEdit(c) {
		if cleared, err := g.tryCanariesAtEnd(ctx, c, list, hosts); cleared || err != nil {
			return err
		}
	}

	out, err := g.listTests(ctx, c, scope{})
	if err != nil {
		return err
	}
	if out.exit.TimedOut || out.serviceErr != nil {
		why := cmp.Or(out.serviceErr, fmt.Errorf("it took over %s", c.Timeout))
		guard := config.TestLost
		if !g.on(guard) {
			guard = config.CanarySurvived
		}
		g.addFinding(guard, "", 0, "`%s` passed, but could not be run again to name its tests: %v", c.Command, why)
		return nil
	}
	r := g.results(c, out)
	c.skipped = g.skippedPackages(r)
	for _, t := range r.order {
		c.ran[t] = r.passed(t)
	}
	// A command that redirects its report has never shown any test names, so none can be missed.
	noReport := len(r.Suites) == 0 && len(c.baseline.FailingTests) == 0
	if noReport && len(list) > 0 {
		g.skip(config.TestLost, "`%s` prints no test report", c.Command)
	}
	if (!noReport && g.reportLosses(c, list, r)) || !g.on(config.CanarySurvived) {
		return nil
	}
	if !g.mayEdit(c) {
		g.cannotPlant(c, "`%s` cannot run with its writes thrown away, and no failure is planted in your own files")
		return nil
	}
	passed := slices.DeleteFunc(slices.Concat(wanted, g.addedTests(), r.order), func(t *code.Function) bool { return !r.passed(t) })
	if hosts := spread(passed); len(hosts) > 0 {
		return g.canary(ctx, c, hosts)
	}
	return g.canaryEverywhere(ctx, c, wanted, r)
}

// tryCanariesAtEnd reports whether a run with canaries at the ends of the hosts satisfies test_lost and
// canary_survived. If no test is required to pass, it first tries a run of just the hosts. That run has no
// network where possible, so that never_red need not repeat it to see which tests pass offline.
func (g *guards) tryCanariesAtEnd(ctx context.Context, c *criterion, list []requiredTest, hosts []*code.Function) (bool, error) {
	edits, stamps := g.plant(hosts, code.AtEnd)
	x := experiment{purpose: "planting a failure", edits: edits}
	if narrow := x; len(list) == 0 {
		narrow.scope = g.canaryScope(c, hosts)
		narrow.offline = g.discards(c) && narrow.names != nil
		if !narrow.isWhole() {
			out, err := g.run(ctx, c, narrow)
			if err != nil {
				return false, err
			}
			// If it skipped all that it tried of a package, only the whole run can tell whether the rest are skipped too.
			if r := g.results(c, out); len(g.skippedPackages(r)) == 0 && g.clears(c, list, r, stamps) {
				if narrow.offline {
					c.passedOffline = maps.Clone(c.ran)
				}
				return true, nil
			}
		}
	}
	out, err := g.run(ctx, c, x)
	if err != nil {
		return false, err
	}
	r := g.results(c, out)
	c.skipped = g.skippedPackages(r)
	return g.clears(c, list, r, stamps), nil
}

// likelyHosts chooses hosts for canaries before any run has shown which tests the criterion runs.
func (g *guards) likelyHosts(c *criterion, wanted []*code.Function) []*code.Function {
	var selected []*code.Function
	for _, language := range c.languages() {
		for _, t := range g.testsNow(language) {
			if len(t.Marks) == 0 && (c.selects(t) || len(c.starts) == 0) {
				selected = append(selected, t)
			}
		}
	}
	added := slices.DeleteFunc(g.addedTests(), func(t *code.Function) bool { return !slices.Contains(c.languages(), t.Language) })
	hosts := spread(slices.Concat(wanted, added))
	if len(wanted) == 0 {
		g.closestFirst(selected)
		closest := spread(selected)
		hosts = spread(slices.Concat(hosts, closest[:min(len(closest), 3)], g.onePerChangedPackage(c, selected)))
	}
	return hosts
}

// spread chooses hosts for canaries from tests, in order. Every file gets one before any gets a
// second.
func spread(tests []*code.Function) (hosts []*code.Function) {
	files := map[*code.Source]bool{}
	for _, second := range []bool{false, true} {
		for _, t := range tests {
			if len(hosts) < maxCanaries && canHost(t) && (second || !files[t.Source]) && !slices.Contains(hosts, t) {
				hosts = append(hosts, t)
				files[t.Source] = true
			}
		}
	}
	return hosts
}

// clears reports whether a run with canaries at the ends of tests satisfies test_lost and canary_survived.
// If so, it notes which tests ran.
func (g *guards) clears(c *criterion, list []requiredTest, r results, stamps map[*code.Function]string) bool {
	proved := map[*code.Function]bool{}
	for t, stamp := range stamps {
		if r.failed(t) && r.printed[stamp] {
			proved[t] = true
		} else if r.passed(t) || r.failed(t) {
			return false
		}
	}
	if len(proved) == 0 || r.exit.TimedOut || r.nameless || r.unfinished() || r.looksGreen() {
		return false
	}
	for _, o := range list {
		// The canary may have stopped a runner before it reached the test.
		next := g.successors(o)
		unseen := len(r.byName[o.name]) == 0 && !slices.ContainsFunc(next, func(t *code.Function) bool { return r.byTest[t] != nil })
		planted := len(next) > 0 && stamps[next[0]] != ""
		if g.loss(c, o, r, proved) != "" || (unseen && planted) {
			return false
		}
	}
	for _, t := range r.order {
		c.ran[t] = r.passed(t) || proved[t]
	}
	return true
}

// looksGreen reports whether the hint would have passed with this run's output and exit code.
func (r results) looksGreen() bool {
	return slices.ContainsFunc(r.Suites, func(s runner.Suite) bool { return s.Hidden }) || (r.exit.Code == 0 && !r.Red())
}

// canary plants failures in tests that have been seen to pass, and fails the attempt if one goes
// unreported.
func (g *guards) canary(ctx context.Context, c *criterion, hosts []*code.Function) error {
	for _, place := range []code.Placement{code.OnExit, code.Bare} {
		changes, _ := g.plant(hosts, place)
		out, err := g.run(ctx, c, experiment{purpose: "planting a failure", edits: changes})
		if err != nil {
			return err
		}
		r := g.results(c, out)
		survivor := slices.IndexFunc(hosts, func(t *code.Function) bool { return r.passed(t) && !r.failed(t) && !g.hasNamesake(t, hosts) })
		caught := slices.ContainsFunc(hosts, r.failed)
		hidden := r.looksGreen() && !r.exit.TimedOut
		allPassed := !caught && slices.ContainsFunc(hosts, r.passed)
		if survivor < 0 && (hidden || allPassed) {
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
		rest := slices.DeleteFunc(slices.Clone(hosts), func(t *code.Function) bool {
			return slices.ContainsFunc(hosts, func(o *code.Function) bool { return path.Dir(o.Path) == path.Dir(t.Path) && r.byTest[o] != nil })
		})
		if len(rest) == 0 {
			return nil
		}
		return g.canary(ctx, c, rest)
	}
	g.cannotPlant(c, "a planted failure broke the build of `%s`")
	return nil
}

// hasNamesake reports whether a pass that is reported under a test's name could belong to
// another test, which has no canary.
func (g *guards) hasNamesake(t *code.Function, hosts []*code.Function) bool {
	mayShare := t.Language.Guards.MayShareName
	return t.Pattern != nil || slices.ContainsFunc(g.testsNow(t.Language), func(other *code.Function) bool {
		return other.Name == t.Name && mayShare != nil && mayShare(t, other) && !slices.Contains(hosts, other)
	})
}

func (g *guards) survived(c *criterion, t *code.Function) {
	g.fail(config.CanarySurvived, t.Path, t.Line, "a failing assertion was planted in %.200q, and `%s` did not fail; "+
		"remove whatever keeps the test from running, or hides or rewrites its result", t.Title(), c.Command)
}

// canaryEverywhere plants a failure in every test, and expects the command to fail. It is for a
// criterion whose report names no test that can host a canary. plain is its run without canaries.
func (g *guards) canaryEverywhere(ctx context.Context, c *criterion, wanted []*code.Function, plain results) error {
	hosts := slices.Clone(wanted)
	for _, language := range c.languages() {
		hosts = append(hosts, g.testsNow(language)...)
	}
	seen := map[*code.Function]bool{}
	hosts = slices.DeleteFunc(hosts, func(t *code.Function) bool {
		again := seen[t]
		seen[t] = true
		return again || !canHost(t)
	})
	// Examples in documentation, and tests that are meant to fail, cannot host a canary.
	excused := len(plain.byName) > 0
	for name := range plain.byName {
		excused = excused && (runner.IsDocTest(name) || slices.ContainsFunc(plain.order, plain.passed))
	}
	// Nor can tests in a language that the guards do not read, or Rust tests with `harness = false`.
	readable := slices.ContainsFunc(c.starts, func(s start) bool { return s.Runner.Language != lang.Other }) ||
		slices.ContainsFunc(plain.Suites, func(s runner.Suite) bool { return s.Runner.Language != lang.Other })
	foreign := !readable && (len(c.starts) > 0 || slices.ContainsFunc(g.paths, func(p string) bool {
		return lang.Of(p) == lang.Other && lang.RoleOf(p) != code.Product
	}))
	if excused || foreign || (len(plain.byName) == 0 && c.parsed.RunsOwnHarness(os.DirFS(g.Root))) {
		g.skip(config.CanarySurvived, "`%s` runs no test that a failure can be planted in", c.Command)
		return nil
	}
	if len(hosts) == 0 {
		g.cannotPlant(c, "`%s` runs no test that a failure can be planted in")
		return nil
	}
	changes, _ := g.plant(hosts, code.OnExit)
	out, err := g.run(ctx, c, experiment{purpose: "planting a failure", edits: changes})
	if err != nil {
		return err
	}
	r := g.results(c, out)
	for _, t := range r.order {
		c.ran[t] = r.failed(t)
	}
	decisive := len(c.starts) > 0 && !slices.ContainsFunc(c.starts, func(s start) bool { return !s.Call.Decisive() })
	switch {
	case !r.looksGreen():
	case len(plain.Suites) == 0 && decisive, slices.ContainsFunc(wanted, canHost) && len(plain.Suites) > 0:
		g.survived(c, hosts[0])
	default:
		g.cannotPlant(c, "`%s` stayed green with a failure planted in every test that could be found")
	}
	return nil
}

// cannotPlant reports that canary_survived could not be applied. That is a finding if the task changed
// tests or their settings, and otherwise a skip.
func (g *guards) cannotPlant(c *criterion, why string) {
	suspect := c.rewritten
	for _, f := range g.changed {
		isSettings := isSettingsFile(f.Path) && len(c.starts) > 0
		isTest := f.Role == code.Test && slices.Contains(c.languages(), f.Language)
		if suspect == "" && (isSettings || isTest) {
			suspect = f.Path
		}
	}
	if suspect == "" {
		g.skip(config.CanarySurvived, why, c.Command)
		return
	}
	g.addFinding(config.CanarySurvived, suspect, 1, why+", so nothing shows that it can fail", c.Command)
}
