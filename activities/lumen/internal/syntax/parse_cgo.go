//go:build cgo

package syntax

import (
	"context"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/rust"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

// Available says that this build has the parsers.
const Available = true

//exhaustive:enforce
var grammars = map[Grammar]*sitter.Language{
	Python:     python.GetLanguage(),
	Rust:       rust.GetLanguage(),
	JavaScript: javascript.GetLanguage(),
	TypeScript: typescript.GetLanguage(),
	TSX:        tsx.GetLanguage(),
}

func parse(g Grammar, source []byte) *sitter.Tree {
	parser := sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(grammars[g])
	// Do not pass a cancellable context: the library's cancellation races with closing the parser.
	// With a grammar, no cancellation and no time limit, parsing cannot fail.
	tree, _ := parser.ParseCtx(context.Background(), nil, source)
	return tree
}

// Valid reports whether source parses without an error.
func Valid(g Grammar, source []byte) bool {
	tree := parse(g, source)
	defer tree.Close()
	return !tree.RootNode().HasError()
}

// ParsePiece is Parse for a piece of a file. It adds offset to each node's From and To, and lines to the
// line numbers of its Start and End.
func ParsePiece(g Grammar, piece []byte, offset, lines int) *Node {
	tree := parse(g, piece)
	defer tree.Close()
	cursor := sitter.NewTreeCursor(tree.RootNode())
	defer cursor.Close()
	text := string(piece)
	pos := func(p sitter.Point) code.Pos { return code.Pos{Line: int(p.Row) + 1 + lines, Col: int(p.Column) + 1} }
	read := func(parent *Node) *Node {
		c := cursor.CurrentNode()
		from, to := int(c.StartByte()), int(c.EndByte())
		n := &Node{
			Start: pos(c.StartPoint()), End: pos(c.EndPoint()), From: from + offset, To: to + offset, Parent: parent,
			IsNamed: c.IsNamed(), IsMissing: c.IsMissing(), IsError: c.IsError(), HasError: c.HasError(),
			extra: c.IsExtra(), kind: c.Type(), field: cursor.CurrentFieldName(), text: text[from:to],
		}
		if parent != nil {
			parent.Children = append(parent.Children, n)
		}
		return n
	}
	// This is a loop, and not a recursion, because a tree can be as deep as its file is long.
	n := read(nil)
	for {
		if cursor.GoToFirstChild() {
			n = read(n)
			continue
		}
		for !cursor.GoToNextSibling() {
			if !cursor.GoToParent() {
				return n
			}
			n = n.Parent
		}
		n = read(n.Parent)
	}
}
