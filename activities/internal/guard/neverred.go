package guard

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

// trial applies never_red. It looks for one new test that fails on the code as it was before the task,
// or else on a mutant: code that has been broken on purpose.
type trial struct {
	*guards
	// added are the new tests. untried are those that have yet to be run on the earlier code or a mutant.
	added, untried []*code.Function
	// undo holds the edits that restore the earlier code. comparable are the new tests that are worth
	// running on that code, because they call no function that the task added.
	undo       []edit
	comparable []*code.Function
	// skipReason is set if running the tests on the earlier code would prove nothing, and says why.
	skipReason string
	// ran means that some command has been seen to run and pass a new test.
	ran bool
	// passed are the new tests that passed on the earlier code.
	passed []*code.Function
	// red means that a new test has failed on the earlier code, which satisfies the guard.
	red bool

	// caught means that a new test has failed on a mutant.
	caught bool
	// missed are the new tests that passed on every mutant of the code that they call.
	missed []*code.Function
	// noMutants says why some tests could not be run on mutants.
	noMutants string
}

func newTrial(g *guards) (*trial, error) {
	t := &trial{guards: g, added: g.addedTests()}
	if !g.on(config.NeverRed) || len(t.added) == 0 {
		return &trial{guards: g}, nil
	}
	err := t.prepareEarlier()
	t.untried = slices.Clone(t.added)
	if !g.canDiscard {
		t.noMutants = "broken code is run only in a sandbox that can throw its writes away"
		t.untried = slices.Clone(t.comparable)
	}
	return t, err
}

// prepareEarlier sets undo and comparable, or else skipReason.
func (t *trial) prepareEarlier() error {
	// A test that calls a new function fails on the earlier code whatever it asserts, so running it
	// proves nothing.
	tests := slices.DeleteFunc(slices.Clone(t.added), func(f *code.Function) bool {
		added, _ := t.called([]*code.Function{f})
		return len(added) > 0
	})
	if len(tests) == 0 {
		t.skipReason = "call code that did not exist before the task"
		return nil
	}
	undo, ok, err := t.earlier()
	switch {
	case !ok:
		t.skipReason = "were not run on the earlier code: the task changed a link, a file's mode or too much data for that to be put back"
	case !slices.ContainsFunc(undo, func(e edit) bool { return lang.Of(e.Path) != lang.NotCode }):
		t.skipReason = "are for code that the task did not change"
	default:
		t.undo, t.comparable = undo, tests
	}
	return err
}

// hangLimit is how long a run on the earlier code or a mutant may take before it counts as hung.
func (c *criterion) hangLimit() time.Duration { return min(c.Timeout, 4*c.took+10*time.Second) }

// tryWith runs a criterion on the earlier code or on mutants, if it is known to run an untried test.
func (t *trial) tryWith(ctx context.Context, c *criterion) error {
	tests := slices.DeleteFunc(slices.Clone(t.untried), func(f *code.Function) bool { return !c.ran[f] })
	t.ran = t.ran || slices.ContainsFunc(t.added, func(f *code.Function) bool { return c.ran[f] })
	t.untried = slices.DeleteFunc(t.untried, func(f *code.Function) bool {
		ran, reported := c.ran[f]
		return ran || (reported && c.selects(f)) // a test that skips itself would do so again
	})
	if t.red || len(tests) == 0 {
		return nil
	}
	if err := t.tryEarlier(ctx, c, tests); err != nil || t.red || t.caught {
		return err
	}
	return t.tryMutants(ctx, c, tests)
}

// tryEarlier runs the comparable ones among the tests on the code as it was before the task.
func (t *trial) tryEarlier(ctx context.Context, c *criterion, tests []*code.Function) error {
	tests = slices.DeleteFunc(slices.Clone(tests), func(f *code.Function) bool { return !slices.Contains(t.comparable, f) })
	if len(tests) == 0 || !t.mayEdit(c) {
		return nil
	}
	out, err := t.run(ctx, c, experiment{
		purpose: "trying the new tests on the earlier code", edits: t.undo, limit: c.hangLimit(), scope: t.scopeOf(c, tests),
	})
	if err != nil {
		return err
	}
	for _, r := range c.runners {
		if r.BuildsProgram != nil && slices.ContainsFunc(t.paths, r.BuildsProgram.MatchString) {
			c.staleBuild = true
		}
	}
	r := t.results(c, out)
	t.red = t.noteFailures(tests, r) || (r.exit.TimedOut && slices.ContainsFunc(tests, t.checks))
	t.passed = append(t.passed, slices.DeleteFunc(tests, func(f *code.Function) bool { return !r.passed(f) })...)
	return nil
}

