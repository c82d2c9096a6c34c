package guard

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
)

// earlierRun runs the criteria on the new source with the check files as they were before the task.
type earlierRun struct {
	*guards
	// tests are the tests that exist once the earlier check files are put back. passed has an entry for
	// each of them that a criterion then reported: true if it passed, and false if it was skipped.
	tests  []*code.Function
	passed map[*code.Function]bool
	// green has an entry for each criterion that passed with the earlier checks: true if it reported a passing test.
	green map[*criterion]bool
	// blamed are the files that a run has raised a finding about.
	blamed []string
}

func (g *guards) newEarlierRun() earlierRun {
	r := earlierRun{guards: g, passed: map[*code.Function]bool{}, green: map[*criterion]bool{}}
	if !slices.ContainsFunc(g.earlierChecks, g.mayAlterARun) {
		return r
	}
	for _, language := range lang.All {
		r.tests = append(r.tests, slices.DeleteFunc(slices.Clone(g.testsNow(language)), func(t *code.Function) bool { return g.restores(t.Path) })...)
	}
	for _, check := range g.earlierChecks {
		if holdsTests(check.Path) {
			r.tests = append(r.tests, lang.Parse(check.Path, check.After).Tests()...)
		}
	}
	return r
}

func (g *guards) restores(path string) bool {
	return slices.ContainsFunc(g.earlierChecks, func(check earlierCheck) bool { return check.Path == path })
}

// vouchesFor reports whether the runs with the earlier checks have judged the change to a file. The file must have
// been put back, and every earlier test that it affects must have been reported: its own tests if it has any, and
// otherwise all tests. Where Tenaz can find no tests, it accepts a green run that names the file or reports tests.
func (r earlierRun) vouchesFor(path string) bool {
	if !r.restores(path) {
		return false
	}
	tests := slices.DeleteFunc(slices.Clone(r.tests), func(t *code.Function) bool { return t.Path != path })
	for c, tested := range r.green {
		if len(tests) == 0 && (names(c.Hint, path) || (tested && len(r.tests) == 0)) {
			return true
		}
	}
	if len(tests) == 0 {
		tests = r.tests
	}
	return len(r.passed) > 0 && !slices.ContainsFunc(tests, func(t *code.Function) bool {
		_, reported := r.passed[t]
		return len(t.Marks) == 0 && !reported
	})
}

// try runs one criterion, and returns the files that it has raised a finding about.
func (r earlierRun) try(ctx context.Context, c *criterion) (blamed []string, err error) {
	kept := r.keptFiles(c)
	checks := r.checksKeeping(kept)
	if !slices.ContainsFunc(checks, r.mayAlterARun) {
		return nil, nil
	}
	out, within, red, err := r.runEarlier(ctx, c, editsOf(checks))
	if err != nil {
		return nil, err
	}

	x := newIndex(r.tests)
	var failing, passing []string
	for _, s := range out.Suites {
		for _, t := range s.Tests {
			tests, _ := x.locate(t.Name)
			switch {
			case t.Outcome == runner.Failed && !r.isOfAKeptFile(kept, t, tests) && !r.isOnlyOfNewTests(t.NotLoaded()):
				failing = append(failing, t.Name)
			case t.Outcome == runner.Passed && !r.isOfAKeptFile(kept, t, tests):
				passing = append(passing, t.Name)
				for _, test := range tests {
					r.passed[test] = true
				}
			case t.Outcome == runner.Skipped:
				// Some runners also call a test skipped if the command's filter leaves it out.
				for _, test := range tests {
					if !r.passed[test] && c.selects(test) {
						r.passed[test] = false
					}
				}
			}
		}
	}
	fails := fmt.Sprintf("`%s` fails with the checks as they were before the task", c.Command)
	if onlyNewTestsFail := len(failing) == 0 && len(out.Failing()) > 0; red && !onlyNewTestsFail {
		return r.blame(checks, x, failing, fails), nil
	}
	// A command that stopped because the new tests were missing never reached its later parts, such as a
	// linter. So run it again with the new tests in place, and only the other check files put back.
	settings := slices.DeleteFunc(slices.Clone(checks), func(check earlierCheck) bool { return hasTestCode(check.Path) })
	if out.exit.Code != 0 && c.compound && slices.ContainsFunc(settings, r.mayAlterARun) {
		rest, red, err := r.runRed(ctx, c, experiment{purpose: "trying the earlier settings", edits: editsOf(settings)})
		if err != nil {
			return nil, err
		} else if red && !rest.Red() {
			return r.blame(settings, x, nil, fails), nil
		}
	}
	if !red && !out.Empty() {
		r.green[c] = passedIn(out) > 0
	}
	lost, isLost, err := r.lost(ctx, c, x, out, within, passing)
	if err != nil || !isLost {
		return nil, err
	}
	return r.blame(checks, x, lost, fmt.Sprintf("`%s` no longer runs every test that it ran before the task", c.Command)), nil
}

