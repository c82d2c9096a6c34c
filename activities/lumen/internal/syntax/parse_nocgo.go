//go:build !cgo

package syntax

// Available is false, as the parsers need cgo. Nothing parses in this build.
const Available = false

// Valid reports false.
func Valid(Grammar, []byte) bool { return false }

// ParsePiece returns a tree that is one syntax error.
func ParsePiece(Grammar, []byte, int, int) *Node { return &Node{IsError: true, HasError: true} }
