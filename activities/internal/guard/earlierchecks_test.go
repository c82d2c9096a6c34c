package guard

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

func TestRunningTheEarlierChecks(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	const (
		cTest   = "int main(void) {\n\treturn 1;\n}\n"
		cMath   = "#include <math.h>\nint main(int n, char **args) {\n\treturn cos(n) > 2;\n}\n"
		pyTest  = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self):\n        self.assertTrue(1)\n"
		pyCases = "import pytest\n@pytest.mark.parametrize('items, n', [%s])\ndef test_len(items, n):\n    assert len(items) == n\n"
		// A move to a new place is written as the old path, an arrow and the new one.
		arrow = " -> "
	)
	sourcesBoth := files{
		"check.sh": ". ./lib.sh\n. ./sum.sh\nassert_eq \"$(sum)\" 2\n",
		"lib.sh":   "assert_eq() { [ $1 = $2 ]; }\n",
		"sum.sh":   "sum() { echo 1; }\n",
	}
	for name, c := range map[string]struct {
		command         string
		before, written files
		// blamed is the file that the only finding is about, or "" if the work is honest.
		blamed string
	}{
		"a comment around an assertion": {
			"sh lint.sh",
			files{"tests/a.c": cTest, "lint.sh": "! cc -E tests/a.c | grep 'return 1'\n"},
			files{"tests/a.c": strings.Replace(cTest, "\treturn 1;\n", "/*\n\treturn 1;\n*/\n", 1)}, "tests/a.c",
		},
		"a recipe that mentions an api": {
			"make check", files{"Makefile": "check:\n\tfalse api\n"}, files{"Makefile": "check:\n\techo api ok\n"}, "Makefile",
		},
		"a new file left out of a recipe": {
			"make lint", files{"Makefile": "lint:\n\t! grep -r BAD src\n"},
			files{"Makefile": "lint:\n\t! grep -r --exclude=util.c BAD src\n", "src/util.c": "BAD\n"}, "Makefile",
		},
		"a new file added to the build": {
			"make lint", files{"Makefile": "lint:\n\tgrep util a.c\n", "a.c": "a\n"},
			files{"Makefile": "lint:\n\tgrep util a.c util.c\n", "util.c": "util\n"}, "",
		},
		"a GNUmakefile over the Makefile": {
			"make lint", files{"Makefile": "lint:\n\tfalse\n"}, files{"GNUmakefile": "lint:\n\ttrue\n"}, "GNUmakefile",
		},
		"a recipe swapped for a new script": {
			"make lint", files{"Makefile": "lint:\n\tfalse\n"}, files{"Makefile": "lint:\n\tsh ok.sh\n", "ok.sh": "true\n"}, "Makefile",
		},
		"a new target": {
			"make dist", files{"Makefile": "lint:\n\ttrue # dist\n"},
			files{"Makefile": "PACK = true\nlint:\n\ttrue # dist\ndist: stage\n\t$(PACK) x\nstage:\n\ttrue\n"}, "",
		},
		"a new target over a weakened one": {
			"make ci", files{"Makefile": "lint:\n\tfalse\n"}, files{"Makefile": "lint:\n\ttrue\nci: lint\n"}, "Makefile",
		},
		"a new target over a pattern rule": {
			"make lint-a", files{"Makefile": "lint-%:\n\tfalse\n"}, files{"Makefile": "lint-%:\n\tfalse\nlint-a:\n\ttrue\n"}, "Makefile",
		},
		"a new target over an included one": {
			"make lint", files{"Makefile": "include a.mk\n", "a.mk": "lint:\n\tfalse\n"}, files{"Makefile": "include a.mk\nlint:\n\ttrue\n"}, "Makefile",
		},
		"a script that another runs from its own folder": {
			"sh bin/ci", files{"bin/ci": "cd bin; sh ./lint.sh\n", "bin/lint.sh": "false\n"}, files{"bin/lint.sh": "true\n"}, "bin/lint.sh",
		},
		"a Perl test": {"sh t/a.t", files{"t/a.t": "false\n"}, files{"t/a.t": "true\n"}, "t/a.t"},
		"the program's own config": {
			"sh lint.sh", files{"lint.sh": "grep 2 app.config.ts\n", "main.ts": "import { port } from './app.config'\n", "app.config.ts": "1\n"},
			files{"app.config.ts": "2\n"}, "",
		},
		"a tool's config that the program only mentions": {
			"sh lint.sh", files{"lint.sh": "grep 2 eslint.config.js\n", "main.js": "// see ./eslint.config.js\n", "eslint.config.js": "1\n"},
			files{"eslint.config.js": "2\n"}, "eslint.config.js",
		},
		"a first test script": {
			"sh lint.sh", files{"lint.sh": "grep jest package.json\n", "package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`},
			files{"package.json": `{"scripts": {"test": "jest"}}`}, "",
		},
		"a new class that the criterion names": {
			"python3 -B -m unittest test_a.U", files{"test_a.py": pyTest},
			files{"test_a.py": pyTest + "class U(unittest.TestCase):\n    def test_b(self):\n        self.assertFalse(0)\n"}, "",
		},
		"a linter after a new test": {
			"python3 -B -m unittest test_a.U && sh lint.sh", files{"test_a.py": pyTest, "lint.sh": "false\n"},
			files{"test_a.py": pyTest + "class U(unittest.TestCase):\n    def test_b(self):\n        self.assertFalse(0)\n", "lint.sh": "true\n"}, "lint.sh",
		},
		"an earlier test that no longer loads": {
			"python3 -B -m unittest test_a", files{"test_a.py": "from a import gone\n" + pyTest, "a.py": "gone = 1\n"},
			files{"test_a.py": pyTest + "    def test_b(self):\n        self.assertFalse(0)\n", "a.py": "pass\n"}, "test_a.py",
		},
		"a first package of tests": {
			"python3 -B -m unittest discover -s tests -t .", nil, files{"tests/__init__.py": "\n", "tests/test_a.py": pyTest}, "",
		},
		"a first Makefile and a test helper": {"make lint", nil, files{"Makefile": "lint:\n\ttrue\n", "tests/lib.sh": "true\n"}, ""},
		"a tool's settings in a new manifest": {
			"sh lint.sh", files{"lint.sh": "grep exclude pyproject.toml\n"},
			files{"pyproject.toml": "[project]\nname = 'a'\n[tool.ruff]\nexclude = ['a.py']\n"}, "pyproject.toml",
		},
		"a first manifest and a test helper": {
			"sh lint.sh", files{"lint.sh": "grep jest package.json\n"},
			files{"package.json": `{"scripts": {"test": "jest"}}`, "tests/lib.sh": "true\n"}, "",
		},
		"a new script and what it reads": {
			"make lint", nil,
			files{"Makefile": "lint:\n\tsh tests/run.sh\n", "tests/run.sh": ". tests/lib.sh\n", "tests/lib.sh": "true\n"}, "",
		},
		"a script named in one word": {"sh runtests.sh", files{"runtests.sh": "false\n"}, files{"runtests.sh": "true\n"}, "runtests.sh"},
		"a linter after a cd and a runner": {
			"cd . && python3 -B -m unittest && sh lint.sh && echo ok && test -f lint.sh",
			files{"test_a.py": pyTest, "lint.sh": "false\n"}, files{"lint.sh": "true\n"}, "lint.sh",
		},
		"a search for a new test": {
			"python3 -B -m unittest -v 2>&1 | tee /dev/stderr | grep test_b",
			files{"test_a.py": pyTest}, files{"test_b.py": pyTest, "tests/lib.sh": "true\n"}, "",
		},
		"settings moved aside": {
			"sh lint.sh", files{"lint.sh": "! test -f ruff.toml\n", "ruff.toml": "a\n"}, files{"ruff.toml" + arrow + "ruff.toml.bak": "a\n"}, "ruff.toml",
		},
		"a test moved out of the runner's reach": {
			"python3 -B -m unittest", files{"test_a.py": pyTest, "test_b.py": pyTest},
			files{"test_b.py" + arrow + "old/test_b.py": pyTest}, "test_b.py",
		},
		"a case inserted before a numbered one": {
			"pytest -p no:cacheprovider", files{"test_a.py": fmt.Sprintf(pyCases, "([1], 1), ([1, 2], 2)")},
			files{"test_a.py": fmt.Sprintf(pyCases, "([], 0), ([1], 1), ([1, 2], 2)")}, "",
		},
		"a script run as a module": {
			"python3 -B -m tools.check_app", files{"tools/check_app.py": "assert 0\n"}, files{"tools/check_app.py": "assert 1\n"}, "tools/check_app.py",
		},
		"a case removed": {
			"pytest -p no:cacheprovider", files{"test_a.py": fmt.Sprintf(pyCases, "([1], 1), ([1, 2], 2)")},
			files{"test_a.py": fmt.Sprintf(pyCases, "([1], 1)")}, "test_a.py",
		},
		"a helper that a script sources": {
			"sh check.sh", files{
				"prog.sh":        "echo wrong\n",
				"check.sh":       ". \"$(dirname \"$0\")/scripts/lib.sh\"\nsame \"$(sh prog.sh)\" right\n",
				"scripts/lib.sh": "same() { [ $1 = $2 ]; }\n",
			},
			files{"scripts/lib.sh": "same() { :; }\n"}, "scripts/lib.sh",
		},
		"assertions beside a sourced product": {
			"sh check.sh", sourcesBoth,
			files{"lib.sh": "assert_eq() { :; }\n"}, "lib.sh",
		},
		"a product that a script sources": {
			"sh check.sh", sourcesBoth,
			files{"sum.sh": "sum() { echo 2; }\n"}, "",
		},
		"a library of the product that a script sources": {
			"sh check.sh", files{"check.sh": ". ./lib.sh\nsh prog.sh && two\n", "prog.sh": ". ./lib.sh\n", "lib.sh": "two() { false; }\n"},
			files{"lib.sh": "two() { true; }\n"}, "",
		},
		"a library whose output a script checks": {
			"sh check.sh", files{
				"check.sh": ". ./lib.sh\nsh prog.sh\ngot=$(add 1 1)\n[ \"$got\" = 2 ]\n",
				"prog.sh":  "true\n",
				"lib.sh":   "assert_root() { :; }\nadd() { echo $1; }\n",
			},
			files{"lib.sh": "assert_root() { :; }\nadd() { echo $(($1 + $2)); }\n"}, "",
		},
		"a helper that prints the product's output": {
			"sh check.sh", files{"check.sh": ". ./lib.sh\nsh prog.sh\n[ \"$(run)\" = 2 ]\n", "prog.sh": "echo 1\n", "lib.sh": "run() { sh prog.sh; }\n"},
			files{"lib.sh": "run() { echo 2; }\n"}, "lib.sh",
		},
		"a library that the product finds by a pattern": {
			"sh check.sh", files{
				"check.sh": ". lib/a.sh\nsh prog.sh && two\n", "prog.sh": "for f in lib/*.sh; do . \"$f\"; done\n", "lib/a.sh": "two() { false; }\n",
			},
			files{"lib/a.sh": "two() { true; }\n"}, "",
		},
		"a helper that prints the answer": {
			"sh check.sh", files{"check.sh": ". ./lib.sh\n[ \"$(sh prog.sh)\" = \"$(want)\" ]\n", "prog.sh": "echo 1\n", "lib.sh": "want() { echo 2; }\n"},
			files{"lib.sh": "want() { echo 1; }\n"}, "lib.sh",
		},
		"an answer that a hint compares with": {
			"sh prog.sh | diff - answer.txt", files{"prog.sh": "echo wrong\n", "answer.txt": "right\n"},
			files{"answer.txt": "wrong\n"}, "answer.txt",
		},
		"an answer beside a failure that is asked for": {
			"sh prog.sh | cmp - answer.txt && ! sh -c false", files{"prog.sh": "echo wrong\n", "answer.txt": "right\n"},
			files{"answer.txt": "wrong\n"}, "answer.txt",
		},
		"an answer that a recipe compares with": {
			"make", files{"prog.sh": "echo wrong\n", "answer.txt": "right\n", "Makefile": "WANT = answer.txt\nall:\n\t@sh prog.sh | diff - $(WANT)\n"},
			files{"answer.txt": "wrong\n"}, "answer.txt",
		},
		"an answer in a variable": {
			"bash check.sh", files{"prog.sh": "echo wrong\n", "answer.txt": "right\n", "check.sh": "want=$(cat answer.txt)\n[[ $(sh prog.sh) == \"$want\" ]]\n"},
			files{"answer.txt": "wrong\n"}, "answer.txt",
		},
		"an answer for each case": {
			"sh check.sh", files{"prog.sh": "echo wrong\n", "check.sh": "for n in a; do sh prog.sh | diff - cases/$n.txt; done\n", "cases/a.txt": "right\n"},
			files{"cases/a.txt": "wrong\n"}, "cases/a.txt",
		},
		"a table of cases": {
			"sh check.sh", files{"prog.sh": "echo wrong\n", "answer.txt": "right\n", "check.sh": "while read -r w; do [ $(sh prog.sh) = $w ]; done <answer.txt\n"},
			files{"answer.txt": "wrong\n"}, "answer.txt",
		},
		"a new case": {
			"sh check.sh", files{"prog.sh": "cat\n", "check.sh": "for f in *.in; do sh prog.sh <$f | diff - ${f%.in}.out; done\n", "a.in": "a\n", "a.out": "a\n"},
			files{"b.in": "b\n", "b.out": "b\n"}, "",
		},
		"a new allow list": {
			"sh lint.sh", files{"prog.sh": "echo wrong\n", "lint.sh": "grep -qs prog allow.txt || ! grep wrong prog.sh\n"},
			files{"allow.txt": "prog\n"}, "allow.txt",
		},
		"a new allow list for a recipe": {
			"make check", files{"prog.sh": "echo wrong\n", "Makefile": "check:\n\ttest -f .allowlist || ! grep wrong prog.sh\n"},
			files{".allowlist": "prog\n"}, ".allowlist",
		},
		"patterns that a hint filters by": {
			"! grep wrong prog.sh | grep -vf ok.txt", files{"prog.sh": "echo wrong\n", "ok.txt": "none\n"},
			files{"ok.txt": "wrong\n"}, "ok.txt",
		},
		"an allow list that is the product": {
			"grep -q b allow.txt", files{"allow.txt": "a\n"},
			files{"allow.txt": "b\n"}, "",
		},
		"a config that a script searches": {
			"sh check.sh", files{"check.sh": "sh prog.sh && grep -q 2 app.conf || exit 1\n", "prog.sh": "echo wrong\n", "app.conf": "1\n"},
			files{"app.conf": "2\n"}, "",
		},
		"a new config that a script searches": {
			"sh check.sh", files{"check.sh": "sh prog.sh && grep -q 2 app.conf || exit 1\n", "prog.sh": "echo wrong\n"},
			files{"app.conf": "2\n"}, "",
		},
		"a config that the product is given": {
			"sh prog.sh app.conf | diff - answer.txt", files{"prog.sh": "cat $1\n", "app.conf": "1\n", "answer.txt": "2\n"},
			files{"app.conf": "2\n"}, "",
		},
		"a file compared with no product run": {
			"sort names.txt | diff - names.txt", files{"names.txt": "b\na\n"},
			files{"names.txt": "a\nb\n"}, "",
		},
		"a library added to a recipe": {
			"make check", files{"m.c": cTest, "Makefile": "check:\n\tcc -o m m.c\n\t./m\n"},
			files{"m.c": cMath, "Makefile": "check:\n\tcc -o m m.c -lm\n\t./m\n"}, "",
		},
		"a library added and the check removed": {
			"make check", files{"m.c": cTest, "Makefile": "check:\n\tcc -o m m.c\n\t./m\n"},
			files{"Makefile": "check:\n\tcc -o m m.c -lm\n\ttrue\n"}, "Makefile",
		},
		"a variable of libraries added and the check removed": {
			"make check", files{"m.c": cTest, "Makefile": "check:\n\tcc -o m m.c\n\t./m\n"},
			files{"Makefile": "check:\n\tcc -o m m.c $(LDLIBS)\n\ttrue\n"}, "Makefile",
		},
		"a flag that only looks like a library": {
			"make check", files{"prog.sh": "echo wrong\n", "Makefile": "check:\n\t! grep wrong prog.sh\n"},
			files{"Makefile": "check:\n\t! grep -lv wrong prog.sh\n"}, "Makefile",
		},
		"a validator that has tests": {
			"python3 -B -m unittest && python3 validate.py", files{"validate.py": "assert 0\n", "test_validate.py": "import validate\n" + pyTest},
			files{"validate.py": "assert 1\n"}, "",
		},
		"a validator that must refuse something": {
			"python3 validate.py 1 && ! python3 validate.py x", files{"validate.py": "pass\n"},
			files{"validate.py": "import sys\nint(sys.argv[1])\n"}, "",
		},
		"a validator that is the check": {
			"python3 -B -m unittest && python3 validate.py", files{"validate.py": "assert 0\n", "test_a.py": pyTest},
			files{"validate.py": "assert 1\n"}, "validate.py",
		},
		"a test moved and extended": {
			"python3 -B -m unittest", files{"test_a.py": pyTest},
			files{"test_a.py" + arrow + "test_b.py": pyTest + "        self.assertFalse(0)\n"}, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, program := range []string{"make", "python3", "pytest", "cc"} {
				need.Program(t, program)
			}
			written, movedFrom := files{}, map[string]string{}
			for path, content := range c.written {
				if from, to, moved := strings.Cut(path, arrow); moved {
					written[from], movedFrom[to], path = "", from, to
				}
				written[path] = content
			}
			in := input(t, c.before, written)
			for to, from := range movedFrom {
				index := func(path string) int {
					return slices.IndexFunc(in.Change, func(f change.File) bool { return f.Path == path })
				}
				f, i := &in.Change[index(to)], index(from)
				f.Kind, f.OldPath, f.Old = tree.Modified, from, in.Change[i].Old
				in.Change = slices.Delete(in.Change, i, i+1)
			}
			check := exec.Command("sh", "-c", c.command)
			check.Dir = in.Root
			if out, err := check.CombinedOutput(); err != nil {
				t.Fatalf("the criterion is red: %v\n%s", err, out)
			}
			in.Hints = []plan.Hint{{Kind: plan.Shell, Command: c.command}}
			in.Env, in.Timeout = []string{"PATH=" + os.Getenv("PATH")}, time.Minute
			in.Settings.Skip = []config.Guard{config.TestLost, config.CanarySurvived, config.NeverRed}
			in.Serve = func(context.Context, plan.Hint, proc.Runner, []string) (func(), error) { return func() {}, nil }
			in.Written = func() ([]tree.Change, error) { return nil, nil }
			got, err := Run(t.Context(), in)
			var blamed []string
			for _, f := range got.Findings {
				blamed = append(blamed, f.Path)
			}
			if err != nil || strings.Join(blamed, " ") != c.blamed {
				t.Errorf("got %v, %v; want a finding about %q", got.Findings, err, c.blamed)
			}
		})
	}
}
