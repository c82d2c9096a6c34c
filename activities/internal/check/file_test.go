package check

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestFileExistsAndAbsent(t *testing.T) {
	c := newChecker(t, files{
		"full": "x", "empty": "", "dir/file": "x", "non-empty": "",
		"to-full": "-> full", "to-empty": "-> empty", "broken": "-> gone", "loop": "-> loop",
	})
	for _, path := range []string{"full", "empty", "dir", "to-full", "non-empty"} {
		expect(t, c, "file-exists: "+path, passes)
		expect(t, c, "file-absent: "+path, plan.PathPresent, path)
	}
	for _, path := range []string{"gone", "gone/deeper", "full/under-a-file"} {
		expect(t, c, "file-exists: "+path, plan.PathMissing, path)
		expect(t, c, "file-exists: "+path+" non-empty", plan.PathMissing)
		expect(t, c, "file-absent: "+path, passes)
	}
	expect(t, c, "file-exists: full non-empty", passes)
	expect(t, c, "file-exists: to-full non-empty", passes)
	expect(t, c, "file-exists: empty non-empty", plan.FileEmpty, "empty", "zero bytes")
	expect(t, c, "file-exists: to-empty non-empty", plan.FileEmpty, "to-empty")
	expect(t, c, "file-exists: dir non-empty", plan.FileEmpty, "dir", "not a regular file")

	expect(t, c, "file-exists: broken", plan.PathMissing, "symlink")
	expect(t, c, "file-absent: broken", plan.PathPresent, "symlink")
	expect(t, c, "file-exists: loop", plan.FileUnreadable)
	expect(t, c, "file-absent: loop", plan.FileUnreadable)
}

func TestPathsStayInTheRepository(t *testing.T) {
	parent := t.TempDir()
	c := newChecker(t, nil)
	c.Dir = filepath.Join(parent, "alias")
	lay(t, parent, files{
		"alias": "-> repo", "secret": "word", "repo-sibling/secret": "word",
		"repo/.git/HEAD": "word", "repo/.tenaz/planted": "word", "repo/.Zurdo/planted": "word",
		"repo/src/a": "word", "repo/.github/a": "word", "repo/testdata/.zurdo/a": "word",

		"repo/up": "-> ../secret", "repo/absolute": "-> " + parent + "/secret", "repo/sibling": "-> ../repo-sibling/secret",
		"repo/chain": "-> up", "repo/out": "-> ..", "repo/dangling": "-> ../gone", "repo/detour": "-> gone/../../secret",
		"repo/git": "-> .git", "repo/state": "-> .tenaz/planted", "repo/upper": "-> .Zurdo/planted",
		"repo/unplanted": "-> .tenaz/gone", "repo/src/root": "-> ..", "repo/physical": "-> src/root/../secret",

		"repo/inside": "-> src", "repo/round-trip": "-> " + parent + "/alias/src/a",
	})
	var hints []plan.Hint
	for _, path := range []string{
		"up", "absolute", "sibling", "chain", "out/secret", "out/gone", "out/gone/deeper", "dangling", "detour",
		"git/HEAD", "git/gone", "state", "upper", "unplanted", "src/root/.git/HEAD", "physical",
		"../secret", "src/../src/a", parent + "/secret", ".git/HEAD", "./.TENAZ/planted", "",
	} {
		for _, kind := range []plan.HintKind{plan.FileExists, plan.FileAbsent, plan.Grep, plan.NoGrep} {
			hints = append(hints, plan.Hint{Kind: kind, Text: path, Path: path, Pattern: "word"})
		}
	}
	for _, got := range checkAll(t, c, []plan.Criterion{{Hints: hints}}) {
		if got.Passed || got.Reason != plan.HintPathEscapes || strings.Contains(got.Message, "word") {
			t.Errorf("got %+v", got)
		}
	}
	for _, path := range []string{"inside/a", "round-trip", ".github/a", "testdata/.zurdo/a"} {
		expect(t, c, "grep: word in "+path, passes)
	}
	expect(t, c, "file-absent: inside/gone", passes)
}

func TestEvidenceIsTheGitBlobOfTheBytesRead(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		c := newChecker(t, files{"docs/a.md": "## One\r\n\xff\n", "link": "-> docs/a.md"})
		c.SHA256 = format == "sha256"
		git := exec.Command("sh", "-c", "git init -q --object-format="+format+" && git hash-object --no-filters docs/a.md")
		git.Dir, git.Env = c.Dir, c.Env()
		blob, err := git.Output()
		if err != nil {
			t.Fatal(err)
		}
		want := []step.Evidence{{Path: "docs/a.md", Blob: strings.TrimSpace(string(blob))}}
		for _, hint := range []string{
			"file-exists: docs/a.md", "file-exists: docs/a.md non-empty", "file-exists: link",
			"grep: One$ in docs/a.md", "grep: ^## in docs/a.md count:1", "no-grep: Two in docs/a.md",
		} {
			if got := expect(t, c, hint, passes); !slices.Equal(got.Evidence, want) {
				t.Errorf("%s [%s]: %+v, want %+v", format, hint, got.Evidence, want)
			}
		}
		for _, hint := range []string{"file-exists: docs", "file-absent: gone"} {
			if got := expect(t, c, hint, passes); got.Evidence != nil {
				t.Errorf("[%s] read no file, but has %+v", hint, got.Evidence)
			}
		}
	}
}

