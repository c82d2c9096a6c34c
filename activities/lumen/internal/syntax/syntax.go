// Package syntax parses Python, Rust, JavaScript and TypeScript into trees of plain Go values. The parsers
// are tree-sitter's and need cgo. No other package uses tree-sitter directly.
package syntax

import (
	"slices"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

// Grammar names a parser.
type Grammar int

// The grammars. JavaScript includes JSX.
const (
	Python Grammar = iota
	Rust
	JavaScript
	TypeScript
	TSX
)

// Parse returns the root of a file's syntax tree. Syntax errors are nodes in the tree.
func Parse(g Grammar, source []byte) *Node { return ParsePiece(g, source, 0, 0) }

// Node is a node of a syntax tree. Its methods take a nil Node as one with no type, text or children.
type Node struct {
	// Start is where the node begins, and End is just after it. From and To are the same positions as byte
	// offsets.
	Start, End code.Pos
	From, To   int
	Parent     *Node
	// Children include keywords, punctuation and comments.
	Children []*Node
	// IsNamed is false for a keyword or punctuation. IsMissing marks a token that the parser inserted to
	// recover from an error.
	IsNamed, IsMissing bool
	// IsError marks text that could not be parsed. HasError says that the node is or contains an error or
	// a missing token.
	IsError, HasError bool

	extra             bool
	kind, field, text string
}

// Type returns the grammar's name for the node, such as "call_expression".
func (n *Node) Type() string {
	if n == nil {
		return ""
	}
	return n.kind
}

// Text returns the node's source.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.text
}

func (n *Node) where(keep func(*Node) bool) []*Node {
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Children), func(c *Node) bool { return !keep(c) })
}

// Named returns the children that are not keywords or punctuation.
func (n *Node) Named() []*Node { return n.where(func(c *Node) bool { return c.IsNamed }) }

// Parts is Named without comments and other extras, which the grammar allows anywhere.
func (n *Node) Parts() []*Node { return n.where(func(c *Node) bool { return c.IsNamed && !c.extra }) }

// FirstNamed returns the first of Named, or nil.
func (n *Node) FirstNamed() *Node { return n.first(func(c *Node) bool { return c.IsNamed }) }

// Child returns the first named child of a type, or nil.
func (n *Node) Child(kind string) *Node {
	return n.first(func(c *Node) bool { return c.IsNamed && c.kind == kind })
}

// Field returns the node's child for the first of the grammar's field names that it has, or nil. An error node
// has no fields.
func (n *Node) Field(names ...string) *Node {
	for _, name := range names {
		if found := n.first(func(c *Node) bool { return c.field == name && !n.IsError }); found != nil {
			return found
		}
	}
	return nil
}

func (n *Node) first(match func(*Node) bool) *Node {
	if n != nil {
		if i := slices.IndexFunc(n.Children, match); i >= 0 {
			return n.Children[i]
		}
	}
	return nil
}

// FirstError returns where the first syntax error under a node is, if there is one.
func FirstError(n *Node) code.Pos {
	if !n.HasError {
		return code.Pos{}
	}
	for _, child := range n.Named() {
		if child.HasError && !n.IsError {
			return FirstError(child)
		}
	}
	return n.Start
}
