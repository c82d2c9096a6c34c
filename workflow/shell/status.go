package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// endings is the set of ways in which a piece of a script may end.
type endings uint8

const (
	succeeds endings = 1 << iota
	fails
	// exitsZero and exitsNonZero end the shell itself.
	exitsZero
	exitsNonZero

	either = succeeds | fails
	exits  = exitsZero | exitsNonZero
)

// when returns then if e includes any of way, and otherwise the empty set.
func (e endings) when(way, then endings) endings {
	if e&way == 0 {
		return 0
	}
	return then
}

// fromOutside returns e as seen from outside a subshell, where an exit is an ordinary status.
func (e endings) fromOutside() endings {
	return e.when(succeeds|exitsZero, succeeds) | e.when(fails|exitsNonZero, fails)
}

// AlwaysSucceeds reports whether the command is sure to exit 0. cannotFail says whether a
// call is sure to, and is told if a pipe feeds the call. Syntax that is not understood may fail.
func (s Script) AlwaysSucceeds(cannotFail func(c Call, piped bool) bool) bool {
	return !s.Invalid && evaluator{s.top, cannotFail}.alwaysSucceeds()
}

// mayExit reports whether stmt may end the shell.
func (p *process) mayExit(stmt *syntax.Stmt) bool {
	return evaluator{p, func(Call, bool) bool { return false }}.stmt(stmt, false)&exits != 0
}

// evaluator works out the ways in which the statements of a process may end.
type evaluator struct {
	*process
	cannotFail func(c Call, piped bool) bool
}

func (s evaluator) alwaysSucceeds() bool {
	return len(s.stmts) > 0 && s.list(s.stmts)&(fails|exitsNonZero) == 0
}

func (s evaluator) list(stmts []*syntax.Stmt) endings {
	e := succeeds
	for _, stmt := range stmts {
		if s.errexit {
			e |= e.when(fails, exitsNonZero)
		}
		e = e&exits | e.when(either, s.stmt(stmt, false))
	}
	return e
}

func (s evaluator) stmt(stmt *syntax.Stmt, piped bool) endings {
	e := either | exits
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		e = s.call(cmd, piped)
	case *syntax.Block:
		e = s.list(cmd.Stmts)
	case *syntax.Subshell:
		e = s.list(cmd.Stmts).fromOutside()
	case *syntax.IfClause:
		e = s.branch(cmd)
	case *syntax.ForClause:
		if !cmd.Select && !mayAbort(cmd.Loop) {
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

func (s evaluator) branch(clause *syntax.IfClause) endings {
	if clause == nil {
		return succeeds
	}
	cond := s.list(clause.Cond)
	return cond&exits | cond.when(succeeds, s.list(clause.Then)) | cond.when(fails, s.branch(clause.Else))
}

func (s evaluator) binary(cmd *syntax.BinaryCmd) endings {
	left, right := s.stmt(cmd.X, false), s.stmt(cmd.Y, isPipe(cmd))
	switch {
	case cmd.Op == syntax.AndStmt:
		return left&^succeeds | left.when(succeeds, right)
	case cmd.Op == syntax.OrStmt:
		return left&^fails | left.when(fails, right)
	case s.pipefail:
		return right.fromOutside() | left.fromOutside()&fails
	}
	return right.fromOutside()
}

func (s evaluator) call(expr *syntax.CallExpr, piped bool) endings {
	c, ok := s.calls[expr]
	child := s.children[expr]
	switch {
	case !ok || mayAbort(expr):
		return either | exitsNonZero
	case c.Is("exit", "0"):
		return exitsZero
	case slices.Contains([]string{"exit", "exec", "eval", "trap", "kill", ".", "source"}, c.Words[0]), strings.HasPrefix(c.Words[0], "$"):
		return either | exits
	case c.Launched():
		return either // the launcher itself may fail, as timeout does
	case c.Is("false"):
		return fails
	case c.Is("set"), s.cannotFail(c, piped), child != nil && c.Literal && evaluator{child, s.cannotFail}.alwaysSucceeds():
		return succeeds
	}
	return either
}

// mayAbort reports whether an expansion such as ${NAME:?} may end the shell.
func mayAbort(expr syntax.Node) (found bool) {
	syntax.Walk(expr, func(node syntax.Node) bool {
		if param, ok := node.(*syntax.ParamExp); ok && param.Exp != nil {
			found = found || param.Exp.Op == syntax.ErrorUnset || param.Exp.Op == syntax.ErrorUnsetOrNull
		}
		return true
	})
	return found
}
