package tree

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/step"
)

const (
	oldFiles = `put text 'one\n'; put crlf 'a\r\nb\r\n'; put bin '\0\1'; put gone/deep/x; put run; put to-dir; put to-file/x
		put to-link/x; ln -s text link; put 'odd
"name"'; put '*' star; put kept/x; put kept/y`
	newFiles = `put text 'two\n'; put crlf 'a\r\nc\r\n'; put bin '\0\2'; rm -r gone to-dir to-file to-link link kept/x; chmod +x run
		put to-dir/x; put to-file; ln -s to-dir to-link; ln -s bin link; put 'odd
"name"' y; put '*' y; put -new/deep/x ''`
)

func TestPatchIsTakenByGitApply(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "git init -q --object-format="+format+"; "+oldFiles+`; put .gitattributes '* diff=x'; save
				git config diff.noprefix true; git config color.ui always; git config diff.x.textconv false; git config diff.external false`)
			from := p.snap()
			p.sh(newFiles)
			to := p.snap()
			var patch bytes.Buffer
			ok(t, p.Patch(t.Context(), &patch, from, to))
			ok(t, os.WriteFile(p.top+"/../patch", patch.Bytes(), 0o644))
			p.sh("git clean -fdq; git reset -q --hard; git apply ../patch")
			p.wantChanges(to, p.snap())

			patch.Reset()
			ok(t, p.Preview(t.Context(), &patch, from, to, "*", "gone"))
			if text := patch.String(); strings.Count(text, "diff --git") != 2 || !strings.Contains(text, "-star") {
				t.Errorf("narrowed to two files:\n%s", text)
			}
		})
	}
}

func TestTake(t *testing.T) {
	t.Parallel()
	p := newProject(t, oldFiles)
	from := p.snap()
	p.sh(newFiles)
	to := p.snap()
	take := func(paths ...string) step.Tree { return must(p.Take(t.Context(), from, to, paths)) }
	p.wantChanges(from, take())
	p.wantChanges(from, take("*", "./run", "gone", "absent", "kept/y", ""), "modified *", "deleted gone/deep/x", "modified run")
	p.wantChanges(from, take("to-dir/x", "to-file"), "deleted to-dir", "added to-dir/x", "added to-file", "deleted to-file/x")
}

func TestReadingATree(t *testing.T) {
	t.Parallel()
	p := newProject(t, "put a/b hello; put run; chmod +x run; ln -s a/b link")
	tree := p.snap()
	p.wantText(tree, "./a/b", "hello")
	p.wantText(tree, "link", "a/b")
	for _, path := range []string{"a", "absent", "a/*", "link/b", "../a/b", "/a/b", "", "a\x00"} {
		if _, err := p.ReadFile(t.Context(), tree, path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q: %v", path, err)
		}
	}
	files := must(p.Files(t.Context(), tree))
	if files[0] != (File{"a/b", p.sh("git hash-object a/b"), 0o644}) || files[1].Mode != fs.ModeSymlink || files[2].Mode != 0o755 {
		t.Errorf("files: %v", files)
	}
	for _, bad := range []step.Tree{"", "--output=x", "HEAD", step.Tree(strings.Repeat("1", 40))} {
		if _, err := p.ReadFile(t.Context(), bad, "run"); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("tree %q passed for one without the file: %v", bad, err)
		}
		if _, err := p.Changes(t.Context(), tree, bad); err == nil {
			t.Errorf("compared with tree %q", bad)
		}
	}
}

func TestEqualTreesNeedNoGit(t *testing.T) {
	p := newProject(t, "put a")
	tree := p.snap()
	t.Setenv("PATH", "")
	p.wantChanges(tree, tree)
}