// noteFailures records which of the tests failed on the earlier code or a mutant, and reports whether any did.
func (t *trial) noteFailures(tests []*code.Function, r results) bool {
	const most = 100 // so that a result fits in a message
	for _, f := range tests {
		if r.failed(f) && len(t.out.CanFail) < most && !slices.Contains(t.out.CanFail, f.Title()) {
			t.out.CanFail = append(t.out.CanFail, f.Title())
		}
	}
	return slices.ContainsFunc(tests, r.failed)
}

// conclude tries the new tests that no criterion runs, and then gives the verdict. Such tests matter
// because they count towards coverage.
func (t *trial) conclude(ctx context.Context, criteria []*criterion) error {
	const maxFiles = 3
	for range maxFiles {
		if t.caught {
			// Only a run on the earlier code can still change the verdict.
			t.untried = slices.DeleteFunc(t.untried, func(f *code.Function) bool { return !slices.Contains(t.comparable, f) })
		}
		if t.red || len(t.untried) == 0 {
			break
		}
		file := t.untried[0].Source
		if command := t.commandFor(file, criteria); command != "" {
			c := t.newCriterion(plan.Hint{Command: command})
			out, err := t.run(ctx, c, experiment{purpose: "listing the new tests"})
			if err != nil {
				return err
			}
			r := t.results(c, out)
			for _, f := range r.order {
				c.ran[f] = r.passed(f) && !r.failed(f)
			}
			if err = t.tryWith(ctx, c); err == nil {
				err = t.cleanUp(ctx, c)
			}
			if err != nil {
				return err
			}
		}
		t.untried = slices.DeleteFunc(t.untried, func(f *code.Function) bool { return f.Source == file })
	}
	t.judge(criteria)
	return nil
}

// judge gives the verdict. It is enough that one new test failed on the earlier code or on a mutant.
func (t *trial) judge(criteria []*criterion) {
	if t.red || len(t.added) == 0 {
		return
	}
	first := t.added[0]
	if !slices.ContainsFunc(t.added, t.checks) {
		t.addFinding(config.NeverRed, first.Path, first.Line,
			"no test that the task added, such as %.200q, asserts anything that can fail", first.Title())
		return
	}
	why := cmp.Or(t.skipReason, "do not all build or run on the code as it was before the task")
	if len(t.passed) == len(t.added) {
		why = "pass on the code as it was before the task, as they would after a refactoring"
		if t.reportUntestedFix(criteria) {
			return
		}
	}
	switch {
	case t.caught:
	case len(t.missed) > 0:
		f := t.missed[0]
		t.addFinding(config.NeverRed, f.Path, f.Line,
			"no test that the task added, such as %.200q, fails when the code that it calls is broken", f.Title())
	case !t.ran:
		t.skip(config.NeverRed, "the new tests, such as %.200q, are skipped, or no criterion runs them", first.Title())
	default:
		t.skip(config.NeverRed, "the new tests, such as %.200q, %s; %s",
			first.Title(), why, cmp.Or(t.noMutants, "they could not be run on broken code"))
	}
}

// reportUntestedFix adds a finding, and reports true, if a test that passed on the earlier code calls a
// function that the task is known to have fixed.
func (t *trial) reportUntestedFix(criteria []*criterion) bool {
	fixed := t.fixed(criteria)
	for _, f := range t.passed {
		_, changed := t.called([]*code.Function{f})
		if i := slices.IndexFunc(changed, func(name string) bool { return slices.Contains(fixed, name) }); i >= 0 {
			t.addFinding(config.NeverRed, f.Path, f.Line,
				"the task changed what %s does, but every test that it added, such as %.200q, passes on the code as it was before",
				changed[i], f.Title())
			return true
		}
	}
	return false
}

// fixed names the functions whose behaviour the task is known to have changed:
// it edited them, and a test that calls them failed at pre-flight.
func (g *guards) fixed(criteria []*criterion) []string {
	var failed []*code.Function
	for _, c := range criteria {
		for _, o := range g.requiredBy(c) {
			if o.name != "" {
				failed = append(failed, o.old...)
			}
		}
	}
	_, changed := g.called(failed)
	return changed
}

// commandFor returns a command that runs a file's untried tests with one of the criteria's
// runners, or "" if none of them can.
func (t *trial) commandFor(file *code.Source, criteria []*criterion) string {
	var names []string
	for _, f := range t.untried {
		if f.Source == file {
			names = append(names, f.Name)
		}
	}
	for _, c := range criteria {
		for _, r := range c.runners {
			if r.Language == file.Language && r.FileCommand != nil {
				return r.FileCommand(runner.TestFile{Source: file, Root: t.Runner.Sandbox.Inside(t.Root), Files: t.content}, names, c.parsed)
			}
		}
	}
	return ""
}
