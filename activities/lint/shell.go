package lint

import (
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
)

// script parses a shell hint's command once. A very long command is treated as unreadable,
// since the time to analyse it grows with the square of its length.
func (p *pass) script(command string) *runner.Command {
	const maxLength = 4 << 10
	if p.scripts[command] == nil {
		parsed := runner.Parse(command)
		if len(command) > maxLength {
			parsed = runner.Command{Script: shell.Script{Invalid: true, Words: parsed.Words}, Opaque: true}
		}
		p.scripts[command] = &parsed
	}
	return p.scripts[command]
}

var vacuousShell = rule{
	Name:        "vacuous-shell",
	Explanation: "A command does nothing, as `true` or a bare `echo`",
	Strict:      true,
	check: eachHint(func(p *pass, s site) {
		if isVacuous(p.script(s.Command)) {
			p.flag(s, "%s checks nothing; run a command that fails until the work is done, or use [manual]", quote(s.Command))
		}
	}, plan.Shell),
}

func isVacuous(s *runner.Command) bool {
	return len(s.Calls) > 0 && alwaysSucceeds(s) && !slices.ContainsFunc(s.Calls, func(c shell.Call) bool { return !isNoOp(c) })
}

var neverRed = rule{
	Name:        "never-red",
	Explanation: "A command exits 0 whatever the code does, as `git status` or one that ends in `; exit 0`",
	Strict:      true,
	check: eachHint(func(p *pass, s site) {
		script := p.script(s.Command)
		if !alwaysSucceeds(script) || (isVacuous(script) && p.Plan.Format == "") {
			return
		}
		cure := "let the exit status of the check be that of the whole command"
		if len(script.Calls) == 1 {
			cure = "run something that fails until the work is done, such as a test"
		}
		p.flag(s, "%s exits 0 whatever the code does; %s", quote(s.Command), cure)
	}, plan.Shell),
}

var shellNegation = rule{
	Name:        "shell-negation",
	Explanation: "`! grep` or `! test -e` stands where `no-grep` or `file-absent` would do",
	check: eachHint(func(p *pass, s site) {
		for _, c := range p.script(s.Command).Calls {
			if c.Is("cd") {
				return // after a change of folder, later paths are not relative to the repository root
			}
			if !c.Literal || !c.MustFail() {
				continue
			}
			if name, ok := grepsOneFile(c); ok && check.InProject(name) && p.file(name).kind != folder {
				p.flag(s, "%s also passes when %s is missing or misspelt; "+
					"use [no-grep: PATTERN in %[2]s], which does not", quote("! "+c.Source), name)
			} else if name, ok := testsExistence(c); ok && check.InProject(name) {
				p.flag(s, "%s passes on any error too; use [file-absent: %s]", quote("! "+c.Source), name)
			}
		}
	}, plan.Shell),
}

func grepsOneFile(c shell.Call) (string, bool) {
	if !c.Is("grep") && !c.Is("egrep") && !c.Is("fgrep") {
		return "", false
	}
	args := c.Args
	for len(args) > 0 && (args[0] == "--quiet" || (isOption(args[0]) && strings.Trim(args[0][1:], "qsnEFiwxe") == "")) {
		args = args[1:]
	}
	if len(args) != 2 || slices.ContainsFunc(args, isOption) {
		return "", false
	}
	return path.Clean(args[1]), true
}

func testsExistence(c shell.Call) (string, bool) {
	oneTest := (c.Is("test") && len(c.Args) == 2) || (c.Is("[") && len(c.Args) == 3)
	if oneTest && (c.Args[0] == "-e" || c.Args[0] == "-f") {
		return path.Clean(c.Args[1]), true
	}
	return "", false
}
