package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
)

// eachRunner makes a lint check that calls fault for each test runner in a shell hint. fault returns
// what is wrong, or "". At most one problem is reported for each hint.
func eachRunner(fault func(*runner.Command, runner.Invocation) string) func(*pass) {
	return eachHint(func(p *pass, s site) {
		script := p.script(s.Command)
		for _, inv := range script.Invocations {
			if message := fault(script, inv); message != "" && inv.RunsTests() {
				p.flag(s, "%s %s", quote(inv.Call.Source), message)
				return
			}
		}
	}, plan.Shell)
}

var cachedVerification = rule{
	Name:        "cached-verification",
	Explanation: "`go test` has no `-count`, so it may replay an old result",
	check: eachRunner(func(s *runner.Command, inv runner.Invocation) string {
		cache := inv.Runner.Cache
		if cache == nil || mayGetFlag(s, inv, cache.BypassFlags) || slices.ContainsFunc(s.Calls, cache.ClearedBy) {
			return ""
		}
		return "may replay a cached result; add " + cache.Cure
	}),
}

// mayGetFlag reports whether a runner is given one of the flags, or a variable that could hold one.
func mayGetFlag(s *runner.Command, inv runner.Invocation, flags []string) bool {
	var fromEnv []string
	for _, assignment := range s.Assignments {
		if value, ok := strings.CutPrefix(assignment, inv.Runner.FlagsVariable+"="); ok {
			fromEnv = append(fromEnv, strings.Fields(value)...)
		}
	}
	args := slices.Concat(fromEnv, inv.Args)
	return hasFlag(args, flags...) || slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "$") && !strings.HasPrefix(arg, "$(go list") && (!inv.Call.Literal || len(fromEnv) > 0)
	})
}

var discardedEvidence = rule{
	Name:        "discarded-evidence",
	Explanation: "A test runner's report goes to `/dev/null`",
	check: eachRunner(func(_ *runner.Command, inv runner.Invocation) string {
		if !inv.DiscardsReport() {
			return ""
		}
		return "has its report sent to /dev/null, so a run of no tests would pass and a failure would not be explained; drop the redirection"
	}),
}

var maskedExit = rule{
	Name:        "masked-exit",
	Explanation: "A pipe or `;` hides a test runner's exit status",
	check: eachRunner(func(s *runner.Command, inv runner.Invocation) string {
		if s.WantsFailure {
			return ""
		}
		switch inv.Call.MaskedBy() {
		case shell.Pipe:
			return "is piped, so its exit status is lost; drop the pipe, since Tenaz reads the report itself"
		case shell.Semicolon:
			return "is followed by `;`, so its exit status is lost; join the commands with &&"
		case shell.Unmasked:
		}
		return ""
	}),
}

var uncountableTests = rule{
	Name:        "uncountable-tests",
	Explanation: "`min-tests:` is on a command whose tests cannot be counted",
	check: eachHint(func(p *pass, s site) {
		script := p.script(s.Command)
		if s.MinTests == 0 || s.JUnit != "" || len(script.Calls) == 0 {
			return
		}
		why := "the command starts no runner whose tests Tenaz can count; drop the floor, or run the tests in this hint"
		for _, c := range script.Calls {
			switch inv, isRunner := runner.Identify(c); {
			case !isRunner && runner.MayPrintReport(c):
				return
			case !isRunner || inv.Dry:
			case inv.DiscardsReport():
				why = "the report goes to /dev/null; drop the redirection"
			case len(inv.Runner.CountFlags) > 0 && !mayGetFlag(script, inv, inv.Runner.CountFlags):
				why = fmt.Sprintf("%s names its tests only with -%s; add that flag", inv.Runner, inv.Runner.CountFlags[0])
			default:
				return
			}
		}
		p.flag(s, "min-tests:%d can never be met, because %s", s.MinTests, why)
	}, plan.Shell),
}
