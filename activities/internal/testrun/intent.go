package testrun

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file works out how a command would exit if all its runners passed. If it
// would fail, as "! go test" would, then it asks for a failure on purpose.

type status int

const (
	unknown status = iota
	success
	failure
)

// ending is how a part of a command ends, and whether the shell ends with it.
type ending struct {
	status status
	exits  bool
}

func statusOf(ok bool) status {
	if ok {
		return success
	}
	return failure
}

// list follows statements in turn. last is the status before them, the $?.
func (p *parser) list(stmts []*syntax.Stmt, last status) ending {
	end := ending{status: success}
	for _, stmt := range stmts {
		if end = p.stmt(stmt, last); end.exits {
			break
		}
		last = end.status
	}
	return end
}

func (p *parser) stmt(stmt *syntax.Stmt, last status) ending {
	var end ending
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		end = p.call(cmd, last)
	case *syntax.Block:
		end = p.list(cmd.Stmts, last)
	case *syntax.Subshell:
		end.status = p.list(cmd.Stmts, last).status
	case *syntax.IfClause:
		end = p.branch(cmd, last)
	case *syntax.BinaryCmd:
		end = p.binary(cmd, last)
	}
	if stmt.Negated && !end.exits && end.status != unknown {
		end.status = statusOf(end.status == failure)
	}
	return end
}

func (p *parser) branch(clause *syntax.IfClause, last status) ending {
	if clause == nil {
		return ending{status: success}
	}
	switch cond := p.list(clause.Cond, last); cond.status {
	case success:
		return p.list(clause.Then, cond.status)
	case failure:
		return p.branch(clause.Else, cond.status)
	default:
		return ending{}
	}
}

func (p *parser) binary(cmd *syntax.BinaryCmd, last status) ending {
	left := p.stmt(cmd.X, last)
	switch {
	case cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll:
		if call, ok := cmd.Y.Cmd.(*syntax.CallExpr); ok && left.status == success {
			if words, _ := p.words(call); seeksFailure(words) {
				return ending{status: failure}
			}
			return ending{status: success}
		}
		return ending{}
	case left.exits, cmd.Op == syntax.AndStmt && left.status == failure, cmd.Op == syntax.OrStmt && left.status == success:
		return left
	case left.status != unknown:
		return p.stmt(cmd.Y, left.status)
	}
	// A step such as "cd x" goes as its author hopes, but a test may go either way.
	if right := p.stmt(cmd.Y, unknown); cmd.Op == syntax.AndStmt && !right.exits {
		return right
	}
	return ending{}
}

func (p *parser) call(call *syntax.CallExpr, last status) ending {
	words, _ := p.words(call)
	words = unwrap(words)
	runner, _ := identify(words)
	direct := slices.ContainsFunc(p.command.Invocations, func(inv Invocation) bool { return !inv.Dry })
	switch {
	case len(words) == 0:
		return ending{}
	case runner != "", !direct && !onlyText(words), words[0] == "true", words[0] == "echo":
		return ending{status: success}
	case words[0] == "false":
		return ending{status: failure}
	case words[0] == "exit" && (len(words) == 1 || words[1] == "$?"):
		return ending{status: last, exits: true}
	case words[0] == "exit" && !strings.HasPrefix(words[1], "$"):
		return ending{status: statusOf(words[1] == "0"), exits: true}
	case words[0] == "exit":
		return ending{exits: true}
	case (words[0] == "test" || words[0] == "[") && len(words) >= 4 && words[1] == "$?" && last == success:
		switch words[2] {
		case "-eq", "=", "-ge":
			return ending{status: statusOf(words[3] == "0")}
		case "-ne", "!=":
			return ending{status: statusOf(words[3] != "0")}
		case "-gt":
			return ending{status: failure}
		}
	}
	return ending{}
}

// seeksFailure reports whether the words are a grep for nothing but a failure.
func seeksFailure(words []string) bool {
	if !startsWith(words, "grep") {
		return false
	}
	found := false
	for _, word := range words[1:] {
		inverts := strings.HasPrefix(word, "-") && !strings.Contains(word, " ") && strings.Contains(word, "v")
		if inverts || word == "-e" || strings.Contains(word, "|") || strings.Contains(word, "0 fail") {
			return false
		}
		found = found || strings.Contains(strings.ToLower(word), "fail")
	}
	return found
}