func TestAFIFONeverBlocks(t *testing.T) {
	c := newChecker(t, nil)
	if err := syscall.Mkfifo(filepath.Join(c.Dir, "fifo"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, c, "file-exists: fifo", passes)
	expect(t, c, "file-exists: fifo non-empty", plan.FileEmpty, "named pipe")
	expect(t, c, "grep: x in fifo", plan.FileUnreadable, "named pipe")
	expect(t, c, "no-grep: x in fifo", plan.FileUnreadable)
}

func TestADeviceIsNeverRead(t *testing.T) {
	c := newChecker(t, nil)
	c.Dir = "/dev"
	expect(t, c, "file-exists: zero", passes)
	expect(t, c, "no-grep: x in zero", plan.FileUnreadable, "device")
}

func TestGrepSizeLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	c := newChecker(t, files{"big": "word"})
	for size, reason := range map[int64]plan.Reason{grepLimit: passes, grepLimit + 1: plan.FileUnreadable} {
		if err := os.Truncate(filepath.Join(c.Dir, "big"), size); err != nil {
			t.Fatal(err)
		}
		expect(t, c, "grep: word in big", reason)
	}
}

func TestGrep(t *testing.T) {
	const text = "# Title\n## a a a\n## b;\nsay \"hi\" in `code`\nlast é\n"
	for name, content := range map[string]string{"lf": text, "crlf": strings.ReplaceAll(text, "\n", "\r\n"), "unended": text[:len(text)-1]} {
		c := newChecker(t, files{name: content})
		for _, pattern := range []string{`^## b;$`, `"hi" in ` + "`code`", `(?i)TITLE`, `Title\n## a`, `Title\r?$`, `^last \pL$`, `^.{5}$`} {
			expect(t, c, "grep: "+pattern+" in "+name, passes)
			expect(t, c, "no-grep: "+pattern+" in "+name, plan.PatternFound)
		}
		for _, pattern := range []string{`title`, `^Title`, `^$`, `Title.+`, `[^\S\n]$`, `b;.$`, `last \w`, `"Title"`} {
			expect(t, c, "grep: "+pattern+" in "+name, plan.PatternNotFound, pattern, name)
			expect(t, c, "no-grep: "+pattern+" in "+name, passes)
		}
		expect(t, c, "no-grep: b; in "+name, plan.PatternFound, name+":3", `"## b;"`)

		expect(t, c, "grep: ^## in "+name+" count:2", passes)
		expect(t, c, "grep: \\ba\\b in "+name+" count:1", passes)
		expect(t, c, "grep: [a;]$ in "+name+" count:2", passes)
		expect(t, c, "grep: ^ in "+name+" count:5", passes)
		expect(t, c, "grep: ^## in "+name+" count:1", plan.GrepCountMismatch, "matched 2 line(s), expected exactly 1")
		expect(t, c, "grep: ^zz in "+name+" count:1", plan.GrepCountMismatch, "matched 0 line(s)")
		expect(t, c, "grep: ^## in "+name+" min:1", passes)
		expect(t, c, "grep: ^## in "+name+" min:2", passes)
		expect(t, c, "grep: ^## in "+name+" min:3", plan.GrepCountMismatch, "matched 2 line(s), expected at least 3")
	}
}

func TestGrepCanAskAboutCarriageReturns(t *testing.T) {
	c := newChecker(t, files{"crlf": "a\r\n", "lf": "a\n"})
	expect(t, c, `no-grep: \r in crlf`, plan.PatternFound)
	expect(t, c, `no-grep: \r in lf`, passes)
	expect(t, c, `grep: a\r$ in crlf count:1`, passes)
	expect(t, c, `grep: \rz|^a$ in crlf`, passes)
}

func TestGrepThatCannotLook(t *testing.T) {
	c := newChecker(t, files{"dir/file": "x", "count:3": "x"})
	expect(t, c, "grep: x in count:3", passes)
	for _, kind := range []string{"grep", "no-grep"} {
		expect(t, c, kind+": x in typo", plan.FileUnreadable, "typo does not exist")
		expect(t, c, kind+": x in dir", plan.FileUnreadable, "directory")
		expect(t, c, kind+": (?=x) in dir/file", plan.InvalidRegex)
	}
}
