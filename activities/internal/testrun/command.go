package testrun

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Command is a parsed shell command.
type Command struct {
	// Invocations are in source order.
	Invocations []Invocation
	// opaque means that something in it may run tests in a way that the
	// command does not show, as a script does.
	opaque bool
	// wantsFailure means that it passes only if a runner fails.
	wantsFailure bool
	// others means that it runs something that is neither a runner nor cd.
	others bool
}

// Invocation is one start of a runner.
type Invocation struct {
	Runner Runner
	// Words are the runner's own, unquoted, without any NAME=value, env,
	// timeout or launcher before them. Args are those after its name.
	Words, Args []string
	// Literal is false if the shell would expand a word, which then stands as
	// it was written.
	Literal bool
	// Offset is the place in the command where Words start.
	Offset int
	// ArgsOffset is the place in the command just after the runner's name,
	// where a flag can be put in.
	ArgsOffset int
	// Dry is a mode that runs no test, such as cargo test --no-run.
	Dry bool
	// Diverted means that its output is piped, redirected or captured.
	Diverted bool
	// Nested means that a branch, loop or function decides how often it runs.
	Nested bool
	// decisive means that the command cannot exit 0 if the runner does not.
	decisive bool
}

// Parse finds the runners in a shell command. One that is not valid shell has
// none, and is judged by its output alone.
func Parse(command string) Command {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return Command{opaque: true}
	}
	p := parser{source: command}
	var path []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			path = path[:len(path)-1]
			return true
		}
		path = append(path, node)
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			p.visit(call, path)
		}
		return true
	})
	p.command.wantsFailure = p.list(file.Stmts, unknown).status == failure
	return p.command
}

type parser struct {
	source  string
	command Command
}

// visit takes note of a simple command, given the nodes that lead to it.
func (p *parser) visit(call *syntax.CallExpr, path []syntax.Node) {
	words, literal := p.words(call)
	bare := unwrap(words)
	runner, args := identify(bare)
	if runner == "" || runner == Script {
		p.command.opaque = p.command.opaque || !onlyText(bare)
	}
	if runner == "" {
		p.command.others = p.command.others || !startsWith(bare, "cd")
		return
	}
	inv := Invocation{
		Runner: runner, Words: bare, Args: args, Literal: literal, Dry: dry(runner, args),
		Offset:     int(call.Args[len(words)-len(bare)].Pos().Offset()),
		ArgsOffset: int(call.Args[len(words)-len(args)-1].End().Offset()),
		decisive:   true,
	}
	for i, node := range path[:len(path)-1] {
		inv.within(node, path[i+1])
	}
	p.command.Invocations = append(p.command.Invocations, inv)
}

// within records what it means for an invocation to lie in that child of node.
func (inv *Invocation) within(node, child syntax.Node) {
	last := func(list []*syntax.Stmt) bool { return len(list) > 0 && child == list[len(list)-1] }
	decides := false
	switch n := node.(type) {
	case *syntax.File:
		decides = last(n.Stmts)
	case *syntax.Block:
		decides = last(n.Stmts)
	case *syntax.Subshell:
		decides = last(n.Stmts)
	case *syntax.TimeClause:
		decides = true
	case *syntax.Stmt:
		decides = !n.Negated && !n.Background
		inv.Diverted = inv.Diverted || len(n.Redirs) > 0
		inv.Nested = inv.Nested || n.Background
	case *syntax.BinaryCmd:
		decides = n.Op == syntax.AndStmt
		inv.Diverted = inv.Diverted || n.Op == syntax.Pipe || n.Op == syntax.PipeAll
	case *syntax.CmdSubst, *syntax.ProcSubst:
		inv.Diverted = true
	case *syntax.IfClause, *syntax.CaseClause, *syntax.ForClause, *syntax.WhileClause, *syntax.FuncDecl:
		inv.Nested = true
	}
	inv.decisive = inv.decisive && decides
}

// words unquotes a simple command, and reports whether that was all it took.
func (p *parser) words(call *syntax.CallExpr) (words []string, literal bool) {
	literal = true
	for _, word := range call.Args {
		var text strings.Builder
		literal = p.unquote(&text, word.Parts, false) && literal
		words = append(words, text.String())
	}
	return words, literal
}

func (p *parser) unquote(text *strings.Builder, parts []syntax.WordPart, quoted bool) (literal bool) {
	literal = true
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			literal = p.unquote(text, part.Parts, true) && literal
		case *syntax.Lit:
			for i, s := 0, part.Value; i < len(s); i++ {
				if s[i] == '\\' && i+1 < len(s) && (!quoted || strings.IndexByte("$`\"\\", s[i+1]) >= 0) {
					i++
				} else if !quoted && strings.IndexByte("*?[~", s[i]) >= 0 {
					literal = false
				}
				text.WriteByte(s[i])
			}
		default:
			text.WriteString(p.source[part.Pos().Offset():part.End().Offset()])
			literal = false
		}
	}
	return literal
}

// Opaque reports whether the command may run tests in a way that it does not show.
func (c Command) Opaque() bool { return c.opaque }

// OnlyRunners reports whether the command does nothing but start runners. A
// package's or a Makefile's script counts as one; Opaque tells those apart.
func (c Command) OnlyRunners() bool {
	for _, inv := range c.Invocations {
		if inv.Dry || inv.Diverted || inv.Nested {
			return false
		}
	}
	return len(c.Invocations) > 0 && !c.others
}

// WantsFailure reports whether the command passes only if a runner fails.
func (c Command) WantsFailure() bool { return c.wantsFailure }

// Decisive reports whether the command cannot exit 0 if the runner does not.
func (inv Invocation) Decisive() bool { return inv.decisive }

// of returns the invocations of one runner.
func (c Command) of(runner Runner) []Invocation {
	return slices.DeleteFunc(slices.Clone(c.Invocations), func(inv Invocation) bool { return inv.Runner != runner })
}

// lone reports whether a runner is sure to give just one closing verdict.
func (c Command) lone(runner Runner) bool {
	all := c.of(runner)
	return runner != GoTest && runner != CargoTest && !c.opaque && len(all) == 1 && !all[0].Nested && !all[0].Dry
}
