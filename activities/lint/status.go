package lint

import (
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/workflow/shell"
)

// alwaysSucceeds reports whether a command is sure to exit 0, whatever the code does.
func alwaysSucceeds(s *runner.Command) bool {
	// Tenaz detects a test runner's failure from its output, so piping it to a filter such as tee hides
	// nothing.
	runsTests := slices.ContainsFunc(s.Invocations, runner.Invocation.RunsTests)
	return s.AlwaysSucceeds(func(c shell.Call, piped bool) bool {
		return isNoOp(c) || (c.Literal && onlyReports(c)) || (piped && isFilter(c) && !runsTests)
	})
}

func isNoOp(c shell.Call) bool {
	return c.Is("true") || c.Is(":") || c.Is("echo") || c.Is("pwd") || c.Is("exit", "0") ||
		(c.Literal && (c.Is("printf") || c.Is("sleep")))
}

// onlyReports reports whether a call gives its answer in its output and not in its exit status.
// It is false for a call that could be checking that a revision or a file exists.
func onlyReports(c shell.Call) bool {
	switch c.Name() {
	case "git":
		return gitOnlyReports(shell.SkipOptions(c.Args, "-C", "-c"))
	case "gofmt":
		return hasFlag(c.Args, "l") && !hasFlag(c.Args, "d", "e")
	case "find":
		return hasFlag(c.Args, "name", "iname", "path", "ipath", "regex", "type", "newer", "size", "empty") &&
			!hasFlag(c.Args, "exec", "execdir", "ok", "okdir", "delete")
	case "ls", "date":
		return !slices.ContainsFunc(c.Args, isOperand)
	}
	return false
}

func gitOnlyReports(args []string) bool {
	if len(args) == 0 {
		return false
	}
	verb, args := args[0], args[1:]
	// Given a path outside the repository, git diff exits 1 on a difference, as diff does.
	outside := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "/") || strings.HasPrefix(arg, "../") })
	if i := slices.Index(args, "--"); i >= 0 {
		args = args[:i]
	}
	switch verb {
	case "status":
		return true
	case "ls-files":
		return !hasFlag(args, "error-unmatch")
	case "diff":
		return !outside && !hasFlag(args, "exit-code", "quiet", "check", "no-index")
	case "log", "show":
		return !hasFlag(args, "exit-code", "quiet", "check") && !slices.ContainsFunc(args, func(arg string) bool {
			return (isOperand(arg) && arg != "HEAD" && !isNumber(arg)) || strings.HasPrefix(arg, "-L")
		})
	}
	return false
}

func isNumber(word string) bool { return strings.Trim(word, "+0123456789") == "" }

// isFilter reports whether a call succeeds whatever is piped into it.
func isFilter(c shell.Call) bool {
	switch c.Program {
	case "tee", "tr", "cut":
		return true
	case "cat", "head", "tail", "wc", "uniq":
		return !slices.ContainsFunc(c.Args, func(arg string) bool { return isOperand(arg) && !isNumber(arg) })
	case "sort":
		return len(c.Args) == 0
	}
	return false
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }

func isOperand(word string) bool { return !isOption(word) }

// hasFlag reports whether args include one of the named flags, with one dash or two.
func hasFlag(args []string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return isOption(name) && slices.Contains(names, strings.TrimLeft(name, "-"))
	})
}
