//go:build cgo

package rust

import (
	"bytes"
	"slices"
	"strings"

	sitter "github.com/smacker/go-tree-sitter"
	grammar "github.com/smacker/go-tree-sitter/rust"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
	"github.com/tenaz/tenaz/workflow/text"
)

// maxDepth bounds the recursion, both in reading a syntax tree and in resolving a name.
const maxDepth = 400

// reader turns a file into facts.
type reader struct {
	*facts
	source []byte
	lines  []int
	gaps   []gap
	// shift is added to a node's offset to get its offset in the file. It is not 0
	// while a macro's arguments are parsed separately.
	shift  int
	within []string
	// rules has the tokens of each macro_rules definition that has been read so far.
	rules map[string][]token
	depth int
	// name and alias are the prefixes for the Name and Alias of a symbol that is defined at this point.
	name, alias string
	inType      bool
	// under is the prefix of name that is compiled only for tests, or "".
	under string
}

func parse(source []byte) (*facts, error) {
	r := &reader{facts: &facts{Scopes: []*scope{{Module: true}}, Exprs: []expr{{}}}, source: bytes.Clone(source), lines: []int{0}, rules: map[string][]token{}}
	for i, c := range source {
		if c == '\n' {
			r.lines = append(r.lines, i+1)
		}
	}
	code.Blank(r.source[:len(source)-len(text.TrimBOM(source))])
	tokens := lex(r.source)
	blankNewSyntax(r.source, tokens)
	done := false
	read := func(root *sitter.Node) {
		if done = !root.HasError(); done {
			r.list(root, 0)
		} else if r.Broken.Line == 0 {
			r.Broken = syntax.FirstError(root)
		}
	}
	err := syntax.Read(grammar.GetLanguage(), r.source, read)
	if err == nil && !done {
		m := repairer{source: r.source}
		m.repair(lex(r.source), false, 0)
		if r.gaps = m.gaps; len(m.gaps) > 0 {
			r.Broken = r.pos(m.gaps[0].start)
		}
		err = syntax.Read(grammar.GetLanguage(), r.source, read)
	}
	slices.Sort(r.Mentions)
	r.Mentions = slices.Compact(r.Mentions)
	slices.SortStableFunc(r.Uses, func(a, b use) int { return a.Pos.Compare(b.Pos) })
	return r.facts, err
}

func (r *reader) pos(offset int) code.Pos {
	line, _ := slices.BinarySearch(r.lines, offset+1)
	return code.Pos{Line: line, Col: offset - r.lines[line-1] + 1}
}

func (r *reader) start(n *sitter.Node) int { return int(n.StartByte()) + r.shift }
func (r *reader) end(n *sitter.Node) int   { return int(n.EndByte()) + r.shift }

func (r *reader) text(n *sitter.Node) string {
	if n == nil {
		return ""
	}
	return strings.TrimPrefix(string(r.source[r.start(n):min(r.end(n), len(r.source))]), "r#")
}

func part(n *sitter.Node, name string) *sitter.Node { return n.ChildByFieldName(name) }

func kind(n *sitter.Node) string {
	if n == nil {
		return ""
	}
	return n.Type()
}

// parts returns the children that are not comments.
func parts(n *sitter.Node) []*sitter.Node {
	return slices.DeleteFunc(slices.Collect(syntax.Children(n)), func(c *sitter.Node) bool { return strings.HasSuffix(c.Type(), "_comment") })
}

func child(n *sitter.Node, of string) *sitter.Node {
	for c := range syntax.Children(n) {
		if c.Type() == of {
			return c
		}
	}
	return nil
}

func (r *reader) open(parent int) int {
	r.Scopes = append(r.Scopes, &scope{Parent: parent})
	return len(r.Scopes) - 1
}

func (r *reader) define(in int, d def) *def {
	s := r.Scopes[in]
	if s.Names == nil {
		s.Names = map[string][]*def{}
	}
	d.Scope = in
	s.Names[d.Name] = append(s.Names[d.Name], &d)
	return &d
}

func (r *reader) hide(in int, names []string) {
	for _, name := range names {
		if len(r.Scopes[in].Names[name]) == 0 {
			r.define(in, def{Role: hidden, Name: name, Space: types | values, Vis: public})
		}
	}
}
