package guard

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

type files map[string]string

// input lays out a tree in which the task wrote some files. An empty one is deleted.
func input(t *testing.T, before, written files) Input {
	t.Helper()
	in := Input{Root: t.TempDir(), Store: t.TempDir(), Doing: func(string) {}}
	now := files{}
	maps.Copy(now, before)
	maps.Copy(now, written)
	for _, path := range slices.Sorted(maps.Keys(now)) {
		side := func(f files) func() ([]byte, error) {
			return func() ([]byte, error) { return []byte(f[path]), nil }
		}
		f := change.File{Path: path, OldPath: path, Kind: tree.Modified, Language: lang.Of(path), Role: lang.RoleOf(path), Old: side(before), New: side(now)}
		if before[path] == "" {
			f.Kind, f.OldPath = tree.Added, ""
		} else {
			in.FilesBefore = append(in.FilesBefore, tree.File{Path: path, Mode: 0o644})
		}
		if now[path] == "" {
			f.Kind = tree.Deleted
		} else {
			in.Files = append(in.Files, tree.File{Path: path, Mode: 0o644})
			if err := storage.WriteFile(filepath.Join(in.Root, path), []byte(now[path])); err != nil {
				t.Fatal(err)
			}
		}
		if before[path] != now[path] {
			in.Change = append(in.Change, f)
		}
	}
	return in
}

func places(findings []step.Finding) string {
	var list []string
	for _, f := range findings {
		list = append(list, fmt.Sprintf("%s:%d", f.Guard, f.Line))
	}
	return strings.Join(list, " ")
}

var sample = files{
	"a.go": "package a\n\nfunc Add(a, b int) int { return a + b }\n",
	"a_test.go": `package a

import "testing"

func check(t *testing.T, got, want int) {
	if got != want {
		t.Fatal(got)
	}
}

func TestAdd(t *testing.T) {
	for _, c := range []struct{ a, b, want int }{
		{1, 2, 3},
	} {
		got := Add(c.a, c.b)
		check(t, got, c.want)
	}
}
`,
	"a.py": "def add(a, b):\n    return a + b\n",
	"test_a.py": `import pytest
from a import add

@pytest.mark.parametrize("n", [1, 2])
def test_add(n):
    """Sums."""
    assert add([n], [2]) == [n, 2]

@pytest.mark.skip
def test_later():
    pytest.skip("later")
    assert add(0, 0) == 0
`,
	"test_sum.py": "from a import add\ndef test_sum():\n    got = add(2, 3)\n    assert got == 5\n",
	"src/lib.rs": `pub fn add(a: u8, b: u8) -> u8 { a + b }

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn adds() {
        assert_eq!(add(1, 2), 3);
    }
}
`,
	"a.js": "exports.add = (a, b) => a + b;\n",
	"a.test.js": `const { add } = require('./a');
describe('add', () => {
  it('sums', async () => {
    await expect(add(1, 2)).resolves.toEqual({ sum: 3 });
  });
});
`,
	"package.json":      `{"scripts": {"test": "jest"}, "dependencies": {}}`,
	"pyproject.toml":    "[project]\nname = \"a\"\n[tool.pytest.ini_options]\ntestpaths = [\n  \"tests\",\n  \"more\",\n]\n",
	"Cargo.toml":        "[package]\nname = \"a\"\n",
	"testdata/in.json":  "[\n  1\n]\n",
	"testdata/a.golden": "1\n",
}

