package guard

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/activities/internal/testrun"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

// trial is the search for a fault that one of the task's new tests notices.
type trial struct {
	*guards
	// untried are the new tests that no run has put to the proof.
	untried []*function
	// unmoved are those that passed on broken code, and unreached those for which it could not be broken.
	unmoved, unreached []*function
	red                bool
}

func newTrial(g *guards) *trial {
	t := &trial{guards: g}
	if g.on(config.NeverRed) {
		t.untried = g.addedTests()
	}
	return t
}

// patience is how long a run on edited code may take before it counts as hung.
func (c *criterion) patience() time.Duration { return min(c.Timeout, 4*c.took+10*time.Second) }

// under tries the new tests that a criterion was seen to run.
func (t *trial) under(ctx context.Context, c *criterion) error {
	tests := slices.DeleteFunc(slices.Clone(t.untried), func(f *function) bool { return !c.ran[f] })
	if t.red || len(tests) == 0 {
		return nil
	}
	t.untried = slices.DeleteFunc(t.untried, func(f *function) bool { return c.ran[f] })
	reached, only := false, c.narrowTo(tests)
	for faults := t.faults(tests); len(faults) > 0; {
		fault := faults[0]
		out, err := t.run(ctx, c, "breaking the code", fault.edits, c.patience(), only...)
		if err != nil {
			return err
		}
		c.spoiled = c.spoiled || slices.Contains(c.runners, testrun.CargoTest) && slices.ContainsFunc(t.paths, func(p string) bool {
			return strings.HasSuffix(p, "src/main.rs") || strings.Contains(p, "src/bin/")
		})
		r := t.results(c, out)
		// A test that checks nothing still crashes on a zero, which shows nothing.
		noticed := func(f *function) bool { return r.failed(f) && (fault.undoes || t.checks(f)) }
		if t.red = slices.ContainsFunc(tests, noticed) || r.exit.TimedOut && slices.ContainsFunc(tests, (*function).asserts); t.red {
			return nil
		}
		passed := slices.ContainsFunc(tests, r.passed)
		if !passed && !slices.ContainsFunc(tests, r.failed) && len(only) > 0 && !r.exit.TimedOut {
			only = nil // the filter may be what kept them from running
			continue
		}
		reached, faults = reached || fault.telling && (passed || r.exit.Code == 0), faults[1:]
	}
	if reached {
		t.unmoved = append(t.unmoved, tests...)
	} else {
		t.unreached = append(t.unreached, tests...)
	}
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
		for _, f := range t.untried {
			if f.source == file {
				t.unreached = append(t.unreached, f)
			}
		}
		t.untried = slices.DeleteFunc(t.untried, func(f *function) bool { return f.source == file })
	}

	switch rest := slices.Concat(t.unreached, t.untried); {
	case t.red:
	case len(t.unmoved) > 0:
		f := t.unmoved[0]
		t.doubt(config.NeverRed, f.path, f.line, "no test that the task added, such as %.200q, fails when the code it calls is broken", f.title())
	case len(rest) > 0 && !slices.ContainsFunc(rest, t.checks):
		t.doubt(config.NeverRed, rest[0].path, rest[0].line, "no test that the task added, such as %.200q, asserts anything", rest[0].title())
	case len(rest) > 0:
		t.skip(config.NeverRed, "the new tests, such as %.200q, could not be run against broken code", rest[0].title())
	}
	return nil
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
