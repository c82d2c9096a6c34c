//go:build cgo

package python

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/storage"
)

// calls reports whether the source certainly calls its own function größe.
func calls(t *testing.T, source string) (bool, error) {
	t.Helper()
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "a.py"), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	l := Open(code.NewTree(t.Context(), storage.Folder(root), "", 1<<21))
	outline, err := l.Outline("a.py")
	i := slices.IndexFunc(outline.Symbols, func(s code.Symbol) bool { return strings.HasSuffix(s.Name, "größe") })
	if i < 0 {
		return false, err
	}
	uses, err := l.Uses("a.py", outline.Symbols[i])
	return slices.ContainsFunc(uses, func(u code.Use) bool { return u.Binding == code.Bound && u.Call }), err
}

func TestOddSources(t *testing.T) {
	if testing.Short() {
		t.Skip("parses a lot of source")
	}
	var chain strings.Builder
	chain.WriteString("class C0:\n  def größe(self): pass\n")
	for i := range 1000 {
		fmt.Fprintf(&chain, "class C%d(C%d): pass\n", i+1, i)
	}
	for name, c := range map[string]struct {
		source string
		want   bool
	}{
		"BOM and CRLF":         {"\ufeffdef größe():\r\n  pass\r\ngröße()\r\n", true},
		"BOM, CRLF and broken": {"\ufeffdef größe():\r\n  pass\r\ndef f(:\r\nx = \\\r\ngröße()\r\n", true},
		"Latin-1 comment":      {"# caf\xe9\ndef größe(): pass\ngröße()", true},
		"unclosed brackets":    {"def größe(): pass\n" + strings.Repeat("(\n", 300) + "größe()\n", true},
		"its own base":         {"class B:\n  def größe(self): pass\nclass A(A):\n  def f(self): self.größe()\n", false},
		"too many bases":       {chain.String() + "C1000().größe()\n", false},
	} {
		if got, err := calls(t, c.source); got != c.want || err != nil {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestTooDeep(t *testing.T) {
	if testing.Short() {
		t.Skip("parses a lot of source")
	}
	_, err := calls(t, "x = "+strings.Repeat("[", 2*maxNesting)+strings.Repeat("]", 2*maxNesting))
	if err == nil || !strings.Contains(err.Error(), "nested too deeply") {
		t.Errorf("got %v", err)
	}
}
