package guard

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

var mutations = []code.Mutation{code.ReturnZero, code.ReturnNonZero, code.NegateCondition}

func TestMutations(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		path, text string
		// want holds the text after each of the mutations, or "" if it does not fit.
		want [3]string
	}{
		{"a.py", "def f(n):\n    if n: g()\n", [3]string{
			"def f(n):\n    return\n    if n: g()\n",
			"def f(n):\n    return \"broken\"\n    if n: g()\n",
			"def f(n):\n    if not (n): g()\n",
		}},
		{"a.py", "def f(n): return 1 if n else 2", [3]string{
			"def f(n): return; return 1 if n else 2", `def f(n): return "broken"; return 1 if n else 2`,
		}},
		{"a.py", "def __len__(self): return 1", [3]string{}},
		{"a.js", "f = (n) => n", [3]string{"f = (n) => Date.now() ? undefined : n", `f = (n) => Date.now() ? "broken" : n`}},
		{"a.ts", "function f() { if (a) b() }", [3]string{
			"function f() { if (Date.now()) return (undefined as any); if (a) b() }",
			`function f() { if (Date.now()) return ("broken" as any); if (a) b() }`,
			"function f() { if (!(a)) b() }",
		}},
		{"a.rs", "pub(crate) fn f() -> Result<Option<u8>, E> { g() }", [3]string{
			"pub(crate) fn f() -> Result<Option<u8>, E> { if true { return Ok(Default::default()); }; g() }",
			"pub(crate) fn f() -> Result<Option<u8>, E> { if true { return Ok(Some(Default::default())); }; g() }",
		}},
		{"a.rs", "fn f() -> S { if let A = a {} if b {} S }", [3]string{2: "fn f() -> S { if let A = a {} if !(b) {} S }"}},
		{"a.rs", "const fn f() -> u8 { 1 }", [3]string{}},
	} {
		for i, how := range mutations {
			if m, _ := mutate(lang.Parse(c.path, []byte(c.text)).Functions, how); m.texts[c.path] != c.want[i] {
				t.Errorf("mutation %d of %q is %q", how, c.text, m.texts[c.path])
			}
		}
	}
}

func TestGoMutantsCompile(t *testing.T) {
	t.Parallel()
	s := lang.Parse("a.go", []byte(`package a
type S struct{}
func A[T any](n int) (s *S, _ T, err error) { if x := n; x > 0 { return }; if s == nil { return }; return }
func (S) B(ok bool) []string { if ok { return nil }; return nil }
func C(n int) (float64, func() S, error) { if n > 0 { n++ }; return 0, nil, nil }
`))
	for _, how := range mutations {
		m, broken := mutate(s.Functions, how)
		set := token.NewFileSet()
		file, err := parser.ParseFile(set, "", m.texts["a.go"], 0)
		if err == nil {
			_, err = new(types.Config).Check("a", set, []*ast.File{file}, nil)
		}
		if err != nil || len(broken) != len(s.Functions) {
			t.Errorf("%v, with %d functions broken:\n%s", err, len(broken), m.texts["a.go"])
		}
	}
}

func TestWhichFunctionsAreBroken(t *testing.T) {
	t.Parallel()
	before := files{"a.py": "def old(): pass\n", "b.py": "def unrelated(): pass\n", "far/a.py": "def old(): pass\n"}
	const added = "def new(): pass\n"
	for name, c := range map[string]struct {
		written files
		// want lists each mutant's files. A question mark follows one that is not relevant.
		want string
	}{
		"what the task wrote comes first": {files{"n.py": added, "test_a.py": "def test_a(): old(); new()\n"}, "n.py a.py+n.py a.py+n.py"},
		"a program":                       {files{"n.py": added, "test_a.py": "def test_a(): run()\n"}, "n.py a.py+b.py+far/a.py+n.py a.py+b.py+far/a.py+n.py"},
		"a program in another language":   {files{"n.rb": "puts 1\n", "test_a.py": "def test_a(): run()\n"}, "a.py+b.py+far/a.py? a.py+b.py+far/a.py?"},
	} {
		p, err := newProject(input(t, before, c.written))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, m := range p.mutants(p.addedTests()) {
			paths := strings.Join(slices.Sorted(maps.Keys(m.texts)), "+")
			if !m.relevant {
				paths += "?"
			}
			got = append(got, paths)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
