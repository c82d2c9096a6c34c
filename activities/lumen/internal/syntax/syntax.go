//go:build cgo

package syntax

import (
	"context"
	"iter"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

// Read parses a file, and hands its root to read. No node outlives that call.
func Read(grammar *sitter.Language, source []byte, read func(root *sitter.Node)) error {
	parser := sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(grammar)
	// Do not pass a cancellable context: the library's cancellation races with closing the parser.
	tree, err := parser.ParseCtx(context.Background(), nil, source)
	if err != nil {
		return err
	}
	defer tree.Close()
	read(tree.RootNode())
	return nil
}

// Children returns a node's named children. Each step takes constant time, which NamedChild(i) does not.
func Children(n *sitter.Node) iter.Seq[*sitter.Node] {
	return func(yield func(*sitter.Node) bool) {
		if n == nil {
			return
		}
		cursor := sitter.NewTreeCursor(n)
		defer cursor.Close()
		for more := cursor.GoToFirstChild(); more; more = cursor.GoToNextSibling() {
			if child := cursor.CurrentNode(); child.IsNamed() && !yield(child) {
				return
			}
		}
	}
}

// Start returns where a node begins.
func Start(n *sitter.Node) code.Pos { return pos(n.StartPoint()) }

// End returns the place just after a node.
func End(n *sitter.Node) code.Pos { return pos(n.EndPoint()) }

func pos(p sitter.Point) code.Pos { return code.Pos{Line: int(p.Row) + 1, Col: int(p.Column) + 1} }

// FirstError returns where the first syntax error under a node is, if there is one.
func FirstError(n *sitter.Node) code.Pos {
	if !n.HasError() {
		return code.Pos{}
	}
	for child := range Children(n) {
		if child.HasError() && !n.IsError() {
			return FirstError(child)
		}
	}
	return Start(n)
}
