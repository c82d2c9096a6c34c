package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// enclosing yields each node around the call, innermost first, with the child of that
// node in which the call lies.
func (c Call) enclosing(yield func(node, child syntax.Node) bool) {
	for at := c.place; at.parent != nil; at = at.parent {
		if !yield(at.parent.node, at.node) {
			return
		}
	}
}

// inside reports whether matches is true of any node around the call.
func (c Call) inside(matches func(syntax.Node) bool) bool {
	for node := range c.enclosing {
		if matches(node) {
			return true
		}
	}
	return false
}

// Captured reports whether the call is inside a substitution such as $(...).
func (c Call) Captured() bool {
	return c.inside(func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			return true
		}
		return false
	})
}

// Diverted reports whether the call is piped, redirected or captured.
func (c Call) Diverted() bool {
	return c.Captured() || c.inside(func(node syntax.Node) bool {
		stmt, ok := node.(*syntax.Stmt)
		return isPipe(node) || (ok && len(stmt.Redirs) > 0)
	})
}

// Conditional reports whether the call may not run exactly once to its end: it is in a
// branch, a loop or a function, or in the background.
func (c Call) Conditional() bool {
	return c.inside(func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.IfClause, *syntax.CaseClause, *syntax.ForClause, *syntax.WhileClause, *syntax.FuncDecl:
			return true
		}
		return isBackground(node)
	})
}

// Decisive reports whether the whole command must fail if the call fails.
func (c Call) Decisive() bool {
	for node, child := range c.enclosing {
		passesOn := endsWith(statements(node), child)
		switch n := node.(type) {
		case *syntax.TimeClause, *syntax.CallExpr:
			passesOn = true
		case *syntax.Stmt:
			passesOn = !n.Negated && !n.Background
		case *syntax.BinaryCmd:
			passesOn = n.Op == syntax.AndStmt
		}
		if !passesOn {
			return false
		}
	}
	return true
}

// MustFail reports whether the call is negated, and joined to the rest only by &&.
func (c Call) MustFail() bool {
	for node, child := range c.enclosing {
		_, fits := node.(*syntax.File)
		switch n := node.(type) {
		case *syntax.Stmt:
			fits = n.Negated == (child == c.place.node)
		case *syntax.BinaryCmd:
			fits = n.Op == syntax.AndStmt
		}
		if !fits {
			return false
		}
	}
	return true
}

// Stream is the number of a file descriptor, as a redirection spells it.
type Stream string

// The output streams.
const (
	Stdout Stream = "1"
	Stderr Stream = "2"
)

// Discards reports whether what the call writes to stream goes to /dev/null.
func (c Call) Discards(stream Stream) bool {
	for node, child := range c.enclosing {
		switch n := node.(type) {
		case *syntax.CmdSubst:
			if stream == Stdout {
				return false
			}
		case *syntax.BinaryCmd:
			if stream == Stdout && isPipe(n) && child == n.X {
				return false
			}
		case *syntax.Stmt:
			// The last redirection wins. After N>&M, what matters is where stream M goes.
			for _, r := range slices.Backward(n.Redirs) {
				from := Stdout
				if r.N != nil {
					from = Stream(r.N.Value)
				}
				both := r.Op == syntax.RdrAll || r.Op == syntax.AppAll
				toFile := r.Op == syntax.RdrOut || r.Op == syntax.AppOut
				switch to := c.process.unquoteLiteral(r.Word); {
				case both, toFile && from == stream:
					return to == "/dev/null"
				case r.Op == syntax.DplOut && from == stream:
					stream = Stream(to)
				}
			}
		}
	}
	return false
}

// unquoteLiteral returns a word without its quotes, or "" if the shell would expand it. Unlike unquote, it is
// safe for a word from outside p, such as a redirection around `sh -c`.
func (p *process) unquoteLiteral(word *syntax.Word) string {
	if !isLiteral(word.Parts, false) {
		return ""
	}
	return p.unquote(word)
}

// Mask is an operator that hides the exit status of a call.
type Mask int

// The values of Mask.
const (
	Unmasked Mask = iota
	Pipe
	Semicolon
)

// MaskedBy returns the operator that discards the call's exit status. A script that reads $?, or branches on
// the call, counts as Unmasked.
func (c Call) MaskedBy() Mask {
	p := c.process
	if p.readsStatus {
		return Unmasked
	}
	for node, child := range c.enclosing {
		switch n := node.(type) {
		case *syntax.Stmt:
		case *syntax.BinaryCmd:
			switch {
			case child != n.X:
			case isPipe(n) && !p.pipefail:
				return Pipe
			case n.Op == syntax.OrStmt, n.Op == syntax.AndStmt && p.mayExit(n.Y):
				return Unmasked
			}
		case *syntax.File, *syntax.Block, *syntax.Subshell:
			// No later command hides the status of exec, which never returns, or of a background call, which
			// wait reports.
			if !endsWith(statements(n), child) && !p.errexit && c.Words[0] != "exec" && !c.inside(isBackground) {
				return Semicolon
			}
		default:
			return Unmasked
		}
	}
	return Unmasked
}

// statements returns the statements of a file, block or subshell, and nil for any other node.
func statements(node syntax.Node) []*syntax.Stmt {
	switch n := node.(type) {
	case *syntax.File:
		return n.Stmts
	case *syntax.Block:
		return n.Stmts
	case *syntax.Subshell:
		return n.Stmts
	}
	return nil
}

func endsWith(stmts []*syntax.Stmt, node syntax.Node) bool {
	return len(stmts) > 0 && node == stmts[len(stmts)-1]
}

func isPipe(node syntax.Node) bool {
	cmd, ok := node.(*syntax.BinaryCmd)
	return ok && (cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll)
}

func isBackground(node syntax.Node) bool {
	stmt, ok := node.(*syntax.Stmt)
	return ok && stmt.Background
}