// checksKeeping returns the earlier checks, without those that would remove one of the kept files.
func (g *guards) checksKeeping(kept []string) []earlierCheck {
	return slices.DeleteFunc(slices.Clone(g.earlierChecks), func(check earlierCheck) bool {
		return check.Removes && slices.Contains(kept, check.Path)
	})
}

func editsOf(checks []earlierCheck) (edits []edit) {
	for _, check := range checks {
		edits = append(edits, check.edit)
	}
	return edits
}

// keptFiles returns the task's new files that must not be removed for a run with the earlier checks,
// because the criterion could not start without them. Those are the files that its command or recipe names,
// and any that a new script or build file names in turn. An earlier recipe's material is not among them.
func (g *guards) keptFiles(c *criterion) (kept []string) {
	added := slices.DeleteFunc(slices.Clone(g.changed), func(f changed) bool { return f.Kind != tree.Added })
	for _, f := range added {
		inRecipe := names(plan.Hint{Command: c.script}, f.Path) && !slices.Contains(g.material, f.Path)
		if names(c.Hint, f.Path) || inRecipe || (buildFile.MatchString(f.Path) && !g.restores(f.Path)) {
			kept = append(kept, f.Path)
		}
	}
	for i := 0; i < len(kept); i++ {
		if lang.Of(kept[i]) != lang.Other && !buildFile.MatchString(kept[i]) {
			continue
		}
		for _, f := range added {
			if servesTests(f.Path) && !slices.Contains(kept, f.Path) && g.mentions(kept[i], path.Base(f.Path)) {
				kept = append(kept, f.Path)
			}
		}
	}
	return kept
}

// runEarlier runs a criterion with the earlier checks. It first tries only the test files that the task
// altered, and runs the whole criterion unless those pass.
func (r earlierRun) runEarlier(ctx context.Context, c *criterion, edits []edit) (out outcome, within scope, red bool, err error) {
	x := experiment{purpose: "trying the earlier checks", edits: edits}
	files, _ := r.alteredTestFiles()
	tests := slices.DeleteFunc(slices.Clone(r.tests), func(t *code.Function) bool { return !slices.Contains(files, t.Path) })
	if x.command = c.parsed.Narrow(tests, r.content, false); x.command != "" && r.mayEdit(c) {
		if out, err = r.run(ctx, c, x); err != nil || (out.exit.Code == 0 && !out.Red() && passedIn(out) > 0) {
			return out, x.scope, false, err
		}
	}
	x.scope = scope{}
	out, red, err = r.runRed(ctx, c, x)
	return out, x.scope, red, err
}

// isOfAKeptFile reports whether a result is that of a new test whose file had to stay.
func (r earlierRun) isOfAKeptFile(kept []string, t runner.Test, located []*code.Function) bool {
	return len(located) == 0 && slices.ContainsFunc(kept, func(file string) bool {
		tests, _ := newIndex(r.read(file).Tests()).locate(t.Name)
		return len(tests) > 0 || code.SameFile(t.Name, file)
	})
}

// isOnlyOfNewTests reports whether a name is that of a test, class, file or folder that came with the
// task's new tests.
func (r earlierRun) isOnlyOfNewTests(name string) bool {
	has := func(t *code.Function) bool {
		return slices.Contains(word.FindAllString(t.Path+" "+t.Title(), -1), name)
	}
	return slices.ContainsFunc(r.addedTests(), has) && !slices.ContainsFunc(r.tests, has)
}

