package runner

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/workflow/shell"
)

// This file has helpers with which runners read their arguments.

// program returns a Runner.match for a program with any of the names.
func program(names ...string) func(shell.Call) ([]string, bool) {
	return func(c shell.Call) ([]string, bool) { return c.Args, slices.Contains(names, c.Name()) }
}

// subcommand returns what follows the first of args, if that is one of the verbs.
func subcommand(args []string, verbs ...string) ([]string, bool) {
	if len(args) == 0 || !slices.Contains(verbs, args[0]) {
		return nil, false
	}
	return args[1:], true
}

// anyOf returns a test for arguments that include one of the options.
func anyOf(options ...string) func(args []string) bool {
	return func(args []string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(options, arg) })
	}
}

func always([]string) bool { return true }

// Selection says how a runner's options choose tests. Each list has spaces between its options.
type Selection struct {
	// filters take a regular expression for test names.
	filters string
	// obscure lists the options that make it impossible to tell which tests run.
	obscure string
	// valued are the other options that take a value.
	valued string
	// verb is a subcommand, such as vitest's "run", that must not be mistaken for an operand.
	verb string
	// admits reports whether an option leaves the test in. It is optional.
	admits func(option, value, file string) bool
	// covers reports whether an operand includes the test. The default is coversPath.
	covers func(operand string, test *code.Function, file string) bool
	// defaultOperand stands in when there is no operand. If it is empty, all tests run.
	defaultOperand string
	// levelSeparator divides a filter into parts for a test and its subtests. It is optional.
	levelSeparator string
	// operandFor returns the operand that selects a file's tests. Without it, Command.Narrow does not apply.
	operandFor func(file string) string
	// unwrap is set for a runner that wraps another. It returns the arguments that go to the inner runner.
	unwrap func(args []string) []string
}

// of returns a copy of s for a wrapping runner, whose arguments unwrap turns into those of the inner one.
func (s Selection) of(unwrap func(args []string) []string) *Selection {
	s.unwrap, s.operandFor = unwrap, nil
	return &s
}

func ownPath(file string) string { return "./" + file }

// Selects reports whether a runner's arguments plainly ask for a test. file is the test's path from the
// runner's folder.
func (s Selection) Selects(args []string, test *code.Function, file string) bool {
	if s.unwrap != nil {
		args = s.unwrap(args)
	}
	_, selected := s.selecting(args, test, file)
	return selected
}

// selecting is Selects, and also returns the indexes of the operands that include the test.
func (s Selection) selecting(args []string, test *code.Function, file string) (operands []int, selected bool) {
	in := func(list, option string) bool { return slices.Contains(strings.Fields(list), option) }
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(args[i], "=")
		if in(s.filters+" "+s.valued, name) && !joined && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch {
		case in(s.filters, name):
			if s.levelSeparator != "" {
				value, _, _ = strings.Cut(value, s.levelSeparator)
			}
			if matched, _ := regexp.MatchString(value, test.Name); !matched {
				return nil, false
			}
		case in(s.obscure, name), s.admits != nil && !s.admits(name, value, file):
			return nil, false
		case !strings.HasPrefix(name, "-") && name != s.verb:
			operands = append(operands, i)
		}
	}
	if s.covers == nil {
		s.covers = coversPath
	}
	if len(operands) == 0 {
		return nil, s.defaultOperand == "" || s.covers(s.defaultOperand, test, file)
	}
	operands = slices.DeleteFunc(operands, func(i int) bool { return !s.covers(args[i], test, file) })
	return operands, len(operands) > 0
}

// coversPath reports whether a file, folder, glob or "file::name" includes the test.
func coversPath(operand string, test *code.Function, file string) bool {
	operand = path.Clean(operand)
	matched, _ := path.Match(operand, file)
	return matched || under(file, operand, "/") || under(file+"::"+qualified(test, "::"), operand, "::")
}

// qualified returns a test's groups and name, joined by separator.
func qualified(test *code.Function, separator string) string {
	return strings.ReplaceAll(test.Title(), " > ", separator)
}

// under reports whether name is parent or lies below it.
func under(name, parent, separator string) bool {
	return parent == "." || name == parent || strings.HasPrefix(name, parent+separator)
}
