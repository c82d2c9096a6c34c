package lint

import (
	"os/exec"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
)

var ungated = rule{
	Name: "ungated",
	Explanation: "Coverage or a guard will not apply: a task on code runs no tests, a runner is unknown or in a container, " +
		"or a coverage tool seems to be missing",
	check: eachTask(func(p *pass, t *plan.Task) {
		mayTest := false
		for _, s := range sites(t, plan.Shell) {
			script := p.script(s.Command)
			mayTest = mayTest || script.Opaque || len(script.Invocations) > 0
			coverage, guards := p.gaps(s, script)
			if coverage != "" && p.Settings.Coverage.Enabled && p.Settings.Coverage.Command == "" {
				p.flag(s, "coverage will not be measured for %s: %s", quote(s.Command), coverage)
			}
			if guards != "" && p.Settings.Guards.Enabled && !s.HeldOut {
				p.flag(s, "for %s, %s", quote(s.Command), guards)
			}
		}
		all := sites(t)
		i := slices.IndexFunc(all, func(s site) bool { return slices.ContainsFunc(s.Paths(), lang.IsCode) })
		if i >= 0 && !mayTest && (p.Settings.Coverage.Enabled || p.Settings.Guards.Enabled) {
			p.flag(all[i], "no criterion runs tests, so neither coverage nor the guards that run them will apply; add a shell hint that does")
		}
	}),
}

// gaps returns two reasons for a shell hint: why coverage will not apply to it, and why some guards will
// not. Each ends with how to fix it, and is "" if there is no such gap.
func (p *pass) gaps(s site, script *runner.Command) (coverage, guards string) {
	const (
		setCommand = "set coverage.command and coverage.report"
		unread     = "canary_survived and never_red will not apply, as Tenaz cannot read these tests; add a held-out test"
	)
	for _, call := range script.Calls {
		switch inv, isRunner := runner.Identify(call); {
		case !isRunner && inContainer(call):
			coverage = "a container is out of Tenaz's reach; " + setCommand
		case !isRunner && isUnknownRunner(call):
			coverage, guards = "Tenaz does not know this runner; "+setCommand, unread
			if s.JUnit == "" {
				guards = "the runner rules, test_lost, " + unread + ", and name a JUnit report with junit:GLOB"
			}
		case !isRunner, inv.Dry, inv.Runner.Script != nil:
		case inv.Runner.Language.Coverage == nil:
			coverage, guards = "Tenaz has no coverage tool for "+inv.Runner.Name+"; "+setCommand, unread
		case inv.Runner.Name == "cargo nextest":
			coverage = "it cannot be instrumented; add a `cargo test` criterion, or " + setCommand
		case inv.Runner.CoverageTool != nil && !slices.ContainsFunc(inv.Runner.CoverageTool, p.isInstalled):
			coverage = "its tool was not found; " + inv.Runner.Language.Coverage.Cure
		}
	}
	return coverage, guards
}

func inContainer(c shell.Call) bool {
	return (c.Is("docker") || c.Is("podman")) && slices.ContainsFunc(c.Args, func(arg string) bool { return strings.HasSuffix(arg, "test") })
}

// isUnknownRunner reports whether a call that starts no known runner plainly runs tests, as `dotnet test` does.
func isUnknownRunner(c shell.Call) bool {
	toolchains := strings.Fields("bazel bun cabal dart deno dotnet flutter mix sbt stack swift")
	return c.Is("bats") || (slices.Contains(toolchains, c.Name()) && slices.Contains(c.Args, "test"))
}

// isInstalled reports whether a tool seems to be there. A name with a slash is looked for in the project,
// and any other on PATH.
func (p *pass) isInstalled(name string) bool {
	if strings.Contains(name, "/") {
		return p.file(name).kind != missing
	}
	_, err := exec.LookPath(name)
	return err == nil
}
