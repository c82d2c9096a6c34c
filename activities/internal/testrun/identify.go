package testrun

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// wrapper is a command that runs the words after its own.
type wrapper struct {
	name []string
	// valued are its options that take the next word.
	valued []string
	// operands is how many other words come before the command.
	operands int
}

var wrappers = []wrapper{
	{name: []string{"env"}, valued: []string{"-u", "--unset", "-C", "--chdir"}},
	{name: []string{"timeout"}, valued: []string{"-k", "--kill-after", "-s", "--signal"}, operands: 1},
	{name: []string{"nice"}, valued: []string{"-n"}},
	{name: []string{"exec"}},
	{name: []string{"npx"}, valued: []string{"-p", "--package"}},
	{name: []string{"npm", "exec"}},
	{name: []string{"pnpm", "exec"}},
	{name: []string{"uv", "run"}, valued: []string{"--with", "--extra", "--group", "--python", "--project", "--directory", "--package"}},
	{name: []string{"poetry", "run"}},
}

var (
	assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	python     = regexp.MustCompile(`^python[\d.]*$`)
)

// unwrap drops the wrappers that a command starts with.
func unwrap(words []string) []string {
	for _, w := range wrappers {
		if len(words) < len(w.name) || path.Base(words[0]) != w.name[0] || !slices.Equal(words[1:len(w.name)], w.name[1:]) {
			continue
		}
		rest := skipOptions(words[len(w.name):], w.valued...)
		rest = rest[min(w.operands, len(rest)):]
		for len(rest) > 0 && assignment.MatchString(rest[0]) {
			rest = rest[1:]
		}
		return unwrap(rest)
	}
	return words
}

// skipOptions drops leading options. A rustup +toolchain counts as one.
func skipOptions(words []string, valued ...string) []string {
	for len(words) > 0 && (strings.HasPrefix(words[0], "-") || strings.HasPrefix(words[0], "+")) {
		if slices.Contains(valued, words[0]) && len(words) > 1 {
			words = words[1:]
		}
		words = words[1:]
	}
	return words
}

// identify returns the runner that the words start, if any, and its arguments.
func identify(words []string) (Runner, []string) {
	if len(words) == 0 {
		return "", nil
	}
	program, args := path.Base(words[0]), words[1:]
	switch program {
	case "go":
		if rest := skipOptions(args, "-C"); startsWith(rest, "test") {
			return GoTest, rest[1:]
		}
	case "cargo":
		if rest := skipOptions(args, "--config", "--color", "-C", "-Z"); startsWith(rest, "test", "t") {
			return CargoTest, rest[1:]
		}
	case "pytest", "py.test", "pytest-3":
		return Pytest, args
	case "jest":
		return Jest, args
	case "vitest":
		return Vitest, args
	case "node":
		if slices.Contains(args, "--test") {
			return NodeTest, args
		}
	case "npm", "pnpm", "yarn":
		if rest := skipOptions(args, "--prefix", "-w", "--workspace", "-C", "--filter"); startsWith(rest, "test", "t", "run", "run-script") {
			return Script, rest[1:]
		}
	case "make":
		if slices.Contains(args, "test") || slices.Contains(args, "check") {
			return Script, args
		}
	}
	if python.MatchString(program) {
		return pythonModule(args)
	}
	return "", nil
}

func pythonModule(args []string) (Runner, []string) {
	modules := map[string]Runner{"pytest": Pytest, "unittest": Unittest}
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "-c"; args = args[1:] {
		switch {
		case args[0] == "-m" && len(args) > 1:
			return modules[args[1]], args[2:]
		case strings.HasPrefix(args[0], "-m"):
			return modules[args[0][2:]], args[1:]
		case (args[0] == "-W" || args[0] == "-X") && len(args) > 1:
			args = args[1:]
		}
	}
	return "", nil
}

func startsWith(words []string, options ...string) bool {
	return len(words) > 0 && slices.Contains(options, words[0])
}

// dry reports whether the arguments ask for a mode that runs no test.
func dry(runner Runner, args []string) bool {
	switch runner {
	case GoTest:
		return goFlag(args, "c", "list", "n", "h", "help")
	case CargoTest:
		return hasAny(args, "--no-run", "--list", "-h", "--help")
	case Pytest:
		return hasAny(args, "--co", "--collect-only", "--collectonly", "--fixtures", "--markers",
			"--setup-only", "--setup-plan", "--version", "-V", "-h", "--help")
	case Jest:
		return hasAny(args, "--listTests", "--showConfig", "--version", "--help")
	case Vitest:
		return startsWith(args, "list") || hasAny(args, "--version", "--help")
	default:
		return false
	}
}

func hasAny(args []string, options ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(options, arg) })
}

// goFlag reports whether one of the named flags is set, in any of Go's spellings.
func goFlag(args []string, names ...string) bool {
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		if name == "-args" || name == "--args" {
			break
		}
		if strings.HasPrefix(name, "-") && slices.Contains(names, strings.TrimLeft(name, "-")) && value != "false" {
			return true
		}
	}
	return false
}

// textTools print, search or move things, and start no runner.
var textTools = strings.Fields(`: [ awk cat cd cmp cp curl cut diff echo egrep exit false fgrep git grep head jq
	ls mkdir mv printf pwd rg rm sed set sleep sort tail tee test touch tr true uniq unset wc`)

func onlyText(words []string) bool {
	return len(words) == 0 || slices.Contains(textTools, path.Base(words[0]))
}
