package lint

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tenaz/tenaz/activities/internal/testrun"
)

// longestCommand bounds work that grows with the square of a command's length.
const longestCommand = 4 << 10

// script is a shell hint's command. One that is too long, or does not parse,
// has no statements.
type script struct {
	stmts []*syntax.Stmt
	calls []call
	tests testrun.Command
	// errexit and pipefail say that it sets the option anywhere.
	errexit, pipefail bool
	// readsStatus says that it looks at $? or PIPESTATUS.
	readsStatus bool
	// goFlags are the words that it puts in GOFLAGS.
	goFlags []string
}

// call is a simple command.
type call struct {
	source string
	words  []string
	// literal is false if the shell would expand a word.
	literal bool
	// path leads from the whole script down to the command.
	path []syntax.Node
	// runner is set if it starts a test runner.
	runner *testrun.Invocation
}

func (p *pass) script(command string) *script {
	if p.scripts[command] == nil {
		p.scripts[command] = parseScript(command)
	}
	return p.scripts[command]
}

func parseScript(command string) *script {
	s := &script{tests: testrun.Parse(command)}
	if len(command) > longestCommand {
		return s
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return s
	}
	s.stmts = file.Stmts
	runners := map[uint]*testrun.Invocation{}
	for i, inv := range s.tests.Invocations {
		runners[uint(inv.Offset)] = &s.tests.Invocations[i]
	}
	var trail []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			trail = trail[:len(trail)-1]
			return true
		}
		trail = append(trail, node)
		switch n := node.(type) {
		case *syntax.ParamExp:
			s.readsStatus = s.readsStatus || n.Param != nil && (n.Param.Value == "?" || n.Param.Value == "PIPESTATUS")
		case *syntax.Assign:
			if n.Name != nil && n.Name.Value == "GOFLAGS" && n.Value != nil {
				value, _ := unquote(n.Value.Parts, true)
				s.goFlags = append(s.goFlags, strings.Fields(value)...)
			}
		case *syntax.CallExpr:
			c := call{source: command[n.Pos().Offset():n.End().Offset()], path: slices.Clone(trail)}
			c.words, c.literal = wordsOf(n)
			for _, word := range n.Args {
				if inv := runners[word.Pos().Offset()]; inv != nil {
					c.runner = inv
				}
			}
			s.add(c)
		}
		return true
	})
	return s
}

func (s *script) add(c call) {
	s.calls = append(s.calls, c)
	for _, word := range c.words {
		if flags, ok := strings.CutPrefix(word, "GOFLAGS="); ok {
			s.goFlags = append(s.goFlags, strings.Fields(flags)...)
		}
		if c.words[0] == "set" {
			s.pipefail = s.pipefail || word == "pipefail"
			s.errexit = s.errexit || word == "errexit" || strings.HasPrefix(word, "-") && strings.Contains(word, "e")
		}
	}
}

// is reports whether the command starts with the words.
func (c call) is(words ...string) bool {
	return len(c.words) >= len(words) && path.Base(c.words[0]) == words[0] && slices.Equal(c.words[1:len(words)], words[1:])
}

// runsTests leaves out a dry run, and a package script such as `npm run build`.
func (c call) runsTests() bool {
	if c.runner == nil || c.runner.Dry {
		return false
	}
	return c.runner.Runner != testrun.Script || slices.ContainsFunc(c.runner.Words, func(word string) bool {
		return word == "t" || word == "test" || strings.HasPrefix(word, "test:") || word == "check" && c.runner.Words[0] == "make"
	})
}

// inner returns the script of `sh -c SCRIPT`.
func (c call) inner() (string, bool) {
	if c.literal && len(c.words) == 3 && (c.is("sh", "-c") || c.is("bash", "-c")) {
		return c.words[2], true
	}
	return "", false
}

func wordsOf(expr *syntax.CallExpr) (words []string, literal bool) {
	literal = true
	for _, word := range expr.Args {
		text, plain := unquote(word.Parts, false)
		words, literal = append(words, text), literal && plain
	}
	return words, literal
}

// unquote writes "$" for whatever the shell would put in.
func unquote(parts []syntax.WordPart, quoted bool) (text string, literal bool) {
	literal = true
	for _, part := range parts {
		piece, plain := "$", false
		switch part := part.(type) {
		case *syntax.Lit:
			piece, plain = part.Value, quoted || part.Value == "[" || !expands(part.Value)
		case *syntax.SglQuoted:
			piece, plain = part.Value, true
		case *syntax.DblQuoted:
			piece, plain = unquote(part.Parts, true)
		}
		text, literal = text+piece, literal && plain
	}
	return text, literal
}

// expands passes over a tilde inside a word, as in HEAD~1.
func expands(bare string) bool {
	return strings.ContainsAny(bare, "*?[{") || strings.HasPrefix(bare, "~") || strings.Contains(bare, "=~") || strings.Contains(bare, ":~")
}

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

func isOption(word string) bool { return strings.HasPrefix(word, "-") }

func isOperand(word string) bool { return !isOption(word) }

// hasFlag reports whether one of the named flags is there, with one dash or two.
func hasFlag(args []string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return isOption(name) && slices.Contains(names, strings.TrimLeft(name, "-"))
	})
}
