package cover

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tenaz/tenaz/activities/internal/testrun"
	"github.com/tenaz/tenaz/workflow/plan"
)

// These match a simple command, its words joined by spaces.
var (
	launcher = regexp.MustCompile(`^((env|exec|npx|uv run|poetry run|timeout \S+|\w+=\S*) )+`)
	// script may start a runner. Only running it can tell.
	script  = regexp.MustCompile(`^(((ba|z|da)?sh|make|just|task|tox|nox|gotestsum|coverage run|mocha|ava|tap)( |$)|\S+\.sh( |$)|(\S*python[\d.]* |node |tsx |\./).*(test|spec|coverage))`)
	program = regexp.MustCompile(`^((go|cargo) run|(npm|pnpm|yarn) start|curl|wget|node|tsx|ts-node|python[\d.]*|\S*/\S+)( |$)`)
	// inspection looks at the code without running it.
	inspection = regexp.MustCompile(`(^|^\S*/| -m |^(npm|pnpm|yarn) run |^make )(build|lint|fmt|format|typecheck|tsc|eslint|prettier|mypy|ruff|flake8|black|py_compile|compileall)( |:|$)|^node (-c|--check) `)
)

// purpose says whether a hint may run tests, and whether it runs the program.
func purpose(h plan.Hint) (tests, runs bool) {
	if h.Kind != plan.Shell {
		return false, h.Kind == plan.HTTP
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(h.Command), "")
	if err != nil {
		return h.MinTests > 0, false
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		text := h.Command[call.Args[0].Pos().Offset():call.End().Offset()]
		found := testrun.Parse(text).Invocations
		switch text = launcher.ReplaceAllString(text, ""); {
		case len(found) > 0 && found[0].Runner != testrun.Script:
			tests = tests || !found[0].Dry
		case inspection.MatchString(text):
		case len(found) > 0 || script.MatchString(text):
			tests = true
		case program.MatchString(text):
			runs = true
		}
	}
	return tests || h.MinTests > 0, runs
}

// mentions reports whether a command names the file.
func mentions(command, name string) bool {
	return slices.ContainsFunc(strings.Fields(command), func(word string) bool { return path.Base(word) == path.Base(name) })
}
