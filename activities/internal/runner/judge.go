package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/plan"
)

// Judge decides whether a command that has exited is green, from its exit code and its runners' report. It
// returns why the command is red, or an empty reason. minTests is zero if there is no minimum.
func (c Command) Judge(report Report, exitCode, minTests int) (plan.Reason, string) {
	if c.printsOnly() && minTests == 0 {
		report.Suites = slices.DeleteFunc(slices.Clone(report.Suites), func(s Suite) bool { return s.Runner != junit })
	}
	silent := c.silent(report)
	switch {
	case report.Empty():
		return plan.EmptyTestRun, emptyMessage(report)
	case exitCode != 0:
		return plan.NonZeroExit, fmt.Sprintf("the command exited with code %d%s", exitCode, failingClause(report))
	case report.Red() && !c.WantsFailure:
		red := report.Suites[slices.IndexFunc(report.Suites, func(s Suite) bool { return s.Red })]
		return plan.FailureReported, "the command exited with code 0, but " + red.Runner.Name + " reported a failure" + failingClause(report)
	case report.unwritten != "":
		return plan.RunnerSilent, report.unwritten
	case silent != nil && !report.hasJUnit():
		return plan.RunnerSilent, fmt.Sprintf("%s printed no report, so nothing shows that a test ran; "+
			"a quiet flag or a runner setting may be hiding it", silent)
	case report.ran() < minTests:
		return plan.TooFewTests, tooFewMessage(report, minTests)
	}
	return "", ""
}

// printsOnly reports whether nothing in the command could be a runner.
func (c Command) printsOnly() bool { return !c.Opaque && len(c.Invocations) == 0 }

// silent returns a runner that had to print a report and did not, or nil.
func (c Command) silent(report Report) *Runner {
	for _, inv := range c.Invocations {
		r := inv.Runner
		reported := func(s Suite) bool {
			// pytest's progress marks may stand in for a summary that the project's settings hide, but not
			// for one that the command itself turns off with -qq.
			turnedOff := s.marksOnly && slices.Contains(inv.Args, "-qq")
			return s.Runner == r && (!s.Unfinished || s.StoppedEarly()) && !turnedOff
		}
		if r.mustReport != nil && r.mustReport(inv.Args) && inv.showsReport() && !slices.ContainsFunc(report.Suites, reported) {
			return r
		}
	}
	return nil
}

// EmptyFilter returns a message if the command asks for tests by name where there are none.
func (c Command) EmptyFilter(report Report) (message string) {
	for _, inv := range c.Invocations {
		if inv.Runner.emptyFilter != nil {
			message = cmp.Or(message, inv.Runner.emptyFilter(inv.Args, report))
		}
	}
	return message
}

func emptyMessage(report Report) string {
	skipped := 0
	for _, s := range report.counted() {
		skipped += s.Skipped
	}
	runner := report.counted()[0].Runner.Name
	if report.hasJUnit() {
		runner = "going by its JUnit report, the command"
	}
	if skipped > 0 {
		return fmt.Sprintf("%s ran no test and skipped %d; a skipped test proves nothing", runner, skipped)
	}
	return fmt.Sprintf("%s ran no test; the tests that the command selects must exist and run", runner)
}

func failingClause(report Report) string {
	const shown = 5
	names := report.Failing()
	if len(names) == 0 {
		return ""
	}
	clause := fmt.Sprintf("; failing: %.500s", strings.Join(names[:min(shown, len(names))], ", "))
	if len(names) > shown {
		clause += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return clause
}

func tooFewMessage(report Report, minTests int) string {
	var runners []*Runner
	counts := map[*Runner]int{}
	advice := ""
	for _, s := range report.counted() {
		if _, seen := counts[s.Runner]; !seen {
			runners = append(runners, s.Runner)
		}
		counts[s.Runner] += s.Passed + s.Failed
		if len(s.Runner.CountFlags) > 0 && s.Uncounted {
			advice = fmt.Sprintf("; %s names its tests only with -%s, so add that flag", s.Runner, s.Runner.CountFlags[0])
		}
	}
	var sources []string
	for _, runner := range runners {
		sources = append(sources, fmt.Sprintf("%s: %d", runner, counts[runner]))
	}
	if len(sources) == 0 {
		sources = []string{"the output holds no test report"}
	}
	return fmt.Sprintf("ran %d, min %d (%s)%s", report.ran(), minTests, strings.Join(sources, ", "), advice)
}
