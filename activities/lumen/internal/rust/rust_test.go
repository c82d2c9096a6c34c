//go:build cgo

package rust

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/storage"
)

// Text that an archive cannot hold, or that is too long for one, leaves the call on the first line bound.
func TestAwkwardText(t *testing.T) {
	if testing.Short() {
		t.Skip("parses a lot of source")
	}
	const n = 2000
	var aliases, globs string
	for i := range 40 {
		aliases += fmt.Sprintf("type A%d<T> = A%d<P<T, T>>;\n", i, i+1)
		globs += fmt.Sprintf("pub mod m%d { pub use super::*; } pub use m%[1]d::*; use x%[1]d::*;\n", i)
	}
	for name, rest := range map[string]string{
		"CRLF":     "\r\nfn half( {\r\n\r\nfn g() {}\r\n",
		"brackets": "fn g() {" + strings.Repeat("(", n) + "1" + strings.Repeat(")", n) + "}",
		"unclosed": "\nfn g() " + strings.Repeat("{", n),
		"modules":  strings.Repeat("mod a {", n) + strings.Repeat("}", n),
		"macros":   "fn g() {" + strings.Repeat("vec![", 200) + strings.Repeat("]", 200) + "}",
		"lets":     "fn g() {" + strings.Repeat("let x = x.größe();", n) + "}",
		"cycles":   "#[path = \"lib.rs\"] mod a; use b as c; use c as b; type T = T; trait U: U {} fn g(t: T, u: &dyn U) { a::größe(); b(); t.größe(); u.größe(); }",
		"aliases":  aliases + "struct P<A, B>(A, B); type A40<T> = T; fn g(a: A0<u8>) { a.größe(); }",
		"globs":    globs + "fn g() { nowhere(); }",
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			if err := os.WriteFile(filepath.Join(root, "lib.rs"), []byte("\ufefffn größe() { größe() }\n"+rest), 0o644); err != nil {
				t.Fatal(err)
			}
			l := Open(code.NewTree(t.Context(), storage.Folder(root), "", 1<<20))
			o, err := l.Outline("lib.rs")
			if err != nil || len(o.Symbols) < 2 {
				t.Fatal(o, err)
			}
			uses, err := l.Uses("lib.rs", o.Symbols[1])
			if err != nil || len(uses) == 0 || uses[0] != (code.Use{Pos: code.Pos{Line: 1, Col: 19}, Binding: code.Bound, Call: true}) {
				t.Fatal(uses, err)
			}
			for _, u := range uses[1:] {
				if u.Binding == code.Bound {
					t.Errorf("%v is bound", u.Pos)
				}
			}
		})
	}
}
