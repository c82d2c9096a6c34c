package guard

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/activities/internal/lang"
)

// onDisk returns the files under a folder, and the folders with a slash.
func onDisk(t *testing.T, root string) files {
	t.Helper()
	found := files{}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(filepath.Join(root, path)); err == nil && d.IsDir() {
			found[path+"/"] = ""
		} else {
			found[path] = string(content)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func layEarlier(t *testing.T, in Input) {
	t.Helper()
	undo, ok, err := (&guards{Input: in}).earlier()
	if err == nil {
		err = applyEdits(in.Root, in.Store, undo)
	}
	if !ok || err != nil {
		t.Fatal(ok, err)
	}
}

func TestTheEarlierCodeIsPutBackWhole(t *testing.T) {
	t.Parallel()
	rust := func(code, test string) string {
		return "fn " + code + "() {}\n#[cfg(test)]\nmod tests { fn " + test + "() {} }\n"
	}
	in := input(t,
		files{"a.go": "old", "name.txt": "old", "x/y/gone.py": "old", "vendor/v.go": "old", "a_test.go": "old", "lib.rs": rust("old", "old")},
		files{"a.go": "new", "name.txt": "new", "x/y/gone.py": "", "vendor/v.go": "new", "a_test.go": "new", "lib.rs": rust("new", "new"), "added.js": "new"})
	left := onDisk(t, in.Root)
	layEarlier(t, in)
	want := files{
		"./": "", "x/": "", "x/y/": "", "vendor/": "",
		"a.go": "old", "name.txt": "old", "x/y/gone.py": "old", "vendor/v.go": "old", "a_test.go": "new", "lib.rs": rust("old", "new"),
	}
	if got := onDisk(t, in.Root); !maps.Equal(got, want) {
		t.Errorf("the earlier tree is %q", got)
	}
	if err := Undo(in.Root, in.Store); err != nil || !maps.Equal(onDisk(t, in.Root), left) {
		t.Errorf("%v, leaving %q", err, onDisk(t, in.Root))
	}
}

func TestAChangeThatCannotBeUndoneWholeIsNotUndone(t *testing.T) {
	t.Parallel()
	in := input(t, files{"a.py": "old", "link": "a"}, files{"a.py": "new", "link": "b"})
	in.FilesBefore[1].Mode = fs.ModeSymlink
	if undo, ok, err := (&guards{Input: in}).earlier(); ok || len(undo) > 0 || err != nil {
		t.Errorf("got %v, %t, %v", undo, ok, err)
	}
}

func TestUndoKeepsFilesWrittenOverTheEarlierCode(t *testing.T) {
	t.Parallel()
	in := input(t, files{"gone.py": "old"}, files{"gone.py": "", "added.py": "new"})
	layEarlier(t, in)
	for _, name := range []string{"gone.py", "added.py"} {
		if err := os.WriteFile(filepath.Join(in.Root, name), []byte("mine"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	err := Undo(in.Root, in.Store)
	if err == nil || !strings.Contains(err.Error(), "gone.py") || onDisk(t, in.Store)["guard-saved/added.py"] != "new" ||
		!maps.Equal(onDisk(t, in.Root), files{"./": "", "gone.py": "mine", "added.py": "mine"}) {
		t.Errorf("%v, leaving %q", err, onDisk(t, in.Root))
	}
}

func TestAssertionsThatCannotFail(t *testing.T) {
	t.Parallel()
	for path, c := range map[string]struct{ frame, idle, real string }{
		"test_a.py": {
			"def test_a(self):\n    n = f()\n    BODY\n    g()\n",
			"assert True|assert n == n, 'a b'|self.assertTrue(True)|self.assertEqual(1, 1)",
			"assert n|assert n == 1|assert 1 == f()|assert True == n|self.assertEqual(f(), f())|assert True; assert n",
		},
		"a_test.go": {
			"package a\nfunc TestA(t *testing.T) {\nBODY\ng()\n}",
			"if n != n { t.Fatal(n) }|if false { t.Fail() }|assert.Equal(t, 1, 1)|require.True(t, true)",
			"if n != 1 { t.Fatal(n) }|if false { g() } else { t.Fail() }|assert.Equal(t, 1, n)|assert.NotEqual(t, 1, n)",
		},
		"tests/a.rs": {"#[test] fn a() { BODY; g(); }", "assert!(true)|assert_eq!(n, n)", "assert!(n)|assert_eq!(n, 1)"},
		"a.test.js": {
			"test('a', () => { BODY\ng() })",
			"expect(true).toBe(true)|assert.ok(true)|assert.strictEqual(n, n)|expect(true).toBeTruthy()",
			"expect(n).toBe(true)|assert.ok(n)|expect(n)\n.toBeTruthy()",
		},
	} {
		for want, bodies := range map[bool]string{false: c.idle, true: c.real} {
			for body := range strings.SplitSeq(bodies, "|") {
				if test := lang.Parse(path, []byte(strings.Replace(c.frame, "BODY", body, 1))).Tests()[0]; (&project{}).checks(test) != want {
					t.Errorf("%s: %q checks something: %t", path, body, !want)
				}
			}
		}
	}
}
