package clash

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tenaz/tenaz/workflow/plan"
)

// operands returns the paths that a command is given to work on. A bare word may
// be a subcommand or a target, and what follows an option may be an output or
// an exclusion, so neither counts.
func operands(line string) (paths []string) {
	words, negated := oneCommand(line)
	if negated || len(words) == 0 {
		return nil
	}
	switch words[0] {
	case "grep", "egrep", "rg", "sed", "awk", "jq":
		words = words[len(words)-1:] // an earlier word may be the pattern
	case "test", "[":
		if words = slices.DeleteFunc(words, func(w string) bool { return w == "]" }); len(words) != 3 || !slices.Contains([]string{"-r", "-s", "-x"}, words[1]) {
			return nil
		}
		words = words[2:]
	}
	before := ""
	for _, word := range words {
		takesValue := strings.HasPrefix(before, "-") && !strings.Contains(before, "=") && !slices.Contains([]string{"--", "-q", "-v", "-race", "--test"}, before)
		if strings.ContainsAny(word, "./") && !takesValue {
			paths = append(paths, path.Clean(strings.TrimSuffix(word, "/...")))
		}
		before = word
	}
	return paths
}

// plain turns `test ! -e path` and its like into the file hint that says the same.
func plain(h plan.Hint) plan.Hint {
	switch test, path, negated := fileTest(h); {
	case test == "":
		return h
	case negated:
		return plan.Hint{Kind: plan.FileAbsent, Path: path}
	default:
		return plan.Hint{Kind: plan.FileExists, Path: path}
	}
}

// fileTest takes apart a hint that is only `test` with -e, -f or -d.
func fileTest(h plan.Hint) (test, file string, negated bool) {
	if h.Kind != plan.Shell {
		return "", "", false
	}
	words, negated := oneCommand(h.Command)
	if len(words) < 3 || words[0] != "test" && words[0] != "[" {
		return "", "", false
	}
	args := slices.DeleteFunc(words[1:], func(w string) bool { return w == "]" })
	if len(args) == 3 && args[0] == "!" {
		negated, args = !negated, args[1:]
	}
	if len(args) != 2 || args[1] == "" || !slices.Contains([]string{"-e", "-f", "-d"}, args[0]) {
		return "", "", false
	}
	return args[0], path.Clean(args[1]), negated
}

// oneCommand returns the words of a line that is a single simple command. Of a
// longer line, it cannot be told which part is red. A word that is quoted or
// expanded is empty.
func oneCommand(line string) (words []string, negated bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || len(file.Stmts) != 1 {
		return nil, false
	}
	call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok {
		return nil, false
	}
	for _, word := range call.Args {
		words = append(words, word.Lit())
	}
	return words, file.Stmts[0].Negated
}
