package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// launcher is a program that runs the command given after its own options.
type launcher struct {
	// name is the program, with its subcommand if it has one.
	name string
	// valued lists the options that take a value.
	valued string
	// operands counts the other words that come before the command, such as a time limit.
	operands int
	// queries lists the options with which the launcher runs nothing.
	queries string
}

const (
	npmOptions = "-p --package -w --workspace --prefix"
	uvOptions  = "-w --with --with-editable --with-requirements --from --extra --group --only-group --no-group " +
		"-p --python --project --directory --package --env-file --index"
)

var launchers = []launcher{
	{name: "command", queries: "-v -V"},
	{name: "env", valued: "-u --unset -C --chdir"},
	{name: "exec", valued: "-a"},
	{name: "ionice", valued: "-c --class -n --classdata"},
	{name: "nice", valued: "-n --adjustment"},
	{name: "nohup"},
	{name: "stdbuf", valued: "-i --input -o --output -e --error"},
	{name: "sudo", valued: "-u --user -g --group -C --close-from -D --chdir -p --prompt", queries: "-l --list"},
	{name: "taskset", operands: 1, queries: "-p --pid"},
	{name: "time", valued: "-f --format -o --output"},
	{name: "timeout", valued: "-k --kill-after -s --signal", operands: 1},
	{name: "xvfb-run", valued: "-n --server-num -s --server-args -e --error-file -f --auth-file -w --wait"},

	{name: "bundle exec"},
	{name: "cross-env"},
	{name: "npm exec", valued: npmOptions},
	{name: "npx", valued: npmOptions},
	{name: "pipenv run"},
	{name: "pnpm dlx", valued: "--package"},
	{name: "pnpm exec"},
	{name: "poetry run"},
	{name: "uv run", valued: uvOptions},
	{name: "uvx", valued: uvOptions},
	{name: "yarn exec"},
}

var assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)

// afterLaunchers returns the command that words run in the end, and the NAME=value pairs
// that launchers set on the way. A launcher that is given no command is itself the command.
func afterLaunchers(words []string) (command, assignments []string) {
	for _, l := range launchers {
		rest := l.command(words)
		for len(rest) > 0 && assignment.MatchString(rest[0]) {
			assignments, rest = append(assignments, rest[0]), rest[1:]
		}
		if len(rest) > 0 {
			command, more := afterLaunchers(rest)
			return command, append(assignments, more...)
		}
	}
	return words, assignments
}

// command returns the words that l is told to run, or nil if words do not start l.
func (l launcher) command(words []string) []string {
	program, verb, hasVerb := strings.Cut(l.name, " ")
	args := words[1:]
	if path.Base(words[0]) != program {
		return nil
	}
	if hasVerb {
		if len(args) == 0 || args[0] != verb {
			return nil
		}
		args = args[1:]
	}
	rest := SkipOptions(args, strings.Fields(l.valued)...)
	for _, option := range args[:len(args)-len(rest)] {
		if slices.Contains(strings.Fields(l.queries), option) {
			return nil
		}
	}
	return rest[min(l.operands, len(rest)):]
}

// SkipOptions returns args without the options that they begin with. valued names the
// options that take a value. A word that starts with "+" counts as an option.
func SkipOptions(args []string, valued ...string) []string {
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		if takesNextWord(args[0], valued) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// takesNextWord reports whether the option's value is the next word. Short options may
// be joined: with -k among valued, that is true of "-vk" and false of "-k5".
func takesNextWord(option string, valued []string) bool {
	if strings.HasPrefix(option, "--") {
		return slices.Contains(valued, option)
	}
	for i := 1; i < len(option); i++ {
		if slices.Contains(valued, "-"+option[i:i+1]) {
			return i == len(option)-1
		}
	}
	return false
}

func hasShortOption(word, letter string) bool {
	return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, letter)
}

// subscript returns the script and the shell's options, if c is `sh -c SCRIPT`.
func subscript(c Call) (script string, options []string, ok bool) {
	if !slices.Contains([]string{"sh", "bash", "dash", "zsh"}, c.Name()) {
		return "", nil, false
	}
	rest := SkipOptions(c.Args, "-o", "-O")
	options = c.Args[:len(c.Args)-len(rest)]
	has := func(letter string) bool {
		return slices.ContainsFunc(options, func(option string) bool { return hasShortOption(option, letter) })
	}
	// With -n the shell only checks the syntax.
	if len(rest) == 0 || !has("c") || has("n") {
		return "", nil, false
	}
	return rest[0], options, true
}
