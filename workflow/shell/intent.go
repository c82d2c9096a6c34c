package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// FailsIfAllPass reports whether the command would fail if every call that assumed selects
// were to pass. Such a command, like "! go test", asks for a failure on purpose.
func (s Script) FailsIfAllPass(assumed func(Call) bool) bool {
	return !s.Invalid && predictor{s.top, assumed}.list(s.top.stmts, unknown).status == failure
}

// predictor works out how the statements of a process end if the assumed calls pass.
type predictor struct {
	*process
	assumed func(Call) bool
}

type status int

const (
	unknown status = iota
	success
	failure
)

// ending is the status of a part of a command, and whether that part ends the shell.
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

// list follows statements in turn. last is the value of $? before the first.
func (p predictor) list(stmts []*syntax.Stmt, last status) ending {
	end := ending{status: success}
	for _, stmt := range stmts {
		if end = p.stmt(stmt, last); end.exits {
			break
		}
		last = end.status
	}
	return end
}

func (p predictor) stmt(stmt *syntax.Stmt, last status) ending {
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

func (p predictor) branch(clause *syntax.IfClause, last status) ending {
	if clause == nil {
		return ending{status: success}
	}
	switch cond := p.list(clause.Cond, last); cond.status {
	case success:
		return p.list(clause.Then, cond.status)
	case failure:
		return p.branch(clause.Else, cond.status)
	case unknown:
	}
	return ending{}
}

func (p predictor) binary(cmd *syntax.BinaryCmd, last status) ending {
	left := p.stmt(cmd.X, last)
	switch {
	case isPipe(cmd):
		if call, ok := cmd.Y.Cmd.(*syntax.CallExpr); ok && left.status == success {
			return ending{status: statusOf(!seeksFailure(p.calls[call]))}
		}
		return ending{}
	case left.exits, cmd.Op == syntax.AndStmt && left.status == failure, cmd.Op == syntax.OrStmt && left.status == success:
		return left
	case left.status != unknown:
		return p.stmt(cmd.Y, left.status)
	}
	// Left of &&, a step such as "cd x" is assumed to succeed. If an exit follows, the left side
	// is a real condition, and the outcome is unknown.
	if right := p.stmt(cmd.Y, unknown); cmd.Op == syntax.AndStmt && !right.exits {
		return right
	}
	return ending{}
}

func (p predictor) call(call *syntax.CallExpr, last status) ending {
	c, ok := p.calls[call]
	words := append([]string{c.Program}, c.Args...)
	switch child := p.children[call]; {
	case !ok:
		return ending{}
	case child != nil:
		return ending{status: predictor{child, p.assumed}.list(child.stmts, unknown).status}
	case p.assumed(c), words[0] == "true", words[0] == "echo":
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

// seeksFailure reports whether c is a grep that matches only a report of failure.
func seeksFailure(c Call) bool {
	if !c.Is("grep") {
		return false
	}
	found := false
	for _, word := range c.Args {
		inverts := strings.HasPrefix(word, "-") && !strings.Contains(word, " ") && strings.Contains(word, "v")
		if inverts || word == "-e" || strings.Contains(word, "|") || strings.Contains(word, "0 fail") {
			return false
		}
		found = found || strings.Contains(strings.ToLower(word), "fail")
	}
	return found
}
