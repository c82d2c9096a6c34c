// Package shell reads shell commands without running them. It says which programs a
// command runs, with which arguments, and what becomes of their output and exit status.
package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Script is a parsed shell command.
type Script struct {
	// Invalid means that the command is not valid shell, or fails CheckLimits. The other fields are then empty.
	Invalid bool
	// Calls are in source order. `sh -c SCRIPT` is replaced by the calls of SCRIPT.
	Calls []Call
	// Words are all the words of the command, unquoted, including those that are in no call.
	Words []string
	// Files are the targets of redirections.
	Files []string
	// Assignments are the NAME=value pairs that the shell or a launcher sets.
	Assignments []string

	top *process
}

// Call is one run of a program or a builtin.
type Call struct {
	// Program and Args are what runs, once launchers such as env and timeout are removed. A variable appears
	// as $NAME, and a command substitution as $(...).
	Program string
	Args    []string
	// Words is the whole command line: any launchers such as env, then Program and Args.
	Words []string
	// Literal means that the shell expands none of the words.
	Literal bool
	// Source is the call as it was written.
	Source string
	// InSubscript means that the call is inside the script of `sh -c`.
	InSubscript bool

	place   *place
	process *process
}

// process is the part of a command that one shell runs: all of it, or the script of `sh -c`.
type process struct {
	source string
	stmts  []*syntax.Stmt
	calls  map[*syntax.CallExpr]Call
	// children has the process that each `sh -c` starts.
	children map[*syntax.CallExpr]*process
	// errexit and pipefail mean that the script sets that option anywhere.
	errexit, pipefail bool
	// readsStatus means that the script uses $? or PIPESTATUS.
	readsStatus bool
}

// place is a node of the syntax tree, linked to the nodes that enclose it.
type place struct {
	node   syntax.Node
	parent *place
}

// Parse reads a shell command.
func Parse(command string) Script {
	var s Script
	s.top = s.read(command, nil)
	s.Invalid = s.top == nil
	return s
}

// read adds the contents of source to s. caller is the `sh -c` that runs source, if
// any. read returns nil if source is not valid shell.
func (s *Script) read(source string, caller *Call) *process {
	file, err := parse(source)
	if err != nil {
		return nil
	}
	p := &process{source: source, stmts: file.Stmts, calls: map[*syntax.CallExpr]Call{}, children: map[*syntax.CallExpr]*process{}}
	var at *place
	if caller != nil {
		at = caller.place
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			at = at.parent
			return true
		}
		at = &place{node, at}
		switch n := node.(type) {
		case *syntax.Word:
			s.Words = append(s.Words, p.unquote(n))
		case *syntax.ParamExp:
			if n.Param != nil && (n.Param.Value == "?" || n.Param.Value == "PIPESTATUS") {
				p.readsStatus = true
			}
		case *syntax.Assign:
			if n.Name != nil && n.Value != nil {
				s.Assignments = append(s.Assignments, n.Name.Value+"="+p.unquote(n.Value))
			}
		case *syntax.Redirect:
			if n.Hdoc == nil && n.Op != syntax.WordHdoc && n.Op != syntax.DplOut && n.Op != syntax.DplIn {
				s.Files = append(s.Files, p.unquote(n.Word))
			}
		case *syntax.CallExpr:
			if len(n.Args) > 0 {
				s.addCall(n, Call{InSubscript: caller != nil, Literal: caller == nil || caller.Literal, place: at, process: p})
			}
		}
		return true
	})
	return p
}

// addCall fills c in from expr, and adds c or, for `sh -c`, the calls of its script.
func (s *Script) addCall(expr *syntax.CallExpr, c Call) {
	p := c.process
	c.Source = p.text(expr)
	for _, word := range expr.Args {
		c.Words = append(c.Words, p.unquote(word))
		c.Literal = c.Literal && isLiteral(word.Parts, false)
	}
	command, assignments := afterLaunchers(c.Words)
	c.Program, c.Args = command[0], command[1:]
	s.Assignments = append(s.Assignments, assignments...)
	p.calls[expr] = c
	if c.Program == "set" {
		p.setOptions(c.Args)
	}
	if script, options, ok := subscript(c); ok {
		if child := s.read(script, &c); child != nil {
			child.setOptions(options)
			p.children[expr] = child
			return
		}
	}
	s.Calls = append(s.Calls, c)
}

func (p *process) setOptions(options []string) {
	for _, option := range options {
		p.pipefail = p.pipefail || option == "pipefail"
		p.errexit = p.errexit || option == "errexit" || hasShortOption(option, "e")
	}
}

func (p *process) text(node syntax.Node) string {
	return p.source[node.Pos().Offset():node.End().Offset()]
}

// Name returns Program without its folder.
func (c Call) Name() string { return path.Base(c.Program) }

// Is reports whether the call runs the named program, with arguments that begin with args.
func (c Call) Is(name string, args ...string) bool {
	return c.Name() == name && len(c.Args) >= len(args) && slices.Equal(c.Args[:len(args)], args)
}

// Launched reports whether the program is started through a wrapper such as env or timeout.
func (c Call) Launched() bool { return len(c.Words) > len(c.Args)+1 }

// Span returns the offsets in the parsed command at which Program starts and the first
// n of Args end. ok is false inside `sh -c`, where quoting makes offsets meaningless.
func (c Call) Span(n int) (start, end int, ok bool) {
	words := c.place.node.(*syntax.CallExpr).Args[len(c.Words)-len(c.Args)-1:]
	return int(words[0].Pos().Offset()), int(words[n].End().Offset()), !c.InSubscript
}

var readers = strings.Fields("grep egrep fgrep rg test [ [[ ls cat head tail wc jq yq awk sed find stat git cd echo printf true")

// OnlyReads reports whether the call is of a program that looks at text or files, and runs none of the project's code.
// A relative path, such as script/test, is the project's own program.
func (c Call) OnlyReads() bool {
	return slices.Contains(readers, c.Name()) && (c.Program == c.Name() || path.IsAbs(c.Program))
}
