package lint

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/workflow/plan"
)

var vacuousShell = rule{
	Name:        "vacuous-shell",
	Explanation: "A command does nothing, as `true` or a bare `echo`",
	Strict:      true,
	check: eachHint(func(p *pass, s site) {
		if p.script(s.Command).vacuous() {
			p.flag(s, "%s checks nothing; run a command that fails until the work is done, or use [manual]", quote(s.Command))
		}
	}, plan.Shell),
}

func (s *script) vacuous() bool {
	return len(s.calls) > 0 && s.alwaysGreen() && !slices.ContainsFunc(s.calls, func(c call) bool {
		command, nested := c.inner()
		return !c.noOp() && (!nested || !parseScript(command).vacuous())
	})
}

var neverRed = rule{
	Name:        "never-red",
	Explanation: "A command exits 0 whatever the code does, as `git status` or one that ends in `; exit 0`",
	Strict:      true,
	check: eachHint(func(p *pass, s site) {
		script := p.script(s.Command)
		if !script.alwaysGreen() || script.vacuous() && p.Plan.Format == "" {
			return
		}
		cure := "let the exit status of the check be that of the whole command"
		if len(script.calls) == 1 {
			cure = "run something that fails until the work is done, such as a test"
		}
		p.flag(s, "%s exits 0 whatever the code does; %s", quote(s.Command), cure)
	}, plan.Shell),
}

var shellNegation = rule{
	Name:        "shell-negation",
	Explanation: "`! grep` or `! test -e` stands where `no-grep` or `file-absent` would do",
	check: eachHint(func(p *pass, s site) {
		for _, c := range p.script(s.Command).calls {
			if c.is("cd") {
				return // the paths that follow are not from the root
			}
			if !c.literal || !c.mustFail() {
				continue
			}
			if name, ok := c.grepsOneFile(); ok && check.InProject(name) && p.file(name).kind != folder {
				p.flag(s, "%s also passes when %s is missing or misspelt; use [no-grep: PATTERN in %[2]s], which does not", quote("! "+c.source), name)
			} else if name, ok := c.testsExistence(); ok && check.InProject(name) {
				p.flag(s, "%s passes on any error too; use [file-absent: %s]", quote("! "+c.source), name)
			}
		}
	}, plan.Shell),
}

// mustFail reports whether the call is negated, and joined to the rest by && alone.
func (c call) mustFail() bool {
	own := len(c.path) - 2
	for i, node := range c.path[:own+1] {
		switch n := node.(type) {
		case *syntax.File:
		case *syntax.Stmt:
			if n.Negated != (i == own) {
				return false
			}
		case *syntax.BinaryCmd:
			if n.Op != syntax.AndStmt {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func (c call) grepsOneFile() (string, bool) {
	if !c.is("grep") && !c.is("egrep") && !c.is("fgrep") {
		return "", false
	}
	args := c.words[1:]
	for len(args) > 0 && (args[0] == "--quiet" || isOption(args[0]) && strings.Trim(args[0][1:], "qsnEFiwxe") == "") {
		args = args[1:]
	}
	if len(args) != 2 || slices.ContainsFunc(args, isOption) {
		return "", false
	}
	return path.Clean(args[1]), true
}

func (c call) testsExistence() (string, bool) {
	if (c.is("test") && len(c.words) == 3 || c.is("[") && len(c.words) == 4) && (c.words[1] == "-e" || c.words[1] == "-f") {
		return path.Clean(c.words[2]), true
	}
	return "", false
}
