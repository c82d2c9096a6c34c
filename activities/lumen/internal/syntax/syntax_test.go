//go:build cgo

package syntax

import (
	"testing"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

func TestAPieceHasItsFilesPositions(t *testing.T) {
	call := ParsePiece(JavaScript, []byte("\nf(/* why */ a);"), 100, 7).FirstNamed().Child("call_expression")
	arguments := call.Field("missing", "arguments")
	if arguments.Parent != call || len(arguments.Children) != 4 || len(arguments.Named()) != 2 || len(arguments.Parts()) != 1 {
		t.Fatalf("%+v", arguments)
	}
	if a := arguments.Parts()[0]; a.Text() != "a" || a.From != 113 || a.To != 114 || a.Start != (code.Pos{Line: 9, Col: 13}) {
		t.Errorf("%+v", a)
	}
}

func TestANilNodeIsEmpty(t *testing.T) {
	var n *Node
	if n.Type() != "" || n.Text() != "" || n.Parts() != nil || n.Field("name") != nil || n.FirstNamed() != nil {
		t.Error("a nil node has content")
	}
}