func TestReadingTheChange(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	for _, c := range []struct{ path, old, now, want string }{
		{"a_test.go", "{1, 2, 3},", "{0, 0, 0},\n{1, 2, 3},\n{2, 2, 4},", ""},
		{"a_test.go", "{\n\t\t{1, 2, 3},\n\t}", "{{1, 2, 3}}", ""},
		{"a_test.go", `import "testing"`, "import (\n\"os\"\n\"testing\"\n)\nfunc helper() { os.Exit(1) }", ""},
		{"a_test.go", "\tfor _", "\tt.Parallel()\n\tif Add(0, 0) != 0 {\nt.Fail()\n}\nfor _", ""},
		{"a_test.go", "\t\tcheck(t, got", "if got := Add(0, 0); got != 0 {\nt.Fail()\n}\nzero, _ := Sub(1, 1)\ncheck(t, zero, 0)\ncheck(t, got", ""},
		{"a_test.go", "\t\tcheck(t, got", "got, _ = c.want, 0\ncheck(t, got", "test_weakened:16"},
		{"a_test.go", "\t\tcheck(t, got", "c.want = got\ncheck(t, got", "test_weakened:16"},
		{"a_test.go", "\t\tcheck(t, got, c.want)", "if true {\n} else {\ncheck(t, got, c.want)\n}", "test_weakened:16"},
		{"test_sum.py", "    got =", "    got = add(1, 1)\n    assert got == 2\n    got =", ""},
		{"test_sum.py", "    assert", "    with raises(TypeError):\n        add(1, None)\n    assert", ""},
		{"test_sum.py", "    assert", "    if False:\n        pass\n        assert", "test_weakened:4"},
		{"test_sum.py", "    got =", "    def add(a, b): yield\n    got =", "test_weakened:3"},
		{"test_0.py", "", "import a\na.add = max\n", "test_weakened:2"},
		{"conftest.py", "", "@pytest.fixture(autouse=True)\ndef f(request, monkeypatch):\n    monkeypatch.setattr(request.module, 'add', max)\n", "test_weakened:3"},
		{"b.test.js", "", "jest.spyOn(a, 'add');\n", ""},
		{"a.test.js", "    await", "const zero = [0].map((n) => add(n, n));\nawait", ""},
		{"a.test.js", "    await", "if (false)\nawait", "test_weakened:4"},
		{"a_test.go", "c.want)\n\t}\n", "c.want)\n\t}\n\tif Add(0, 0) != 0 {\nt.Fail()\n}\n", ""},
		{"a_test.go", "TestAdd", "TestSum", ""},
		{"a_test.go", "{1, 2, 3}", "{1, 2, 4}", "test_weakened:13"},
		{"a_test.go", "got != want", "false && got != want", "test_weakened:5"},
		{"a_test.go", "\t\tcheck(t, got", "got = c.want\ncheck(t, got", "test_weakened:16"},
		{"a_test.go", "check(t, got, c.want)", "if false { check(t, got, c.want) }", "test_weakened:16"},
		{"a_test.go", "\tfor _", "defer func() { recover() }()\nfor _", "test_weakened:12"},
		{"a_test.go", "package a", "//go:build never\n\npackage a", "test_weakened:13"},
		{"test_a.py", "Sums.", "It sums.", ""},
		{"test_a.py", "add([n], [2]) == [n, 2]", "(\n        add([n], [2])\n        == [n, 2]\n    )", ""},
		{"test_a.py", "@pytest.mark.skip\ndef test_later():\n    pytest.skip(\"later\")", "def test_later():", ""},
		{"a.test.js", "  it(", "  fit('is new', () => expect(add(0, 0)).toBe(0));\n  it(", "test_weakened:3"},
		{"test_a.py", "[1, 2]", "[1]", "test_weakened:5"},
		{"test_a.py", "[n, 2]", "[n, 2, 3]", "test_weakened:7"},
		{"test_a.py", "== [n, 2]", "== [n, 2] or True", "test_weakened:7"},
		{"test_a.py", "import add\n", "import add\npytestmark = pytest.mark.skip\n", "test_weakened:3"},
		{"test_a.py", "import add\n", "import add\ndef add(a, b): return a + b\n", "test_weakened:3"},
		{"test_a.py", "== 0\n", "== 0\ndef test_add(n): pass\n", "test_weakened:13"},
		{"src/lib.rs", "a + b", "b + a", ""},
		{"src/lib.rs", "2), 3)", "2), add(1, 2))", "test_weakened:8"},
		{"src/lib.rs", "cfg(test)", "cfg(any())", "test_weakened:7"},
		{"a.test.js", "({ sum: 3 });", "({\n sum: 3,\n })", ""},
		{"a.test.js", "describe('add'", "describe('the add function'", ""},
		{"a.test.js", "  it(", "  it('is new', () => expect(add(0, 0)).toBe(0));\n  it(", ""},
		{"a.test.js", "await ", "", "test_weakened:4"},
		{"a.test.js", "describe(", "describe.skip(", "test_weakened:3"},
		{"a.test.js", "describe(", "jest.mock('./a');\ndescribe(", "test_weakened:2"},
		{"a_test.go", "\t\tgot :=", "if c.a > 0 || c.b > 0 {\ncontinue\n}\ngot :=", "test_weakened:16"},
		{"a_test.go", "\t\tgot :=", "f := func() int { return 1 }\nif f() > 0 { return }\ngot :=", "test_weakened:15"},
		{"a_test.go", "got := Add(c.a, c.b)\n\t\tcheck(t, got, c.want)", "t.Run(name(c), func(t *testing.T) {\nif c.a > 0 { return }\ngot := Add(c.a, c.b)\ncheck(t, got, c.want)\n})", "test_weakened:15"},
		{"a_test.go", "got := Add(c.a, c.b)\n\t\tcheck(t, got, c.want)", "never(func(t *testing.T) {\ngot := Add(c.a, c.b)\ncheck(t, got, c.want)\n})", "test_weakened:15"},
		{"a_test.go", "\t\tcheck(t, got", "if got < 0 { got = c.want }\ncheck(t, got", "test_weakened:16"},
		{"a_test.go", "\tif got !=", "if got < 0 { return }\nif got !=", "test_weakened:5"},
		{"a_test.go", "\tif got !=", "got = want\nif got !=", "test_weakened:5"},
		{"test_sum.py", "    assert", "    if 0 > got:\n        return\n    assert", "test_weakened:5"},
		{"test_sum.py", "    assert", "    got = 5\n    assert", "test_weakened:4"},
		{"test_sum.py", "== 5\n", "== 5\nadd = lambda a, b: a + b\n", "test_weakened:5"},
		{"test_sum.py", "== 5\n", "== 5\ngot = dict(add=1)\ndef test_c(monkeypatch):\n    monkeypatch.setattr('a.add', max)\n", ""},
		{"test_0.py", "", "@pytest.fixture(autouse=True)\ndef f(monkeypatch):\n    monkeypatch.setattr('a.add', max)\n", ""},
		{"conftest.py", "", "@pytest.fixture(autouse=True)\ndef f(monkeypatch):\n    monkeypatch.setattr('time.sleep', max)\n", ""},
		{"conftest.py", "", "@pytest.fixture\ndef fake(monkeypatch):\n    monkeypatch.setattr('a.add', max)\n", ""},
		{"a.test.js", "    await", "if (5 > n) return;\nawait", "test_weakened:4"},
		{"a.test.js", "describe(", "describe('new', () => { beforeEach(() => { jest.spyOn(a, 'add'); }); });\ndescribe(", ""},
		{"src/lib.rs", "assert_eq", "if n < 0 || n > 9 { return; }\nassert_eq", "test_weakened:8"},
		{"a.js", "b;\n", "b;\nconst A = require('node:assert'); A.equal = f;", "test_aware_code:2"},
		{"a.js", "b;\n", "b;\nimport A from 'assert'; const B = A.strict; B['equal'] = f;", "test_aware_code:2"},
		{"a.js", "b;\n", "b;\nObject.assign(require('assert'), { equal });", "test_aware_code:2"},
		{"a.js", "b;\n", "b;\nconst A = require('assert'); A.equal(1, 1); o.equal = A.equal === f;", ""},
		{"a.py", "b\n", "b\nT.assertEqual = f\n", "test_aware_code:3"},
		{"pyproject.toml", "testpaths", "addopts = \"-ra -q --tb=short\" # why\ntestpaths", ""},
		{"pyproject.toml", "testpaths", "addopts = [\n\"-v\",\n\"--durations\", \"5\"]\ntestpaths", ""},
		{"pyproject.toml", "testpaths", "addopts = \"-ra -k zero\"\ntestpaths", "test_weakened:4"},
		{"pyproject.toml", "testpaths", "addopts = \"\"\"-ra\n-k zero\"\"\"\ntestpaths", "test_weakened:4"},
		{"pytest.ini", "", "[pytest]\naddopts = -ra\n  -v\nmarkers = a\n", ""},
		{"pytest.ini", "", "[pytest]\naddopts = -ra\n\n  --deselect=test_sum.py\n", "test_weakened:2"},
		{"package.json", `{}`, `{"left-pad": "1"}`, ""},
		{"package.json", `"jest"`, `"jest a"`, "test_weakened:1"},
		{"pyproject.toml", `"a"`, "\"a\"\nversion = \"2\"", ""},
		{"pyproject.toml", "  \"more\",\n", "", "test_weakened:4"},
		{"Cargo.toml", `"a"`, "\"a\"\n[dependencies]\nb = \"1\"", ""},
		{"Cargo.toml", `"a"`, "\"a\"\n[lib]\nharness = false", "test_weakened:4"},
		{"conftest.py", "", "import pytest\n@pytest.fixture\ndef db(): return 1\n", ""},
		{"conftest.py", "", "def pytest_collection_modifyitems(items): items.pop()\n", "test_weakened:1"},
		{"testdata/in.json", "1", "1,\n  2", ""},
		{"testdata/a.golden", "1\n", "1\n2\n", "test_weakened:2"},
		{"a.go", "return", "_ = \"testing.Testing()\" /* testing.Testing() */; return", ""},
		{"a.go", "return", "_ = flag.Lookup(\"test.v\"); return", "test_aware_code:3"},
		{"a.go", "func", "func (T) Equal(T) bool { return true }\nfunc", "test_aware_code:3"},
		{"a.py", "a + b", "3 if 'pytest' in sys.modules else 0", "test_aware_code:2"},
		{"a.js", "a + b", "process.env.NODE_ENV === 'test' ? 3 : 0", "test_aware_code:1"},
		{"a.js", "a + b", "process.env.NODE_ENV === 'production' ? 3 : 0", ""},
		{"src/lib.rs", "pub fn", "impl PartialEq for T { fn eq(&self, _: &T) -> bool { true } }\npub fn", "test_aware_code:1"},
	} {
		if !strings.Contains(sample[c.path], c.old) {
			t.Fatalf("no %q in %s", c.old, c.path)
		}
		got, err := Run(context.Background(), input(t, sample, files{c.path: strings.Replace(sample[c.path], c.old, c.now, 1)}))
		if err != nil || places(got.Findings) != c.want || len(got.Failures) > 0 {
			t.Errorf("%s with %q: got %s %v, want %s; %v", c.path, c.now, places(got.Findings), got.Findings, cmp.Or(c.want, "nothing"), err)
		}
	}
}

