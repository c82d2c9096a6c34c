//go:build cgo

package script

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

func grammarOf(ext string) *sitter.Language {
	switch ext {
	case ".ts", ".mts", ".cts":
		return typescript.GetLanguage()
	case ".tsx":
		return tsx.GetLanguage()
	}
	return javascript.GetLanguage()
}

// parse returns a file's facts. A file with a syntax error is parsed one top-level statement at a time,
// since tree-sitter's own recovery moves definitions in and out of one another.
func parse(grammar *sitter.Language, source []byte) (*facts, error) {
	w := newWalker()
	var cuts []int
	err := syntax.Read(grammar, source, func(root *sitter.Node) {
		if w.Broken = syntax.FirstError(root); root.HasError() {
			cuts = statements(root, source)
		} else {
			w.program(root, source)
		}
	})
	for i := 1; i < len(cuts) && err == nil; i++ {
		piece := source[cuts[i-1]:cuts[i]]
		mended := withoutOpenMembers(grammar, piece)
		err = syntax.Read(grammar, mended, func(root *sitter.Node) { w.program(root, mended) })
		w.line += bytes.Count(piece, []byte("\n"))
	}
	return w.finish(), err
}

// tokens calls visit for each leaf under n, until visit returns false. A
// node for which whole is true counts as one leaf.
func tokens(n *sitter.Node, whole func(*sitter.Node) bool, visit func(*sitter.Node) bool) {
	cursor := sitter.NewTreeCursor(n)
	defer cursor.Close()
	for {
		if at := cursor.CurrentNode(); !whole(at) && cursor.GoToFirstChild() {
			continue
		} else if !visit(at) {
			return
		}
		for !cursor.GoToNextSibling() {
			if !cursor.GoToParent() {
				return
			}
		}
	}
}

var (
	opener    = map[string]string{"}": "{", ")": "(", "]": "["}
	wordStart = regexp.MustCompile(`^[\pL_$@]`)
)

// statements returns the offsets at which to split a file with syntax errors: its start, its end, and each word in
// column 1 that is outside any pair of brackets. The file is taken to end at an unclosed template or comment.
func statements(root *sitter.Node, source []byte) []int {
	cuts, end := []int{0}, len(source)
	open := map[string][]int{}
	decorated := false
	whole := func(n *sitter.Node) bool {
		return !n.HasError() && (n.Type() == "template_string" || n.Type() == "string" || n.Type() == "regex" || strings.HasSuffix(n.Type(), "_statement"))
	}
	tokens(root, whole, func(n *sitter.Node) bool {
		at := int(n.StartByte())
		switch kind := strings.TrimPrefix(n.Type(), "$"); {
		case n.IsMissing():
		case kind == "`" && (n.Parent().Type() != "template_string" || n.Parent().Child(int(n.Parent().ChildCount())-1).IsMissing()),
			kind != "comment" && !n.IsNamed() && bytes.HasPrefix(source[at:], []byte("/*")),
			kind == "regex" && bytes.HasPrefix(source[at:], []byte("/*")):
			end = at
			return false
		case kind == "{", kind == "(", kind == "[":
			open[kind] = append(open[kind], len(cuts))
		case len(open[opener[kind]]) > 0:
			stack := open[opener[kind]]
			cuts, open[opener[kind]] = cuts[:min(len(cuts), stack[len(stack)-1])], stack[:len(stack)-1]
		case n.StartPoint().Column == 0 && n.EndByte() > n.StartByte() && wordStart.Match(source[at:n.EndByte()]):
			if !decorated {
				cuts = append(cuts, at)
			}
			decorated = source[at] == '@'
		}
		return true
	})
	return append(cuts, end)
}

// unbalanced reports whether a node has a bracket without its partner.
func unbalanced(n *sitter.Node) bool {
	count := map[string]int{}
	tokens(n, func(n *sitter.Node) bool { return !n.HasError() }, func(n *sitter.Node) bool {
		if !n.IsMissing() {
			count[strings.TrimPrefix(n.Type(), "$")]++
		}
		return true
	})
	return count["{"] != count["}"] || count["("] != count[")"] || count["["] != count["]"]
}

func leavesOpen(grammar *sitter.Language, source []byte) (open bool) {
	_ = syntax.Read(grammar, source, func(root *sitter.Node) { open = unbalanced(root) })
	return open
}

var (
	classHead  = regexp.MustCompile(`(?m)^(?:\w+ )*class\b[^{]*\{\s*?\n([ \t]+)\S`)
	memberLead = regexp.MustCompile(`^\s*(?:static )?`)
	memberHead = regexp.MustCompile(`^[^(=:<{\n]*?([\pL\d_$#]+)\s*[(=:<?]`)
)

// withoutOpenMembers repairs the source of a class: each member with an unclosed bracket becomes a
// plain field of the same name. Any other source is returned unchanged.
func withoutOpenMembers(grammar *sitter.Language, class []byte) []byte {
	head, end := classHead.FindSubmatchIndex(class), bytes.LastIndex(class, []byte("\n}"))
	if head == nil || end < head[2] || bytes.Count(class, []byte("\n}")) > 1 || !leavesOpen(grammar, class) {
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
		if name := memberHead.FindSubmatch(m); name != nil && leavesOpen(grammar, slices.Concat([]byte("class A {\n"), m, []byte("}"))) {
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
func (w *walker) program(root *sitter.Node, source []byte) {
	w.source, w.limit = source, code.Pos{}
	if root.IsError() {
		return
	}
	if root.HasError() {
		tokens(root, func(n *sitter.Node) bool { return n.IsError() || !n.HasError() }, func(n *sitter.Node) bool {
			for line := w.start(n).Line; n.HasError() && line <= w.end(n).Line; line++ {
				w.brokenLines[line] = true
			}
			return true
		})
		if unbalanced(root) {
			w.limit = syntax.FirstError(root)
			w.limit.Line += w.line
		}
	}
	for n := range syntax.Children(root) {
		if n.IsError() || w.limit.Line > 0 && n.StartPoint().Column > root.StartPoint().Column {
			return
		}
		w.visit(n, place{scope: topScope, hoist: topScope, exports: exportScope, top: true})
		if n.HasError() {
			return
		}
	}
}

// declareUnparsed declares every identifier in unparsed text as a possible
// local, so that uses of those names become ambiguous.
func (w *walker) declareUnparsed(n *sitter.Node, p place) {
	if p.hoist == topScope {
		p.hoist = p.scope
	}
	tokens(n, func(*sitter.Node) bool { return false }, func(leaf *sitter.Node) bool {
		if strings.Contains(leaf.Type(), "identifier") && p.hoist != topScope {
			w.declare(p.hoist, w.text(leaf), &decl{Line: w.start(leaf).Line, Rebound: true, Alias: true})
		}
		return true
	})
}
