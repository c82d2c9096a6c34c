package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func readText(text string, limit int) ([]File, bool, error) {
	return Read(limit, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

var oddNames = []string{"a b", "a b/x", "café", "end ", " start", `quote"`, "tab\tname", "new\nline", `back\slash`, "caf\u00e9 b/y"}

// gitPatch returns git's patch from one set of files to another. Content that starts with #! is executable.
func gitPatch(t *testing.T, before, after map[string]string, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("git %v: %v", args, err)
		}
		return string(out)
	}
	git("init", "--quiet")
	var trees []string
	for _, files := range []map[string]string{before, after} {
		git("rm", "-rfq", "--ignore-unmatch", ".")
		for name, content := range files {
			path, mode := filepath.Join(dir, name), os.FileMode(0o644)
			if strings.HasPrefix(content, "#!") {
				mode = 0o755
			}
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), mode)); err != nil {
				t.Fatal(err)
			}
		}
		git("add", "--all")
		trees = append(trees, strings.TrimSpace(git("write-tree")))
	}
	return git(slices.Concat([]string{"diff-tree", "-r", "--patch", "--binary"}, flags, trees)...)
}

func TestEveryKindOfChangeKeepsItsName(t *testing.T) {
	t.Parallel()
	const absent = "absent"
	before, after := map[string]string{}, map[string]string{}
	var want []string
	for i, change := range [][2]string{
		{"a\n", "b\n"}, {absent, "b\n"}, {"a\n", absent}, {absent, ""}, {"", absent}, {"a\n", "#!\n"},
		{absent, "\x00"}, {"\x00", absent}, {"\x00a", "\x00b"}, {"\x00", "#!\x00"},
	} {
		for j, name := range oddNames {
			name = fmt.Sprintf("%d%d/%s", i, j, name)
			want = append(want, name)
			for side, files := range []map[string]string{before, after} {
				if change[side] != absent {
					files[name] = change[side]
				}
			}
		}
	}
	files, cut, err := readText(gitPatch(t, before, after, "--no-renames"), 1<<20)
	var got []string
	for _, f := range files {
		got = append(got, f.Path)
	}
	if err != nil || cut || !slices.Equal(got, want) {
		t.Errorf("cut %v, %v:\n%q\nwant\n%q", cut, err, got, want)
	}
}

func TestARenamedFileHasItsNewName(t *testing.T) {
	t.Parallel()
	files, _, err := readText(gitPatch(t, map[string]string{"old a": "x\n"}, map[string]string{"new b": "x\n"}, "-M"), 1<<20)
	if err != nil || len(files) != 1 || files[0].Path != "new b" {
		t.Errorf("%+v, %v", files, err)
	}
}

const twoFiles = `diff --git a/x b/x
index 1..2 100644
--- a/x
+++ b/x
@@ -1,2 +1,2 @@
-a
+b
 c
@@ -7,2 +9,2 @@ func f() {
 same
--- old
\ No newline at end of file
+++ new
\ No newline at end of file
diff --git a/y b/y
index 1..2 100644
--- a/y
+++ b/y
@@ -1,2 +1,2 @@
-d
+e
 f
`

func allLines(files []File) (lines []Line) {
	for _, f := range files {
		lines = slices.AppendSeq(lines, f.Lines())
	}
	return lines
}

func TestLinesAreNumberedInTheNewFile(t *testing.T) {
	const noNewline = `\ No newline at end of file`
	want := []Line{
		{0, "@@ -1,2 +1,2 @@"}, {0, "-a"}, {1, "+b"}, {2, " c"},
		{0, "@@ -7,2 +9,2 @@ func f() {"}, {9, " same"}, {0, "--- old"}, {0, noNewline}, {10, "+++ new"}, {0, noNewline},
		{0, "@@ -1,2 +1,2 @@"}, {0, "-d"}, {1, "+e"}, {2, " f"},
	}
	if files, cut, err := readText(twoFiles, len(twoFiles)); err != nil || cut || !slices.Equal(allLines(files), want) {
		t.Errorf("%+v, cut %v, %v", allLines(files), cut, err)
	}
}

func TestACutPatchKeepsItsWholeLines(t *testing.T) {
	whole, _, _ := readText(twoFiles, len(twoFiles))
	all, shown := allLines(whole), 0
	for limit := range len(twoFiles) {
		files, cut, err := readText(twoFiles, limit)
		lines := allLines(files)
		if err != nil || !cut || len(lines) < shown || !slices.Equal(lines, all[:len(lines)]) {
			t.Fatalf("at %d: %+v, cut %v, %v", limit, lines, cut, err)
		}
		shown = len(lines)
	}
	if shown != len(all)-1 {
		t.Errorf("%d of %d lines are shown", shown, len(all))
	}
}

// Masking a secret may take a line's marker with it.
func TestNoLineIsHiddenWithoutAnError(t *testing.T) {
	for _, line := range []string{"+b", "+e"} {
		if files, _, err := readText(strings.Replace(twoFiles, "\n"+line, "\n[masked]", 1), 1<<20); err == nil {
			t.Errorf("%s: %+v", line, allLines(files))
		}
	}
}

func TestAWritersErrorIsReturned(t *testing.T) {
	if _, _, err := Read(10, func(io.Writer) error { return bytes.ErrTooLarge }); !errors.Is(err, bytes.ErrTooLarge) {
		t.Error(err)
	}
	if files, cut, err := readText("", 10); files != nil || cut || err != nil {
		t.Error(files, cut, err)
	}
}

func TestALargeFileIsOnlyNamed(t *testing.T) {
	const text = "diff --git a/x y b/x y\nnew file mode 100644\nindex 00..11\nGIT binary patch\n" +
		"diff --git \"a/\\303\\251\" \"b/\\303\\251\"\nindex 22..11\nGIT binary patch\n"
	files, _, err := Read(1000, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
	if err != nil || len(files) != 2 || files[0].Path != "x y" || files[1].Path != "é" {
		t.Errorf("got %+v, %v", files, err)
	}
}
