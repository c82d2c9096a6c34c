package check

import (
	"slices"
	"testing"

	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// These run the real runners. The many shapes of their output are tested from
// recordings, in package runner.

func wantFailing(t *testing.T, got step.Check, names ...string) {
	t.Helper()
	if !slices.Equal(got.FailingTests, names) {
		t.Errorf("[%s]: failing tests are %q", got.Hint, got.FailingTests)
	}
}

func TestGoTest(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	need.Program(t, "go")
	c := newChecker(t, files{
		"go.mod":       "module toy\n",
		"bare/bare.go": "package bare\n",
		"toy_test.go": `package toy
import ("fmt"; "os"; "testing")
func TestMain(m *testing.M) {
	if code := m.Run(); os.Getenv("HIDE") == "" { os.Exit(code) }
	os.Exit(0)
}
func TestGood(t *testing.T) { t.Run("sub", func(*testing.T) {}) }
func TestGoodQuote(t *testing.T) { fmt.Println("--- FAIL: TestGhost (0.00s)\nFAIL\nFAIL\tghost\t0.01s") }
func TestBad(t *testing.T) { t.Fail() }
func TestLater(t *testing.T) { t.Skip() }
`,
	})
	expect(t, c, "shell: go test -v -run Good ./... min-tests:2", passes)
	expect(t, c, "shell: go test -v -run Good ./... min-tests:3 timeout:5m", plan.TooFewTests, "ran 2, min 3")
	expect(t, c, "shell: go test -run Good ./... min-tests:1", plan.TooFewTests, "-v")
	expect(t, c, "shell: go test -run Nothing ./...", plan.EmptyTestRun)
	expect(t, c, "shell: go test -json -run Later .", plan.EmptyTestRun)
	expect(t, c, "shell: go test ./bare", passes)
	wantFailing(t, expect(t, c, "shell: HIDE=1 go test -v ./...", plan.FailureReported), "TestBad")
	wantFailing(t, expect(t, c, "shell: ! go test -run Bad", passes))
}

func TestCargoTest(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	need.Program(t, "cargo")
	c := newChecker(t, files{
		"Cargo.toml": "[package]\nname = \"toy\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/lib.rs": `#[test] fn good() { println!("\nrunning 1 test\ntest result: FAILED. 0 passed; 1 failed; 0 ignored"); }
#[test] fn bad() { panic!() }
`,
	})
	expect(t, c, "shell: cargo test good -- --nocapture min-tests:1", passes)
	expect(t, c, "shell: cargo test --lib nothing", plan.EmptyTestRun)
	wantFailing(t, expect(t, c, "shell: cargo test || true", plan.FailureReported), "bad")
	lay(t, c.Dir, files{".cargo/config.toml": "[target.'cfg(all())']\nrunner = \"true\"\n"})
	expect(t, c, "shell: cargo test --lib", plan.RunnerSilent, "cargo test")
	expect(t, c, "shell: cargo test --no-run", passes)
}

func TestPytest(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	need.Program(t, "pytest")
	c := newChecker(t, files{"test_toy.py": `import pytest
def test_good(): print("\n=== 1 failed in 0.01s ===")
def test_bad(): assert False
def test_later(): pytest.skip()
`})
	expect(t, c, "shell: pytest -s -k good min-tests:1", passes)
	expect(t, c, "shell: pytest -qq -k good", plan.RunnerSilent, "pytest")
	expect(t, c, "shell: pytest -k later", plan.EmptyTestRun)
	expect(t, c, "shell: pytest -k nothing", plan.EmptyTestRun)
	wantFailing(t, expect(t, c, "shell: pytest --color=yes", plan.NonZeroExit), "test_toy.py::test_bad")
	lay(t, c.Dir, files{"pytest.ini": "[pytest]\naddopts = --collect-only\n"})
	expect(t, c, "shell: pytest", plan.EmptyTestRun)
	lay(t, c.Dir, files{"pytest.ini": "[pytest]\naddopts = -p no:terminal\n"})
	expect(t, c, "shell: pytest -k good", plan.RunnerSilent)
}

func TestUnittestBehindMake(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	need.Program(t, "python3")
	need.Program(t, "make")
	c := newChecker(t, files{"Makefile": "test:\n\tpython3 -m unittest\n", "test_toy.py": `import atexit, os, unittest
atexit.register(os._exit, 0)
class Toy(unittest.TestCase):
    def test_good(self): pass
    def test_bad(self): self.fail()
`})
	expect(t, c, "shell: python3 -m unittest -k good min-tests:1", passes)
	expect(t, c, "shell: python3 -m unittest -k nothing", plan.EmptyTestRun)
	wantFailing(t, expect(t, c, "shell: make test", plan.FailureReported), "test_toy.Toy.test_bad")
}

func TestJavaScriptBehindNpm(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	const tests = "test('good', () => {}); test('bad', () => { throw new Error('no') });\n"
	for program, toy := range map[string]struct{ script, filter, head, failing string }{
		"node":   {"node --test", "--test-name-pattern=good", "const test = require('node:test');", "bad"},
		"jest":   {"jest", "-t good", "", "bad"},
		"vitest": {"vitest run --globals", "-t good", "", "toy.test.js > bad"},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			need.Program(t, "npm")
			need.Program(t, program)
			c := newChecker(t, files{
				"package.json": `{"scripts": {"test": "` + toy.script + ` || true", "good": "` + toy.script + " " + toy.filter + `"}}`,
				".npmrc":       "update-notifier=false\nlogs-max=0\n",
				"toy.test.js":  toy.head + tests,
			})
			expect(t, c, "shell: npm run good min-tests:1", passes)
			wantFailing(t, expect(t, c, "shell: npm test", plan.FailureReported), toy.failing)
		})
	}
}
