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
	// exitsZero and exitsNonZero mean that the shell itself exits, with that status.
	exitsZero
	exitsNonZero

	either = succeeds | fails
	exits  = exitsZero | exitsNonZero
)

// when returns its second argument if e and way have an ending in common, and otherwise the empty set.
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

// asExit converts success and failure in e to the shell exiting with that status.
func (e endings) asExit() endings { return e.when(succeeds, exitsZero) | e.when(fails, exitsNonZero) }

// AlwaysSucceeds reports whether the command is sure to exit 0. The callback cannotFail answers the same for
// one call; piped says that a pipe feeds it. Syntax that is not understood is assumed able to fail.
func (s Script) AlwaysSucceeds(cannotFail func(c Call, piped bool) bool) bool {
	return !s.Invalid && len(s.top.stmts) > 0 && cautious(s.top, cannotFail).run(s.top) == succeeds
}

// mayExit reports whether stmt may end the shell.
func (p *process) mayExit(stmt *syntax.Stmt) bool {
	return cautious(p, func(Call, bool) bool { return false }).stmt(stmt, input{status: either})&exits != 0
}

// cautious returns an evaluator that assumes any outcome is possible unless it can rule it out.
func cautious(p *process, cannotFail func(c Call, piped bool) bool) evaluator {
	mayEndShell := []string{"exit", "exec", "eval", "trap", "kill", ".", "source"}
	return evaluator{process: p, unknown: either | exits, call: func(e evaluator, expr *syntax.CallExpr, in input) endings {
		c, ok := e.calls[expr]
		switch child := e.children[expr]; {
		case !ok || mayAbort(expr):
			return either | exitsNonZero
		case c.Is("exit", "0"):
			return exitsZero
		case slices.Contains(mayEndShell, c.Words[0]), strings.HasPrefix(c.Words[0], "$"):
			return either | exits
		case c.Launched():
			return either // the launcher itself may fail, as timeout does
		case c.Is("false"):
			return fails
		case c.Is("set"), cannotFail(c, in.piped), child != nil && c.Literal && e.run(child) == succeeds:
			return succeeds
		}
		return either
	}}
}

// evaluator works out the ways in which the statements of a process may end.
type evaluator struct {
	*process
	// call returns the ways in which a simple command may end.
	call func(evaluator, *syntax.CallExpr, input) endings
	// unknown is the result to assume for syntax that the evaluator does not understand.
	unknown endings
}

// input is what comes before a statement: the status of the previous one, and whether that
// one is piped into it.
type input struct {
	status endings
	piped  bool
}

// run returns the statuses with which a whole process may end.
func (s evaluator) run(p *process) endings {
	s.process = p
	return s.list(p.stmts, either).fromOutside()
}

// list returns the endings of statements that run in turn. last is $? before the first.
func (s evaluator) list(stmts []*syntax.Stmt, last endings) endings {
	e := succeeds
	for _, stmt := range stmts {
		if s.errexit {
			e |= e.when(fails, exitsNonZero)
		}
		e = e&exits | e.when(either, s.stmt(stmt, input{status: last}))
		last = e & either
	}
	return e
}

func (s evaluator) stmt(stmt *syntax.Stmt, in input) endings {
	e := s.unknown
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		e = s.call(s, cmd, in)
	case *syntax.Block:
		e = s.list(cmd.Stmts, in.status)
	case *syntax.Subshell:
		e = s.list(cmd.Stmts, in.status).fromOutside()
	case *syntax.IfClause:
		e = s.branch(cmd, in.status)
	case *syntax.ForClause:
		if !cmd.Select && !mayAbort(cmd.Loop) {
			e = succeeds | s.list(cmd.Do, either)
		}
	case *syntax.BinaryCmd:
		e = s.binary(cmd, in)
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

func (s evaluator) branch(clause *syntax.IfClause, last endings) endings {
	if clause == nil {
		return succeeds
	}
	cond := s.list(clause.Cond, last)
	return cond&exits | cond.when(succeeds, s.list(clause.Then, succeeds)) | cond.when(fails, s.branch(clause.Else, fails))
}

func (s evaluator) binary(cmd *syntax.BinaryCmd, in input) endings {
	left := s.stmt(cmd.X, input{status: in.status})
	if cmd.Op == syntax.AndStmt {
		return left&^succeeds | left.when(succeeds, s.stmt(cmd.Y, input{status: succeeds}))
	}
	if cmd.Op == syntax.OrStmt {
		return left&^fails | left.when(fails, s.stmt(cmd.Y, input{status: fails}))
	}
	left = left.fromOutside()
	right := s.stmt(cmd.Y, input{status: left, piped: true}).fromOutside()
	if s.pipefail {
		return right | left&fails
	}
	return right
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
