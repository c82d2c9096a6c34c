package lint

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file works out whether a script could exit with anything but 0. What it
// does not understand could.

// endings is the set of ways in which a piece of a script may end.
type endings uint8

const (
	succeeds endings = 1 << iota
	fails
	// With these two the shell itself ends.
	exitsGreen
	exitsRed

	either = succeeds | fails
	exits  = exitsGreen | exitsRed
)

// when returns then if e may end in the given way.
func (e endings) when(way, then endings) endings {
	if e&way == 0 {
		return 0
	}
	return then
}

// contained is how e looks from outside its subshell.
func (e endings) contained() endings {
	return e.when(succeeds|exitsGreen, succeeds) | e.when(fails|exitsRed, fails)
}

func (s *script) alwaysGreen() bool {
	return len(s.stmts) > 0 && s.list(s.stmts)&(fails|exitsRed) == 0
}

func (s *script) list(stmts []*syntax.Stmt) endings {
	e := succeeds
	for _, stmt := range stmts {
		if s.errexit {
			e |= e.when(fails, exitsRed)
		}
		e = e&exits | e.when(either, s.stmt(stmt, false))
	}
	return e
}

func (s *script) stmt(stmt *syntax.Stmt, piped bool) endings {
	e := either | exits
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		e = s.call(cmd, piped)
	case *syntax.Block:
		e = s.list(cmd.Stmts)
	case *syntax.Subshell:
		e = s.list(cmd.Stmts).contained()
	case *syntax.IfClause:
		e = s.branch(cmd)
	case *syntax.ForClause:
		if !cmd.Select && !insists(cmd.Loop) {
			e = succeeds | s.list(cmd.Do)
		}
	case *syntax.BinaryCmd:
		e = s.binary(cmd)
	}
	if slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.RdrIn }) {
		e |= fails
	}
	switch {
	case stmt.Background:
		return succeeds
	case stmt.Negated:
		return e&exits | e.when(succeeds, fails) | e.when(fails, succeeds)
	}
	return e
}

func (s *script) branch(clause *syntax.IfClause) endings {
	if clause == nil {
		return succeeds
	}
	cond := s.list(clause.Cond)
	return cond&exits | cond.when(succeeds, s.list(clause.Then)) | cond.when(fails, s.branch(clause.Else))
}

func (s *script) binary(cmd *syntax.BinaryCmd) endings {
	left, right := s.stmt(cmd.X, false), s.stmt(cmd.Y, isPipe(cmd))
	switch {
	case cmd.Op == syntax.AndStmt:
		return left&^succeeds | left.when(succeeds, right)
	case cmd.Op == syntax.OrStmt:
		return left&^fails | left.when(fails, right)
	case s.pipefail:
		return right.contained() | left.contained()&fails
	}
	return right.contained()
}

func (s *script) call(expr *syntax.CallExpr, piped bool) endings {
	var c call
	c.words, c.literal = wordsOf(expr)
	if len(c.words) == 0 || insists(expr) {
		return either | exitsRed
	}
	if command, ok := c.inner(); ok && parseScript(command).alwaysGreen() {
		return succeeds
	}
	switch name, args := c.words[0], c.words[1:]; {
	case name == "exit" && slices.Equal(args, []string{"0"}):
		return exitsGreen
	case slices.Contains([]string{"exit", "exec", "eval", "trap", "kill", ".", "source", "$"}, name):
		return either | exits
	case name == "false":
		return fails
	case c.noOp(), c.literal && c.onlyReports(), name == "set":
		return succeeds
	case piped && isFilter(name, args) && !slices.ContainsFunc(s.calls, call.runsTests):
		// A runner's failure is read from its output, so that is only masked-exit.
		return succeeds
	}
	return either
}

// insists reports whether an expansion such as ${NAME:?} may end the shell.
func insists(expr syntax.Node) (found bool) {
	syntax.Walk(expr, func(node syntax.Node) bool {
		if param, ok := node.(*syntax.ParamExp); ok && param.Exp != nil {
			found = found || param.Exp.Op == syntax.ErrorUnset || param.Exp.Op == syntax.ErrorUnsetOrNull
		}
		return true
	})
	return found
}

func (c call) noOp() bool {
	return c.is("true") || c.is(":") || c.is("echo") || c.is("pwd") || c.is("exit", "0") ||
		c.literal && (c.is("printf") || c.is("sleep"))
}

// onlyReports is true of a command whose answer is in its output. It leaves out
// one that may be there to see that a revision or a file exists.
func (c call) onlyReports() bool {
	args := c.words[1:]
	switch {
	case c.is("git"):
		return gitOnlyReports(args)
	case c.is("gofmt"):
		return hasFlag(args, "l") && !hasFlag(args, "d", "e")
	case c.is("find"):
		return hasFlag(args, "name", "iname", "path", "ipath", "regex", "type", "newer", "size", "empty") &&
			!hasFlag(args, "exec", "execdir", "ok", "okdir", "delete")
	}
	return (c.is("ls") || c.is("date")) && !slices.ContainsFunc(args, isOperand)
}

func gitOnlyReports(args []string) bool {
	for len(args) > 1 && isOption(args[0]) {
		if args[0] == "-C" || args[0] == "-c" {
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) == 0 {
		return false
	}
	verb, args := args[0], args[1:]
	// A path outside the repository makes git diff compare as diff does.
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
			return isOperand(arg) && arg != "HEAD" && !isNumber(arg) || strings.HasPrefix(arg, "-L")
		})
	}
	return false
}

func isNumber(word string) bool { return strings.Trim(word, "+0123456789") == "" }

// isFilter reports whether a command passes on whatever it is piped.
func isFilter(name string, args []string) bool {
	switch name {
	case "tee", "tr", "cut":
		return true
	case "cat", "head", "tail", "wc", "uniq":
		return !slices.ContainsFunc(args, func(arg string) bool { return isOperand(arg) && !isNumber(arg) })
	case "sort":
		return len(args) == 0
	}
	return false
}
