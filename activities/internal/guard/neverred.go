package guard

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/testrun"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

// trial runs the task's new tests on the code as it was before the task, in
// search of one that fails there. It never runs any other code.
type trial struct {
	*guards
	// added are the new tests, and untried those that no run has put to the proof.
	added, untried []*function
	// undo takes the task's change back.
	undo []edit
	// moot says why running the tests would prove nothing, if that is plain.
	moot string
	// passed are the new tests that passed on the earlier code.
	passed []*function
	red    bool
}

func newTrial(g *guards) (*trial, error) {
	t := &trial{guards: g, added: g.addedTests()}
	if !g.on(config.NeverRed) || len(t.added) == 0 {
		return &trial{guards: g}, nil
	}
	// A test that calls what did not exist goes red without it, whatever it asserts.
	t.untried = slices.DeleteFunc(slices.Clone(t.added), func(f *function) bool {
		added, _ := g.called([]*function{f})
		return len(added) > 0
	})
	if len(t.untried) == 0 {
		t.moot = "call code that did not exist before the task"
		return t, nil
	}
	undo, ok, err := g.earlier()
	switch {
	case !ok:
		t.moot = "were not run on the earlier code: the task changed a link, a file's mode or too much data for that to be put back"
	case !slices.ContainsFunc(undo, func(e edit) bool { return change.LanguageOf(e.Path) != change.NotCode }):
		t.moot = "are for code that the task did not change"
	}
	if t.undo = undo; t.moot != "" {
		t.untried = nil
	}
	return t, err
}

// patience is how long a run on the earlier code may take before it counts as hung.
func (c *criterion) patience() time.Duration { return min(c.Timeout, 4*c.took+10*time.Second) }

// under tries the new tests that a criterion was seen to run.
func (t *trial) under(ctx context.Context, c *criterion) error {
	tests := slices.DeleteFunc(slices.Clone(t.untried), func(f *function) bool { return !c.ran[f] })
	if t.red || len(tests) == 0 {
		return nil
	}
	t.untried = slices.DeleteFunc(t.untried, func(f *function) bool { return c.ran[f] })
	out, err := t.run(ctx, c, "trying the new tests on the earlier code", t.undo, c.patience(), c.narrowTo(tests)...)
	if err != nil {
		return err
	}
	c.spoiled = c.spoiled || slices.Contains(c.runners, testrun.CargoTest) && slices.ContainsFunc(t.paths, func(p string) bool {
		return strings.HasSuffix(p, "src/main.rs") || strings.Contains(p, "src/bin/")
	})
	r := t.results(c, out)
	t.red = slices.ContainsFunc(tests, r.failed) || r.exit.TimedOut && slices.ContainsFunc(tests, t.checks)
	t.passed = append(t.passed, slices.DeleteFunc(tests, func(f *function) bool { return !r.passed(f) })...)
	return nil
}

// narrowTo returns the tests' names as patterns, if the criterion can be trusted to take a filter.
func (c *criterion) narrowTo(tests []*function) (names []string) {
	const most = 100
	for _, f := range tests {
		if f.pattern != nil || f.whole || len(c.runners) != 1 || len(tests) > most {
			return nil
		}
		names = append(names, regexp.QuoteMeta(f.name))
	}
	return names
}

// conclude tries the new tests that no criterion selects, since the coverage
// gate counts them too, and gives the verdict.
func (t *trial) conclude(ctx context.Context, criteria []*criterion) error {
	const mostFiles = 3
	for range mostFiles {
		if t.red || len(t.untried) == 0 {
			break
		}
		file := t.untried[0].source
		if command := t.commandFor(file, criteria); command != "" {
			c := t.newCriterion(plan.Hint{Command: command})
			out, err := t.run(ctx, c, "listing the new tests", nil, c.Timeout)
			if err != nil {
				return err
			}
			r := t.results(c, out)
			for _, f := range r.order {
				c.ran[f] = r.passed(f) && !r.failed(f)
			}
			if err = t.under(ctx, c); err == nil {
				err = t.settle(ctx, c)
			}
			if err != nil {
				return err
			}
		}
		t.untried = slices.DeleteFunc(t.untried, func(f *function) bool { return f.source == file })
	}
	t.judge(criteria)
	return nil
}

