package web

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/cmd/internal/patch"
)

func writes(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

func TestLinesKeepTheirPlaceInTheNewFile(t *testing.T) {
	d := parseDiff(writes(`diff --git "a/caf\303\251 b/x" "b/caf\303\251 b/x"
--- "a/caf\303\251 b/x"
+++ "b/caf\303\251 b/x"
@@ -7,2 +9,2 @@ func f() {
 same
--- old
\ No newline at end of file
+++ new
diff --git a/a b.png b/a b.png
new file mode 100644
GIT binary patch
literal 2
`))
	want := []patch.Line{
		{Text: "@@ -7,2 +9,2 @@ func f() {"}, {Number: 9, Text: " same"}, {Text: "--- old"},
		{Text: `\ No newline at end of file`}, {Number: 10, Text: "+++ new"},
	}
	if f := d.Files[0]; f.Path != "café b/x" || f.Added != 1 || f.Removed != 1 || !slices.Equal(f.Lines, want) {
		t.Errorf("got %+v", f)
	}
	if f := d.Files[1]; f.Path != "a b.png" || f.Note != "new binary" || len(f.Lines) > 0 {
		t.Errorf("got %+v", f)
	}
}

func TestALargeDiffIsBounded(t *testing.T) {
	file := "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -0,0 +1,1000 @@\n+" + strings.Repeat("é", 40_000) + strings.Repeat("\n+x", 999) + "\n"
	d, kept := parseDiff(writes(file+strings.Repeat(strings.ReplaceAll(file, "é", ""), maxFiles))), 0
	for _, f := range d.Files {
		if kept += len(f.Lines); f.Added != 1000 || len(f.Lines)+f.More != 1001 || len(f.Lines) > maxFileLines {
			t.Fatalf("%d added, %d kept, %d more", f.Added, len(f.Lines), f.More)
		}
	}
	if long := d.Files[0].Lines[1].Text; !d.Cut || len(d.Files) != maxFiles || kept != maxDiffLines || len(long) > maxLineBytes+len(" …") {
		t.Errorf("cut %v, %d files, %d lines, one of %d bytes", d.Cut, len(d.Files), kept, len(long))
	}
}