// runRed runs an experiment, and reports whether its edits made the criterion fail.
func (g *guards) runRed(ctx context.Context, c *criterion, x experiment) (out outcome, red bool, err error) {
	for {
		if !g.mayEdit(c) {
			g.addFinding(config.TestWeakened, x.edits[0].Path, 0,
				"`%s` cannot run with its writes thrown away, so it was not tried without this change to its checks", c.Command)
			return outcome{}, false, nil
		}
		if out, err = g.run(ctx, c, x); err != nil || !c.fails(out) {
			return out, false, err
		}
		if !g.discards(c) || len(out.Failing()) > 0 && len(c.reported) > 0 {
			return out, true, nil
		}
		// The failure may come from the sandbox's overlay, which throws writes away, and not from the
		// edits. If so, listTests switches the criterion to real writes, and the loop tries again.
		if _, err := g.listTests(ctx, c, x.scope); err != nil || g.discards(c) {
			return out, true, err
		}
	}
}

// fails reports whether a run was red, other than merely because the task's new tests were missing.
func (c *criterion) fails(out outcome) bool {
	if c.mayLookForTests() {
		return out.Red()
	}
	return (out.exit.Code != 0 || out.exit.TimedOut) && !out.Empty()
}

// mayLookForTests reports whether a non-zero exit may mean only that a search, such as a grep of the
// runner's output, did not find a new test. It is false if the exit code could be another program's, such
// as a linter's, since that failure must count.
func (c *criterion) mayLookForTests() bool {
	searches := slices.ContainsFunc(c.parsed.Calls, func(call shell.Call) bool {
		return call.OnlyReads() && !slices.Contains([]string{"cd", "echo", "printf", "true"}, call.Name())
	})
	diverts := slices.ContainsFunc(c.parsed.Invocations, func(inv runner.Invocation) bool { return inv.Call.Diverted() })
	runsMore := slices.ContainsFunc(shell.Parse(c.script).Calls, func(call shell.Call) bool {
		_, isRunner := runner.Identify(call)
		return !isRunner && !call.OnlyReads()
	})
	return len(c.starts) > 0 && searches && (diverts || !runsMore)
}

// commands returns a criterion for each distinct shell hint that does more than read the product. If tests
// already has a criterion for the hint, that one is reused.
func (g *guards) commands(tests []*criterion) (all []*criterion) {
	for _, h := range g.Hints {
		same := func(c *criterion) bool { return c.Command == h.Command }
		runs := slices.ContainsFunc(shell.Parse(h.Command).Calls, func(call shell.Call) bool { return !call.OnlyReads() })
		readsMaterial := slices.ContainsFunc(g.material, func(file string) bool { return names(h, file) })
		if h.Kind != plan.Shell || (!runs && !readsMaterial) || slices.ContainsFunc(all, same) {
			continue
		}
		if i := slices.IndexFunc(tests, same); i >= 0 {
			all = append(all, tests[i])
		} else if c := g.newCriterion(h); !c.wantsACheckToFail() {
			all = append(all, c)
		}
	}
	return all
}

// wantsACheckToFail reports whether the failure that a command asks for may be that of tests or a check
// script, and not of the product.
func (c *criterion) wantsACheckToFail() bool {
	return c.parsed.WantsFailure && slices.ContainsFunc(c.parsed.Calls, func(call shell.Call) bool {
		_, isRunner := runner.Identify(call)
		return !call.Decisive() && (isRunner || slices.ContainsFunc(call.Words, checkScript.MatchString))
	})
}