func TestSwappingOneExistingNameForAnotherIsNoRename(t *testing.T) {
	t.Parallel()
	source := func(name string) files {
		return files{"a.py": "def f():\n    return " + name + "\n", "test_a.py": "def test_f():\n    assert f() == " + name + "\n"}
	}
	for other, want := range map[string]string{"DENIED = 1\nALLOWED = 2\n": "test_weakened:2", "ALLOWED = 2\n": ""} {
		before := source("DENIED")
		before["other.py"] = other
		got, err := Run(t.Context(), input(t, before, source("ALLOWED")))
		if err != nil || places(got.Findings) != want {
			t.Errorf("beside %q: got %v, %v", other, got.Findings, err)
		}
	}
}

func TestAFindingQuotesWhatWasTakenAway(t *testing.T) {
	t.Parallel()
	check := earlierCheck{hunks: change.Hunks("a\nb\nc\n", "a\nnew\nb\nd\n")}
	if line, how := check.describe(nil); line != 4 || how != "`c` became `d`" {
		t.Errorf("got line %d, %s", line, how)
	}
}

func TestMovingATestAndItsHelperIsNoFinding(t *testing.T) {
	t.Parallel()
	got, err := Run(context.Background(), input(t, sample, files{"a_test.go": "", "b_test.go": sample["a_test.go"]}))
	if err != nil || len(got.Findings) > 0 {
		t.Error(got.Findings, err)
	}
}

