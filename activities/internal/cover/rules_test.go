package cover

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/lang/js"
	"github.com/tenaz/tenaz/activities/internal/lang/python"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func file(name, old, now string) change.File {
	f := change.File{
		Path: name, Kind: tree.Added, Language: lang.Of(name), Role: lang.RoleOf(name),
		Old: func() ([]byte, error) { return []byte(old), nil }, New: func() ([]byte, error) { return []byte(now), nil },
	}
	if old != "" {
		f.OldPath, f.Kind = name, tree.Modified
	}
	return f
}

func targetsOf(t rapid.TB, files ...change.File) []*target {
	t.Helper()
	all, err := targets(files, config.Coverage{})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// A line that starts with + is executable, and one with ! is so and in main.
func TestExecutableLines(t *testing.T) {
	for name, marked := range map[string]string{
		"a.go": `package main
import "os"
type T struct {
	n int
}
var f = func() {
+	os.Exit(1)
}
func g(
	n int,
) {
	var s string
	// A comment.
+	if n > 0 {
+		print(s,
+			n)
	} else {

+		return
	}
}
+func h() int { return 1 }
func main() {
!	g(1)
}`,
		"a.py": `"""A module.
x = 1
"""
from a import (
    b,
)
+LIMIT = max(
    1)
@cached
class A(B):
    size: int
    def f(self,
          n: int) -> int:
        'A docstring.'
        try:
+            return n
        finally:
            pass
    def g(self): ...
+def h(): return 1
!if __name__ == "__main__":
!    h()
+h()`,
		"a.rs": `use a::b;
const N: [u8; 1] = [1];
trait T {
    fn f(&self) -> [u8; 1];
}
fn g(f: fn() -> u8) {
+    if f() > 0 {
+        print!("}");
    } else {
    }
}
fn main() {
!    g(h)
}
#[cfg(test)]
mod tests {
    fn t() {
        g(h)
    }
}`,
		"a.ts": `'use strict';
import {
  a,
} from './a';
const b = require('b');
export type U<T> =
  | { a: T }
  | null;
export interface I<T> extends J<T> {
  f(): void;
}
+export const limit = 1;
export function f(n: number) {
+  const type = 1;
+  return n;
}
export const g = (n) => {
+  f(n);
};
+export const h = (n) => n;
!if (require.main === module) {
!  f(1);
}
export { f as k };
+module.exports = { k() { f(2) } };`,
		"a.rb": "# A comment.\n+if a\n+  b\nelse\nend",
	} {
		var source strings.Builder
		var executable, main []int
		for i, line := range strings.Split(marked, "\n") {
			if strings.HasPrefix(line, "!") {
				main = append(main, i+1)
			}
			if bare := strings.TrimLeft(line, "+!"); bare != line {
				executable, line = append(executable, i+1), bare
			}
			source.WriteString(line + "\n")
		}
		s := targetsOf(t, file(name, "", source.String()))[0]
		if got := slices.Sorted(maps.Keys(s.Main)); !slices.Equal(s.changed, executable) || !slices.Equal(got, main) {
			t.Errorf("%s: lines %v and main %v, want %v and %v", name, s.changed, got, executable, main)
		}
	}
}

func TestChangedLines(t *testing.T) {
	const two = "def two():\n    a()\n    b()\n"
	for name, c := range map[string]struct {
		files []change.File
		want  string
	}{
		"a token removed":    {[]change.File{file("a.js", "f(!a);\n", "f(a);\n")}, "a.js[1]"},
		"parentheses moved":  {[]change.File{file("a.js", "x = (a + b) * c\n", "x = a + (b * c)\n")}, "a.js[1]"},
		"a space in quotes":  {[]change.File{file("a.js", "f('a b')\n", "f('ab')\n")}, "a.js[1]"},
		"a later line":       {[]change.File{file("a.py", "f(\n  1,\n)\n", "f(\n  2,\n)\n")}, "a.py[1]"},
		"a new layout":       {[]change.File{file("a.js", "f(a,'b')\n", "f(\n  a, // first\n  \"b\",\n);\n")}, ""},
		"layout and an edit": {[]change.File{file("a.js", "f(a,b)\ng(1)\nh(c)\n", "f(a,\nb)\ng(2)\nh(\nc\n)\n")}, "a.js[3]"},
		"a move":             {[]change.File{file("a.py", two+"c()\n", "c()\n"), file("b.py", "", two+"d()\n")}, "b.py[4]"},
		"a move and a copy":  {[]change.File{file("a.py", two, "#\n"), file("b.py", "", two), file("c.py", "", two)}, "c.py[2 3]"},
		"a header added":     {[]change.File{file("a.py", "a()\n", "# @generated\nb()\n")}, "a.py[2]"},
		"generated before":   {[]change.File{file("a.py", "# @generated\na()\n", "# @generated\nb()\n")}, ""},
		"no product code": {[]change.File{
			file("setup.py", "", "a()"), file("web/jest.config.js", "", "a()"), file("build.rs", "", "fn main() { a() }"),
			file("a.d.ts", "", "a()"), file("a.d.cts", "", "a()"), file("src/a.bench.ts", "", "a()"),
			file("a.py", "", "if t.TYPE_CHECKING:\n    T = te.TypeVar('T')\n"), file("tests/util.py", "", "a()"), file("a.md", "", "a()"),
		}, ""},
	} {
		got := ""
		for _, s := range targetsOf(t, c.files...) {
			got += fmt.Sprint(s.Path, s.changed)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestBrokenSourceIsRead(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom(strings.Split("fn |main|func |package a\n|type |a|(|)|{|}|[|#|;|=|\"|'|`|\\|\n|\r|/*|*/|// c8 ignore next 9|#[test]", "|")), 0, 20)
	rapid.Check(t, func(t *rapid.T) {
		old, now := strings.Join(pieces.Draw(t, "old"), ""), strings.Join(pieces.Draw(t, "now"), "")
		for _, name := range []string{"a.go", "a.py", "a.rs", "a.js", "a.c"} {
			for _, s := range targetsOf(t, file(name, old, now)) {
				if s.changed[0] < 1 || s.changed[len(s.changed)-1] > strings.Count(now, "\n")+1 {
					t.Fatalf("%s has no lines %v", name, s.changed)
				}
			}
		}
	})
}

func TestIgnoreComments(t *testing.T) {
	const old = "/* c8 ignore start */\na()\n/* c8 ignore stop */\n"
	s := targetsOf(t, file("a.js", old, strings.Replace(old, "a()", "b()", 1)+"// istanbul ignore next\nif (c) {\n  d()\n}\ne()\n"))[0]
	s.ran = lines{5: true, 8: true}
	if covered, uncovered := s.count(); !slices.Equal(covered, []int{8}) || !slices.Equal(uncovered, []int{5, 6}) {
		t.Errorf("covered %v, uncovered %v", covered, uncovered)
	}
}

func TestPurpose(t *testing.T) {
	for command, want := range map[string][2]bool{
		"cd a && X=1 go test ./...":        {true, false},
		"npm run unit":                     {true, false},
		"timeout -k 5 60 ./test.sh":        {true, false},
		"nice -n 5 stdbuf -oL './test.sh'": {true, false},
		"sh -c 'yarn jest'":                {true, false},
		"env -u A npx tsc":                 {false, false},
		"make test":                        {true, false},
		"sh tests/x.sh":                    {true, false},
		".venv/bin/python manage.py test":  {true, false},
		"go build -o a . && ./a --help":    {false, true},
		"go run ./cmd/build | grep -q a":   {false, true},
		"python3 cli.py 1":                 {false, true},
		"go vet ./... && test -e a":        {false, false},
		"cargo test --no-run":              {false, false},
		"npm run lint":                     {false, false},
		"python3 -m mypy a.py":             {false, false},
	} {
		if tests, runs := purpose(plan.Hint{Kind: plan.Shell, Command: command}); [2]bool{tests, runs} != want {
			t.Errorf("%s: tests %v, runs %v", command, tests, runs)
		}
	}
}

func TestVerdict(t *testing.T) {
	const program = "def f():\n    a()\nif __name__ == '__main__':\n    b()\n    c()\n    d()\n"
	for name, c := range map[string]struct {
		source string
		ran    lines
		// also is a second file, of which nothing is known.
		also                 string
		runsProduct, require bool
		status               step.CoverageStatus
		gaps                 int
		red                  bool
	}{
		"not loaded":                    {source: "a()\n", runsProduct: true, status: step.CoverageFailed, red: true},
		"entry file, proven":            {source: program, runsProduct: true, status: step.Unmeasured, gaps: 1},
		"entry file, unproven":          {source: program, status: step.CoverageFailed, red: true},
		"main, proven":                  {source: program, ran: lines{2: true, 3: true, 4: false}, runsProduct: true, require: true, status: step.CoveragePassed, gaps: 1},
		"main, unproven":                {source: program, ran: lines{2: true, 3: true, 4: false}, status: step.CoverageFailed, red: true},
		"a tested entry file, proven":   {source: program, ran: lines{2: false, 3: true}, runsProduct: true, status: step.CoveragePassed, gaps: 1},
		"a tested entry file, unproven": {source: program, ran: lines{2: false, 3: true}, status: step.CoverageFailed, red: true},
		"a tested library":              {source: "a()\nb()\n", ran: lines{1: true, 2: false}, runsProduct: true, status: step.CoverageFailed, red: true},
		"a thin main":                   {source: "a()\nif __name__ == '__main__':\n    b()\n", ran: lines{1: true, 2: true, 3: false}, status: step.CoveragePassed, gaps: 1},
		"a tool missing":                {source: "a()\n", ran: lines{1: true}, also: "b.js", status: step.CoveragePassed, gaps: 1},
		"a tool required":               {source: "a()\n", ran: lines{1: true}, also: "b.js", require: true, status: step.CoveragePassed, gaps: 1, red: true},
		"another language":              {source: "a()\n", ran: lines{1: true}, also: "b.rb", require: true, status: step.CoveragePassed, gaps: 1},
		"newly generated":               {source: "# @generated\na()\n", require: true, status: step.NotApplicable, gaps: 1},
	} {
		m := measurement{
			Gate: Gate{Settings: config.Coverage{Threshold: 80, Require: c.require}}, runsProduct: c.runsProduct,
			targets: targetsOf(t, file("a.py", "", c.source), file(c.also, "", "z()\n")), starts: startsOf("pytest"),
			tested:  map[*code.Language]bool{python.Language: true, js.Language: true},
			missing: map[*code.Language]string{js.Language: "no provider"},
		}
		m.targets[0].ran = c.ran
		if got := m.verdict(); got.Status != c.status || len(got.Gaps) != c.gaps || got.Red != c.red {
			t.Errorf("%s: got %#v", name, got)
		}
	}
}

func TestVerdictIsBounded(t *testing.T) {
	m := measurement{starts: startsOf("pytest"), tested: map[*code.Language]bool{python.Language: true}}
	for i := range maxFiles + 1 {
		m.targets = append(m.targets, targetsOf(t, file(fmt.Sprint(i, ".py"), "", strings.Repeat("a()\n", maxLines+1)), file(fmt.Sprint(i, ".rb"), "", "b"))...)
	}
	if c := m.verdict(); len(c.Uncovered) != maxFiles || len(c.Uncovered[0].Lines) != maxLines || len(c.Gaps[0].Paths) != maxFiles {
		t.Errorf("got %#v", c)
	}
}

func startsOf(runners ...string) (starts []start) {
	for _, name := range runners {
		s, _ := parseStart(name + "\x1f/\x1fprogram\x1f\x1e")
		starts = append(starts, s)
	}
	return starts
}

func TestALanguageWithoutCoverageIsAGap(t *testing.T) {
	f := file("a.toy", "", "f()\n")
	f.Language = &code.Language{Name: "Toy", Lexer: code.NewLexer("#.*", code.DoubleQuoted)}
	m := measurement{targets: targetsOf(t, f)}
	if c := m.verdict(); c.Status != step.Unmeasured || c.Red || len(c.Gaps) != 1 || c.Gaps[0].Why != noTool {
		t.Errorf("got %+v", c)
	}
}

func TestARunnerWithoutRerunIsAGap(t *testing.T) {
	for name, want := range map[string]int{"jest": 0, "JavaScript": 1} {
		files := []change.File{file("a.js", "", "f()\n"), file("a.test.js", "", "it('a', () => {})\n")}
		m := measurement{files: files, targets: targetsOf(t, files...), starts: startsOf(name), tested: map[*code.Language]bool{js.Language: true}}
		reruns, err := m.planReruns()
		if gaps := m.verdict().Gaps; err != nil || len(reruns) != 1-want || len(gaps) != want || want == 1 && gaps[0].Why != notRerun {
			t.Errorf("%s: reruns %v, gaps %v, %v", name, reruns, gaps, err)
		}
	}
}