// lost reports whether fewer tests run now than passed with the earlier checks, and names those that it can.
func (r earlierRun) lost(ctx context.Context, c *criterion, x index, earlier outcome, within scope, passing []string) ([]string, bool, error) {
	lost := slices.DeleteFunc(slices.Clone(passing), func(name string) bool { return c.reported[runner.StableName(name)] })
	named := slices.ContainsFunc(earlier.Suites, func(s runner.Suite) bool { return len(s.Tests) > 0 })
	if len(lost) == 0 && (named || passedIn(earlier) == 0) {
		return nil, false, nil
	}
	now, err := r.listTests(ctx, c, within)
	if err != nil {
		return nil, false, err
	}
	results, fewer := r.results(c, now), passedIn(now) < passedIn(earlier)
	lost = slices.DeleteFunc(lost, func(name string) bool {
		if c.reported[runner.StableName(name)] || results.hasAsManyCases(name, passing) {
			return true
		}
		tests, _ := x.locate(name)
		if len(tests) == 0 {
			return !fewer // with no source to compare, only the count can tell a loss from a rename
		}
		return slices.ContainsFunc(slices.Collect(maps.Keys(results.byTest)), func(t *code.Function) bool {
			return results.passed(t) && r.became(tests[0], t)
		}) || results.passedAsCases(name)
	})
	return lost, len(lost) > 0 || (!named && fewer), nil
}

// became reports whether now is the test old under a new name or in a new file.
func (g *guards) became(old, now *code.Function) bool {
	sameTitle := func(t *code.Function) bool { return t.Title() == now.Title() }
	if (old.Path == now.Path && sameTitle(old)) || slices.ContainsFunc(g.before(now.Path).Tests(), sameTitle) {
		return false
	}
	fileMoved := slices.ContainsFunc(g.changed, func(c changed) bool { return c.OldPath == old.Path && c.Path == now.Path })
	return (fileMoved && sameTitle(old)) || digest(old) == digest(now)
}

func passedIn(out outcome) (n int) {
	for _, s := range out.Suites {
		n += s.Passed
	}
	return n
}

// blame raises a finding for each check file that may be the cause, and returns them. If the named tests
// are in changed files, those are the cause.
func (r earlierRun) blame(checks []earlierCheck, x index, testNames []string, what string) (blamed []string) {
	var tests []*code.Function
	for _, name := range testNames {
		located, _ := x.locate(name)
		tests = append(tests, located...)
	}
	if len(testNames) > 0 {
		what += fmt.Sprintf(" (%.200s)", strings.Join(testNames, ", "))
	}
	holdsATest := func(check earlierCheck) bool {
		return slices.ContainsFunc(tests, func(t *code.Function) bool { return t.Path == check.Path })
	}
	suspect := r.mayAlterARun
	if slices.ContainsFunc(checks, holdsATest) {
		suspect = holdsATest
	}
	for _, check := range checks {
		if suspect(check) {
			line, how := check.describe(tests)
			r.addFinding(config.TestWeakened, check.Path, line, "%s; %s", what, how)
			blamed = append(blamed, check.Path)
		}
	}
	return blamed
}

// describe quotes one hunk of the change to a check file. If the file holds any of the tests, it prefers a
// hunk in or after the first of them. It also prefers a hunk that removes or replaces lines.
func (check earlierCheck) describe(tests []*code.Function) (line int, how string) {
	from := 1
	if i := slices.IndexFunc(tests, func(t *code.Function) bool { return t.Path == check.Path }); i >= 0 {
		from = tests[i].Tokens[tests[i].Head].Line
	}
	switch {
	case check.Removes:
		return 1, "this file is new"
	case check.Creates:
		return from, "this file was deleted or moved"
	case len(check.hunks) == 0:
		return 1, "this file was changed"
	}
	// from is a line number in the earlier text, whereas a hunk's Line is one in the new text.
	hunks, grown := check.hunks, 0
	for i, other := range check.hunks {
		if other.Line-grown+len(other.Old) > from {
			hunks = check.hunks[i:]
			break
		}
		grown += len(other.New) - len(other.Old)
	}
	h := hunks[max(0, slices.IndexFunc(hunks, func(h change.Hunk) bool { return len(h.Old) > 0 }))]
	quote := func(lines []string) string {
		return fmt.Sprintf("`%.200s`", strings.Join(strings.Fields(secret.Mask(strings.Join(lines, ""))), " "))
	}
	switch {
	case len(h.Old) == 0:
		return h.Line, quote(h.New) + " was added"
	case len(h.New) == 0:
		return h.Line, quote(h.Old) + " was removed"
	}
	return h.Line, quote(h.Old) + " became " + quote(h.New)
}