// judge gives the verdict. One new test that failed vouches for them all.
func (t *trial) judge(criteria []*criterion) {
	if t.red || len(t.added) == 0 {
		return
	}
	first := t.added[0]
	if !slices.ContainsFunc(t.added, t.checks) {
		t.doubt(config.NeverRed, first.path, first.line, "no test that the task added, such as %.200q, asserts anything that can fail", first.title())
		return
	}
	if len(t.passed) < len(t.added) {
		t.skip(config.NeverRed, "the new tests, such as %.200q, %s", first.title(), cmp.Or(t.moot, "do not all build or run on the code as it was before the task"))
		return
	}
	fixed := t.fixed(criteria)
	for _, f := range t.passed {
		_, changed := t.called([]*function{f})
		if i := slices.IndexFunc(changed, func(name string) bool { return slices.Contains(fixed, name) }); i >= 0 {
			t.doubt(config.NeverRed, f.path, f.line, "the task changed what %s does, but every test that it added, such as %.200q, passes on the code as it was before",
				changed[i], f.title())
			return
		}
	}
	t.skip(config.NeverRed, "the new tests, such as %.200q, pass on the code as it was before the task, as they would after a refactoring", first.title())
}

// fixed names the functions whose behaviour the task is known to have changed:
// it edited them, and a test that calls them failed at pre-flight.
func (g *guards) fixed(criteria []*criterion) []string {
	var failed []*function
	for _, c := range criteria {
		for _, o := range g.owedBy(c) {
			if o.name != "" {
				failed = append(failed, o.old...)
			}
		}
	}
	_, changed := g.called(failed)
	return changed
}

// commandFor returns a command that runs a file's untried tests with the criteria's runner.
func (t *trial) commandFor(file *source, criteria []*criterion) string {
	var names []string
	for _, f := range t.untried {
		if f.source == file {
			names = append(names, f.name)
		}
	}
	in := func(manifest string) (cd, relative string) {
		dir := path.Dir(file.path)
		for dir != "." && !slices.Contains(t.paths, path.Join(dir, manifest)) {
			dir = path.Dir(dir)
		}
		return "cd " + quote("./"+dir) + " && ", quote(strings.TrimPrefix(file.path, dir+"/"))
	}
	for _, c := range criteria {
		for _, runner := range c.runners {
			if runner.Language() != file.language {
				continue
			}
			cd, relative := in("package.json")
			switch runner {
			case testrun.GoTest:
				return "cd " + quote("./"+path.Dir(file.path)) + " && go test -run " + quote("^("+strings.Join(names, "|")+")$")
			case testrun.CargoTest:
				cd, _ = in("Cargo.toml")
				return cd + "cargo test --tests -- " + strings.Join(names, " ")
			case testrun.NodeTest:
				return cd + "node --test " + relative
			case testrun.Jest:
				return cd + `PATH="$PATH:node_modules/.bin" jest --runTestsByPath ` + relative
			case testrun.Vitest:
				return cd + `PATH="$PATH:node_modules/.bin" vitest run ` + relative
			default:
				return c.python(runner) + " " + quote(file.path)
			}
		}
	}
	return ""
}

// python returns the words that start a Python runner, as the criterion has them if it does.
func (c *criterion) python(runner testrun.Runner) string {
	for _, inv := range c.parsed.Invocations {
		if inv.Runner == runner && !anyCd.MatchString(c.Command) && len(c.parsed.Invocations) == 1 {
			if words := c.Command[:inv.ArgsOffset]; !strings.ContainsAny(words, "(|;&") {
				return words
			}
		}
	}
	return "python3 -m " + string(runner)
}
