package script

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

func grammarOf(ext string) syntax.Grammar {
	switch ext {
	case ".ts", ".mts", ".cts":
		return syntax.TypeScript
	case ".tsx":
		return syntax.TSX
	}
	return syntax.JavaScript
}

// parse returns a file's definitions, scopes and uses of names. A file with a syntax error is parsed one
// top-level statement at a time, since tree-sitter's own recovery moves definitions in and out of one another.
func parse(grammar syntax.Grammar, source []byte) *facts {
	w := newWalker()
	root := syntax.Parse(grammar, source)
	if !root.HasError {
		w.program(root)
		return w.finish()
	}
	w.Broken = syntax.FirstError(root)
	cuts, lines := statements(root, source), 0
	for i := 1; i < len(cuts); i++ {
		piece := source[cuts[i-1]:cuts[i]]
		w.program(syntax.ParsePiece(grammar, withoutOpenMembers(grammar, piece), 0, lines))
		lines += bytes.Count(piece, []byte("\n"))
	}
	return w.finish()
}

// tokens returns the leaves under n. A node for which whole is true counts as one leaf.
func tokens(n *syntax.Node, whole func(*syntax.Node) bool) (leaves []*syntax.Node) {
	var visit func(*syntax.Node)
	visit = func(n *syntax.Node) {
		if whole(n) || len(n.Children) == 0 {
			leaves = append(leaves, n)
			return
		}
		for _, child := range n.Children {
			visit(child)
		}
	}
	visit(n)
	return leaves
}

var (
	opener    = map[string]string{"}": "{", ")": "(", "]": "["}
	wordStart = regexp.MustCompile(`^[\pL_$@]`)
)

// statements returns the offsets at which to split a file with syntax errors: its start, its end, and each word in
// column 1 that is outside any pair of brackets. The file is taken to end at an unclosed template or comment.
func statements(root *syntax.Node, source []byte) []int {
	cuts := []int{0}
	open := map[string][]int{}
	decorated := false
	whole := func(n *syntax.Node) bool {
		return !n.HasError && (n.Type() == "template_string" || n.Type() == "string" || n.Type() == "regex" || strings.HasSuffix(n.Type(), "_statement"))
	}
	for _, n := range tokens(root, whole) {
		at := n.From
		switch kind := strings.TrimPrefix(n.Type(), "$"); {
		case n.IsMissing:
		case kind == "`" && (n.Parent.Type() != "template_string" || n.Parent.Children[len(n.Parent.Children)-1].IsMissing),
			kind != "comment" && !n.IsNamed && bytes.HasPrefix(source[at:], []byte("/*")),
			kind == "regex" && bytes.HasPrefix(source[at:], []byte("/*")):
			return append(cuts, at)
		case kind == "{", kind == "(", kind == "[":
			open[kind] = append(open[kind], len(cuts))
		case len(open[opener[kind]]) > 0:
			stack := open[opener[kind]]
			cuts, open[opener[kind]] = cuts[:min(len(cuts), stack[len(stack)-1])], stack[:len(stack)-1]
		case n.Start.Col == 1 && wordStart.MatchString(n.Text()):
			if !decorated {
				cuts = append(cuts, at)
			}
			decorated = source[at] == '@'
		}
	}
	return append(cuts, len(source))
}

// unbalanced reports whether a node has a bracket without its partner.
func unbalanced(n *syntax.Node) bool {
	count := map[string]int{}
	for _, n := range tokens(n, func(n *syntax.Node) bool { return !n.HasError }) {
		if !n.IsMissing {
			count[strings.TrimPrefix(n.Type(), "$")]++
		}
	}
	return count["{"] != count["}"] || count["("] != count[")"] || count["["] != count["]"]
}

var (
	classHead  = regexp.MustCompile(`(?m)^(?:\w+ )*class\b[^{]*\{\s*?\n([ \t]+)\S`)
	memberLead = regexp.MustCompile(`^\s*(?:static )?`)
	memberHead = regexp.MustCompile(`^[^(=:<{\n]*?([\pL\d_$#]+)\s*[(=:<?]`)
)

// withoutOpenMembers repairs the source of a class: each member with an unclosed bracket becomes a
// plain field of the same name. Any other source is returned unchanged.
func withoutOpenMembers(grammar syntax.Grammar, class []byte) []byte {
	head, end := classHead.FindSubmatchIndex(class), bytes.LastIndex(class, []byte("\n}"))
	if head == nil || end < head[2] || bytes.Count(class, []byte("\n}")) > 1 || !unbalanced(syntax.Parse(grammar, class)) {
		return class
	}
	var members [][]byte
	for line := range bytes.Lines(class[head[2] : end+1]) {
		rest, indented := bytes.CutPrefix(line, class[head[2]:head[3]])
		// A line inside a template or comment may look like the start of a member, so check inText too.
		if members == nil || indented && (wordStart.Match(rest) || bytes.HasPrefix(rest, []byte("#"))) && !inText(members[len(members)-1]) {
			members = append(members, nil)
		}
		members[len(members)-1] = append(members[len(members)-1], line...)
	}
	for i, m := range members {
		alone := slices.Concat([]byte("class A {\n"), m, []byte("}"))
		if name := memberHead.FindSubmatch(m); name != nil && unbalanced(syntax.Parse(grammar, alone)) {
			members[i] = slices.Concat(memberLead.Find(m), name[1], []byte(" = 0;"), bytes.Repeat([]byte("\n"), bytes.Count(m, []byte("\n"))))
		}
	}
	return slices.Concat(class[:head[2]], slices.Concat(members...), class[end+1:])
}

func inText(after []byte) bool {
	return bytes.Count(after, []byte("`"))%2 == 1 || bytes.LastIndex(after, []byte(" /*")) > bytes.LastIndex(after, []byte("*/"))
}

// program walks a file, or one piece of a broken file. It stops after a syntax error,
// since later statements may really be nested in the broken one.
func (w *walker) program(root *syntax.Node) {
	w.limit = code.Pos{}
	if root.IsError {
		return
	}
	if root.HasError {
		for _, n := range tokens(root, func(n *syntax.Node) bool { return n.IsError || !n.HasError }) {
			for line := n.Start.Line; n.HasError && line <= n.End.Line; line++ {
				w.brokenLines[line] = true
			}
		}
		if unbalanced(root) {
			w.limit = syntax.FirstError(root)
		}
	}
	for _, n := range root.Named() {
		if n.IsError || w.limit.Line > 0 && n.Start.Col > root.Start.Col {
			return
		}
		w.visit(n, place{scope: topScope, hoist: topScope, exports: exportScope, top: true})
		if n.HasError {
			return
		}
	}
}

// declareUnparsed declares every identifier in unparsed text as a possible
// local, so that uses of those names become ambiguous.
func (w *walker) declareUnparsed(n *syntax.Node, p place) {
	if p.hoist == topScope {
		p.hoist = p.scope
	}
	for _, leaf := range tokens(n, func(*syntax.Node) bool { return false }) {
		if strings.Contains(leaf.Type(), "identifier") && p.hoist != topScope {
			w.declare(p.hoist, leaf.Text(), &decl{Line: leaf.Start.Line, Rebound: true, Alias: true})
		}
	}
}
