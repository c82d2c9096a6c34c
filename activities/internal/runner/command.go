package runner

import (
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/workflow/shell"
)

// Command is a shell command, with the runners that it starts.
type Command struct {
	shell.Script
	Text string
	// Invocations are in source order.
	Invocations []Invocation
	// Opaque means that the command may run tests in a way that it does not show, as a script can.
	Opaque bool
	// WantsFailure means that the command passes only if a runner fails.
	WantsFailure bool
}

// Invocation is one start of a runner.
type Invocation struct {
	Runner *Runner
	Call   shell.Call
	// Args are the arguments after the runner's name, such as those after "go test".
	Args []string
	// Dry means that the arguments ask for no test to run, as cargo test --no-run does.
	Dry bool
}

// Parse finds the runners in a shell command. A command that is not valid shell has
// none, and is judged by its output alone.
func Parse(command string) Command {
	c := Command{Script: shell.Parse(command), Text: command}
	c.Opaque = c.Invalid
	for _, call := range c.Calls {
		inv, ok := Identify(call)
		if ok {
			c.Invocations = append(c.Invocations, inv)
		}
		if !isTextTool(call) && (!ok || inv.Runner.Script != nil) {
			c.Opaque = true
		}
	}
	// If the command shows no runner, any program in it may be the one that runs the tests.
	showsRunner := slices.ContainsFunc(c.Invocations, func(inv Invocation) bool { return !inv.Dry })
	c.WantsFailure = c.FailsIfAllPass(func(call shell.Call) bool {
		_, isRunner := Identify(call)
		return isRunner || (!showsRunner && !isTextTool(call))
	})
	return c
}

// Identify returns the runner that a call starts, if it starts one.
func Identify(call shell.Call) (Invocation, bool) {
	for _, r := range All {
		if args, ok := r.match(call); ok {
			return Invocation{Runner: r, Call: call, Args: args, Dry: r.dry != nil && r.dry(args)}, true
		}
	}
	return Invocation{}, false
}

// RunsTests is false for a dry run, and for a script such as `npm run build`.
func (inv Invocation) RunsTests() bool {
	return !inv.Dry && (inv.Runner.Script == nil || inv.Runner.Script.IsTest(inv))
}

// DiscardsReport reports whether the runner's summary goes to /dev/null.
func (inv Invocation) DiscardsReport() bool {
	if inv.Runner.reports != "" {
		return false
	}
	if inv.Runner.reportsOnStderr {
		return inv.Call.Discards(shell.Stderr)
	}
	return inv.Call.Discards(shell.Stdout)
}

// showsReport reports whether the invocation is sure to run tests exactly once, and its output
// is not piped, redirected or captured.
func (inv Invocation) showsReport() bool {
	return !inv.Dry && !inv.Call.Diverted() && !inv.Call.Conditional()
}

// OnlyRunners reports whether the command does nothing but start runners and change
// folders. A script of npm or make counts as a runner; Opaque tells those apart.
func (c Command) OnlyRunners() bool {
	for _, call := range c.Calls {
		if inv, ok := Identify(call); !call.Is("cd") && (!ok || !inv.showsReport()) {
			return false
		}
	}
	return len(c.Invocations) > 0
}

var setsFolder = regexp.MustCompile(`^(-C|--(chdir|cwd|dir|directory|prefix|workspaces?|filter|manifest-path)|-ws?)\b`)

// Folder returns the folder in which the command's programs run, relative to where the
// command starts. It understands only a leading cd, and returns "" after any other move.
func (c Command) Folder() string {
	folder, calls := ".", c.Calls
	if len(calls) > 1 && calls[0].Is("cd") && len(calls[0].Args) == 1 && calls[0].Literal {
		folder, calls = calls[0].Args[0], calls[1:]
	}
	for _, call := range calls {
		inPackages := call.Is("pnpm") && anyOf("-r", "--recursive", "-F")(call.Args)
		if call.Is("cd") || call.Is("pushd") || inPackages || slices.ContainsFunc(call.Words, setsFolder.MatchString) {
			return ""
		}
	}
	return folder
}

// Compound reports whether the command is anything but one runner, perhaps after a cd.
func (c Command) Compound() bool {
	steps := 0
	for i, call := range c.Calls {
		if leadingCd := i == 0 && call.Is("cd"); !leadingCd && !call.Captured() {
			steps++
		}
	}
	return len(c.Invocations) != 1 || steps > 1
}

// of returns the invocations of one runner.
func (c Command) of(r *Runner) []Invocation {
	return slices.DeleteFunc(slices.Clone(c.Invocations), func(inv Invocation) bool { return inv.Runner != r })
}

// printsOneSummary reports whether the runner is sure to print exactly one summary.
func (c Command) printsOneSummary(r *Runner) bool {
	own := c.of(r)
	return !r.manySuites && !c.Opaque && len(own) == 1 && !own[0].Call.Conditional() && !own[0].Dry
}
