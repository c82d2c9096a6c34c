package rust

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
	"github.com/tenaz/tenaz/workflow/text"
)

// maxDepth bounds the recursion, both in reading a syntax tree and in resolving a name.
const maxDepth = 400

// reader walks a file's syntax tree and collects its definitions, scopes and uses of names.
type reader struct {
	*facts
	source []byte
	lines  []int
	gaps   []gap
	// within names the macros whose arguments are being read.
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
	r := &reader{facts: &facts{}, source: bytes.Clone(source), lines: []int{0}, rules: map[string][]token{}}
	r.Symbols, r.Scopes, r.Exprs = []code.Symbol{{}}, []*scope{{Module: true}}, []expr{{}}
	for i, c := range source {
		if c == '\n' {
			r.lines = append(r.lines, i+1)
		}
	}
	code.Blank(r.source[:len(source)-len(text.TrimBOM(source))])
	blankNewSyntax(r.source, lex(r.source))
	root := syntax.Parse(syntax.Rust, r.source)
	if root.HasError {
		r.Broken = syntax.FirstError(root)
		m := repairer{source: r.source}
		m.repair(lex(r.source), false, 0)
		if r.gaps = m.gaps; len(m.gaps) > 0 {
			r.Broken = r.pos(m.gaps[0].start)
		}
		root = syntax.Parse(syntax.Rust, r.source)
	}
	if !root.HasError {
		r.list(root, 0)
	}
	slices.Sort(r.Mentions)
	r.Mentions = slices.Compact(r.Mentions)
	slices.SortStableFunc(r.Uses, func(a, b use) int { return a.Pos.Compare(b.Pos) })
	return r.facts, nil
}

func (r *reader) pos(offset int) code.Pos {
	line, _ := slices.BinarySearch(r.lines, offset+1)
	return code.Pos{Line: line, Col: offset - r.lines[line-1] + 1}
}

// textOf returns a node's source, without the r# of a raw identifier.
func textOf(n *syntax.Node) string { return strings.TrimPrefix(n.Text(), "r#") }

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