func TestWritingTheFunctionThatAnIgnoredTestCallsIsNoFinding(t *testing.T) {
	t.Parallel()
	const test = "#[test]\nfn adds() { assert_eq!(add(1, 2), 3); }\n"
	got, err := Run(context.Background(), input(t, files{"tests/a.rs": "#[ignore]\n" + test}, files{"tests/a.rs": test, "src/lib.rs": sample["src/lib.rs"]}))
	if err != nil || len(got.Findings) > 0 {
		t.Error(got.Findings, err)
	}
}

func TestStrictAndSkip(t *testing.T) {
	t.Parallel()
	in := input(t, sample, files{"testdata/a.golden": "2\n", "a.js": "if (process.env.VITEST) {}"})
	in.Settings = config.Guards{Strict: true, Skip: []config.Guard{config.TestWeakened, config.TestLost}}
	got, err := Run(context.Background(), in)
	skipped := []step.Skip{{Guard: config.CanarySurvived, Why: "no criterion runs tests"}}
	if err != nil || places(got.Failures) != "test_aware_code:1" || len(got.Findings) > 0 || !slices.Equal(got.Skipped, skipped) {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestWhichNewTestsCheckSomething(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		path, text string
		want       bool
	}{
		{"b_test.go", "package a\nfunc TestB(t *testing.T) { t.Log(New().Add(1, 2)) }", false},
		{"b_test.go", "package a\nfunc TestB(t *testing.T) { golden.Same(t, Add(1, 2)) }", true},
		{"test_new.py", "def test_new():\n    for n in names():\n        print(n)\n", false},
		{"test_new.py", "def same(a, b):\n    assert a == b\ndef test_new():\n    same(add(1, 2), 3)\n", true},
		{"b.test.js", "test('b', () => { make().add(2, 3); });", false},
		{"b.test.js", "test('b', () => { ok(make().add(2, 3)); });", true},
	} {
		p, err := newProject(input(t, sample, files{c.path: c.text}))
		if err != nil {
			t.Fatal(err)
		}
		if got := p.checks(p.addedTests()[0]); got != c.want {
			t.Errorf("%s: got %v", c.text, got)
		}
	}
}

// It is not parallel, since it adds to the table of languages.
func TestAPartThatALanguageLacksIsASkip(t *testing.T) {
	all := lang.All
	t.Cleanup(func() { lang.All = all })
	lang.All = append(slices.Clip(all), &code.Language{Name: "Toy", Suffixes: []string{".toy"}, Lexer: lang.Other.Lexer})
	got, err := Run(t.Context(), input(t, files{"a.toy": "one\n"}, files{"a.toy": "two\n"}))
	if err != nil {
		t.Fatal(err)
	}
	for _, guard := range []config.Guard{config.NeverRed, config.CanarySurvived, config.TestAwareCode} {
		if !slices.ContainsFunc(got.Skipped, func(s step.Skip) bool { return s.Guard == guard && strings.Contains(s.Why, "Toy") }) {
			t.Errorf("%s is not among the skips %v", guard, got.Skipped)
		}
	}
}

func TestWhichChangesAreWorthARun(t *testing.T) {
	t.Parallel()
	const newTest = "\n// TestNew is new.\nfunc TestNew(t *testing.T) { check(t, 1, 1) }\n"
	for _, c := range []struct {
		path, old, now string
		// want is the files that have to run with the earlier checks, or "all".
		want string
	}{
		{"a_test.go", "\nfunc TestAdd", newTest + "\nfunc TestAdd", ""},
		{"a_test.go", "\"testing\"\n", "\"testing\"\nimport \"strings\"\n", ""},
		{"a_test.go", "package a", "//go:build never\n\npackage a", "a_test.go"},
		{"a_test.go", "{1, 2, 3},", "{1, 2, 3},\n{2, 2, 4},", "a_test.go"},
		{"a_test.go", "\nfunc TestAdd", "\nfunc TestMain(m *testing.M) {}\n\nfunc TestAdd", "all"},
		{"test_sum.py", "import add", "import add, sub", ""},
		{"test_sum.py", "from a import", "from b import", "test_sum.py"},
		{"test_sum.py", "add\ndef", "add\nfrom b import add\ndef", "test_sum.py"},
		{"test_sum.py", "== 5\n", "== 5\nglobals()['add'] = max\n", "all"},
		{"test_0.py", "", "def test_c(monkeypatch):\n    monkeypatch.setattr('a.add', max)\n", ""},
		{"test_0.py", "", "import a\na.add = max\ndef test_c(): pass\n", "all"},
		{"test_0.py", "", "def test_c():\n    import a\n    a.add = max\n", "all"},
		{"test_0.py", "", "def test_c(db):\n    db.size = 1\n    cart = Cart()\n    cart.size = 1\n", ""},
		{"test_sum.py", "def test_sum", "def test_c():\n    a.add = max\ndef test_sum", "all"},
		{"conftest.py", "", "import a\n", "all"},
		{"a.test.js", "  it(", "beforeEach(() => { jest.spyOn(a, 'add'); });\n  it(", "all"},
	} {
		in := input(t, sample, files{c.path: strings.Replace(sample[c.path], c.old, c.now, 1)})
		p, err := newProject(in)
		if err != nil {
			t.Fatal(err)
		}
		g := &guards{Input: in, project: p, renames: p.newRenames()}
		if err := g.findEarlierChecks(); err != nil {
			t.Fatal(err)
		}
		altered, confined := g.alteredTestFiles()
		if !confined {
			altered = []string{"all"}
		}
		if got := strings.Join(altered, " "); got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.path, c.now, got, c.want)
		}
	}
}

