package runner

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/lang/golang"
	"github.com/tenaz/tenaz/activities/internal/lang/js"
	"github.com/tenaz/tenaz/activities/internal/lang/rust"
	"github.com/tenaz/tenaz/workflow/shell"
)

// This file holds what little is known of the programs that are not in All.

// Other stands for any runner that is not in All.
var Other = &Runner{Name: "another runner"}

// textTools print, search or move things, and start no runner.
var textTools = strings.Fields(`: [ awk cat cd cmp cp curl cut diff echo egrep env exec exit false fgrep git grep head jq
	ls mkdir mv printf pwd rg rm sed set sleep sort tail tee test touch tr true uniq unset wc`)

func isTextTool(c shell.Call) bool { return slices.Contains(textTools, c.Name()) }

// These match a call's program and arguments, joined by spaces.
var (
	// mayRunTests matches scripts and task runners. Only running one can tell whether it starts tests.
	mayRunTests = regexp.MustCompile(`^(((ba|z|da)?sh|make|just|task|tox|nox|coverage run|ava|tap|(yarn|pnpm) (jest|vitest|mocha))( |$)|` +
		`\S+\.sh( |$)|(\S*python[\d.]* |node |tsx |\./).*(test|spec|coverage))`)
	runsProduct = regexp.MustCompile(`^((go|cargo) run|(npm|pnpm|yarn) start|curl|wget|node|tsx|ts-node|python[\d.]*|\S*/\S+)( |$)`)
	// inspects matches builds, linters and formatters, which read the code without running it.
	inspects = regexp.MustCompile(`(^|^\S*/| -m |^(npm|pnpm|yarn) run |^make )` +
		`(build|lint|fmt|format|typecheck|tsc|eslint|prettier|mypy|ruff|flake8|black|py_compile|compileall)( |:|$)|^node (-c|--check) `)
	// printsNoCounts matches programs that never print a report that a runner in All could read.
	printsNoCounts = regexp.MustCompile(`^(\S*/)?(go (build|vet)|cargo (build|check|clippy|fmt))( |$)`)
)

func joined(c shell.Call) string { return strings.Join(append([]string{c.Program}, c.Args...), " ") }

// Purpose reports whether the command may run tests, and whether it runs the product itself.
func (c Command) Purpose() (tests, product bool) {
	for _, call := range c.Calls {
		inv, isRunner := Identify(call)
		switch text := joined(call); {
		case isRunner && inv.Runner.Script == nil:
			tests = tests || !inv.Dry
		case inspects.MatchString(text):
		case isRunner, mayRunTests.MatchString(text), call.InSubscript && !isTextTool(call):
			tests = true
		case runsProduct.MatchString(text):
			product = true
		}
	}
	return tests, product
}

// MayPrintReport reports whether a call that is no runner could start one, or show what one wrote.
func MayPrintReport(c shell.Call) bool {
	return c.Is("cat") || (!isTextTool(c) && !printsNoCounts.MatchString(joined(c)))
}

var (
	// saysTest finds "npm test" and "./run-tests.sh", but not "test -f x".
	saysTest = regexp.MustCompile(`\b(npm|pnpm|yarn|make)\b[^;&|]*\b(test|t\b|jest|vitest)|\btests?\w*\.(sh|py)\b|_tests?\.(sh|py)\b|` +
		`\b(tox|nox|nextest|mocha|gotestsum)\b|\bcoverage run\b`)
	saysBuild  = regexp.MustCompile(`\b(build|tsc|babel|install|compile)\b`)
	scriptFile = regexp.MustCompile(`(?i)(^|/)((gnu)?makefile|\.?justfile|taskfile\.ya?ml|tox\.ini|noxfile\.py|package\.json)$|\.(sh|bash|mk)$`)
	// startsTests finds the ways to start a language's tests, other than by the name of a runner in All.
	startsTests = map[*code.Language]*regexp.Regexp{
		golang.Language: regexp.MustCompile(`(?i)\bgo[)}]? test\b|\bgotestsum\b`),
		rust.Language:   regexp.MustCompile(`(?i)\bcargo[)}]? (\+\S+ )?(test|t|nextest)\b`),
		js.Language:     regexp.MustCompile(`\b(mocha|ava|tap|npm (run )?test)\b|\b(node|tsx) .*test`),
	}
)

// SaysTest reports whether the command's words suggest that it runs tests.
func (c Command) SaysTest() bool { return saysTest.MatchString(c.Text) }

// SaysBuild reports whether the words of a script suggest that it builds something.
func SaysBuild(script string) bool { return saysBuild.MatchString(script) }

// IsScriptFile reports whether a path is that of a shell script or of a task runner's file.
func IsScriptFile(name string) bool { return scriptFile.MatchString(name) }

// ScriptsIn returns the part of a file that defines commands.
func ScriptsIn(name string, content []byte) []byte {
	for _, r := range All {
		if r.Script != nil && r.Script.definitions != nil && r.Script.File == path.Base(name) {
			return r.Script.definitions(content)
		}
	}
	return content
}

// StartsTests reports whether a script, in any syntax, seems to start a language's tests.
func StartsTests(language *code.Language, script string) bool {
	return code.Matches(startsTests[language], script) || slices.ContainsFunc(All, func(r *Runner) bool {
		return r.Language == language && regexp.MustCompile(`\b`+regexp.QuoteMeta(r.Name)+`\b`).MatchString(script)
	})
}