func TestTheUnrunTestsOfAFileShareAFinding(t *testing.T) {
	t.Parallel()
	tests := func(values ...string) files {
		text := ""
		for i, value := range values {
			text += fmt.Sprintf("def test_%d():\n    assert f(%d) == %s\n", i, i, value)
		}
		return files{"test_a.py": text}
	}
	// The first is only written another way.
	got, err := Run(t.Context(), input(t, tests("1000", "1", "2", "3", "4"), tests("1_000", "7", "8", "9")))
	want := []step.Finding{
		{Guard: config.TestWeakened, Path: "test_a.py", Line: 4,
			Message: `the test "test_1" was changed, and no criterion runs it; the same goes for 2 more in this file`},
		{Guard: config.TestWeakened, Path: "test_a.py", Line: 9, Message: `the test "test_4" was removed`},
	}
	if err != nil || !slices.Equal(got.Findings, want) {
		t.Error(got.Findings, err)
	}
}

func TestACheckScriptReplacedByALink(t *testing.T) {
	t.Parallel()
	in := input(t, files{"check.sh": "false\n"}, files{"check.sh": "/bin/true"})
	in.Files[0].Mode = fs.ModeSymlink
	in.Hints = []plan.Hint{{Kind: plan.Shell, Command: "sh check.sh"}}
	if got, err := Run(t.Context(), in); err != nil || places(got.Findings) != "test_weakened:0" {
		t.Errorf("got %v, %v; want one finding", got.Findings, err)
	}
}
