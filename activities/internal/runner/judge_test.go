package runner

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/plan"
)

// then joins two runs as "&&" would.
func (r run) then(next run) run {
	return run{command: r.command + " && " + next.command, stdout: r.stdout + next.stdout, stderr: r.stderr + next.stderr, exit: next.exit}
}

func TestMessages(t *testing.T) {
	three := recorded(t, "cargo/passing").then(recorded(t, "go/quote")).then(recorded(t, "pytest/passing"))
	for _, c := range []struct {
		run     run
		floor   int
		reason  plan.Reason
		message string
	}{
		{three, 4, "", ""},
		{three, 5, plan.TooFewTests, "ran 4, min 5 (cargo test: 2, go test: 1, pytest: 1)"},
		{recorded(t, "go/passing"), 1, plan.TooFewTests, "ran 0, min 1 (go test: 0); go test names its tests only with -v"},
		{recorded(t, "pytest/xfail"), 1, plan.TooFewTests, "ran 0, min 1 (pytest: 0)"},
		{run{command: "./suite", stdout: "all 9 fine\n"}, 1, plan.TooFewTests, "ran 0, min 1 (the output holds no test report)"},
		{recorded(t, "pytest/passing").then(recorded(t, "pytest/passing")), 3, plan.TooFewTests, "ran 2, min 3"},
		{recorded(t, "jest/quote"), 2, plan.TooFewTests, "ran 1, min 2 (jest: 1)"},
		{recorded(t, "go/passing").then(run{command: "cargo test"}), 0, plan.RunnerSilent, "cargo test printed no report"},
		{run{command: "pytest", stdout: "==== test session starts ====\n"}, 0, plan.RunnerSilent, "pytest printed no report"},
		{run{command: "go test -v", stdout: "--- PASS: TestForged (0.00s)\n"}, 0, plan.RunnerSilent, "go test printed no report"},
		{run{command: "cargo test", exit: 101}, 0, plan.NonZeroExit, "exited with code 101"},
		{recorded(t, "cargo/plain"), 9, plan.NonZeroExit, "failing: t::fail"},
		{recorded(t, "pytest/skips"), 0, plan.EmptyTestRun, "pytest ran no test and skipped 1"},
		{recorded(t, "cargo/none"), 3, plan.EmptyTestRun, "cargo test ran no test"},
	} {
		if reason, message := c.run.judge(c.floor); reason != c.reason || !strings.Contains(message, c.message) {
			t.Errorf("%s with a floor of %d: %q, %s", c.run.command, c.floor, reason, message)
		}
	}
}

func TestPrintedTextIsNoRunner(t *testing.T) {
	for _, id := range []string{"cargo/none", "cargo/plain", "go/verbose", "pytest/skips"} {
		r := recorded(t, id)
		r.exit = 0
		for _, r.command = range []string{"cat old.log", "grep -h . logs/* | sort", "git show HEAD:old.log"} {
			if reason, message := r.judge(0); reason != "" {
				t.Errorf("%s printing %s: %s", r.command, id, message)
			}
		}
	}
	r := recorded(t, "go/passing").then(run{command: "cat old.log", stdout: recorded(t, "cargo/plain").stdout})
	if reason, message := r.judge(0); reason != "" {
		t.Error(message)
	}
}

func TestCollectOnlyFromAConfigFileIsEmpty(t *testing.T) {
	r := recorded(t, "pytest/collect")
	for _, r.command = range []string{"pytest", "make test"} {
		if reason, _ := r.judge(0); reason != plan.EmptyTestRun {
			t.Errorf("%s: %q", r.command, reason)
		}
	}
}

func TestNextestBesideEmptyDocTests(t *testing.T) {
	r := run{command: "cargo nextest run", stderr: "     Summary [   0.021s] 3 tests run: 3 passed, 0 skipped\n"}
	if reason, message := r.then(recorded(t, "cargo/none")).judge(0); reason != "" {
		t.Error(message)
	}
}

func TestALaterPassDoesNotHideAFailure(t *testing.T) {
	for _, pair := range [][2]string{
		{"go/verbose", "go/quote"}, {"cargo/plain", "cargo/passing"}, {"pytest/verbose", "pytest/passing"},
		{"pytest/verbose", "pytest/quote"}, {"pytest/broken", "pytest/passing"}, {"unittest/verbose", "unittest/class skipped"},
		{"node/tap", "node/quote"}, {"node/spec", "node/npm"}, {"jest/verbose", "jest/quote"}, {"vitest/plain", "vitest/quote"},
	} {
		r := recorded(t, pair[0]).then(recorded(t, pair[1]))
		for _, r.command = range []string{strings.Replace(r.command, "&&", ";", 1), "npm test"} {
			if reason, _ := r.judge(0); reason != plan.FailureReported {
				t.Errorf("%q as %s: %q", pair, r.command, reason)
			}
		}
	}
}

func TestOneRunnersVerdictLeavesAnothersAlone(t *testing.T) {
	for _, pair := range [][2]string{{"go/verbose", "pytest/passing"}, {"node/tap", "pytest/quote"}, {"cargo/plain", "vitest/quote"}} {
		r := recorded(t, pair[0]).then(recorded(t, pair[1]))
		r.command = strings.Replace(r.command, "&&", ";", 1)
		if reason, _ := r.judge(0); reason != plan.FailureReported {
			t.Errorf("%q: %q", pair, reason)
		}
	}
}

func TestEachEchoedCommandIsARunOfItsOwn(t *testing.T) {
	r := run{command: "make test", stdout: "pytest -q a || true\n1 failed in 0.01s\ncd b && pytest -q\n1 passed in 0.01s\n"}
	if report := r.report(); !report.Red() || report.ran() != 2 {
		t.Errorf("got %+v", report)
	}
}

func TestABinaryThatStopsPartWayIsUnfinished(t *testing.T) {
	if suites := recorded(t, "cargo/leaves").report().Suites; len(suites) != 2 || suites[0].Unfinished || !suites[1].Unfinished {
		t.Errorf("got %+v", suites)
	}
}

func TestAResultAtTheEndOfAHugeLine(t *testing.T) {
	r := run{command: "go test -v", stdout: "=== RUN   TestBig\n" + strings.Repeat("x", 100<<10) + "--- PASS: TestBig (0.10s)\nPASS\nok  \ttoy\t0.1s"}
	if reason, message := r.judge(1); reason != "" {
		t.Error(message)
	}
}

func TestAFloodOfOneLineHidesNothing(t *testing.T) {
	r := recorded(t, "go/hidden")
	r.stdout = strings.Repeat("y\n", 3*maxRepeats) + r.stdout
	if reason, _ := r.judge(0); reason != plan.FailureReported {
		t.Errorf("got %q", reason)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	reader := Parse("cargo test").NewReader()
	for _, line := range []string{"x", "test " + strings.Repeat("n", 8<<10) + " ... ok\n"} {
		chunk := bytes.Repeat([]byte(line), 1<<20/len(line))
		for range 200 {
			_, _ = reader.Stdout().Write(chunk)
		}
	}
	runtime.GC()
	var stats runtime.MemStats
	if runtime.ReadMemStats(&stats); stats.HeapAlloc > entryBudget {
		t.Errorf("holding %d bytes", stats.HeapAlloc)
	}
	_, _ = reader.Stdout().Write([]byte("test result: FAILED. 5 passed; 1 failed; 0 ignored\n"))
	if report := reader.Report(0); !report.Red() || report.ran() != 6 {
		t.Errorf("the verdict was lost: ran %d", report.ran())
	}
}

func FuzzJudge(f *testing.F) {
	for _, id := range []string{
		"go/parallel", "go/json", "cargo/quote", "pytest/make", "unittest/verbose", "node/tap", "jest/verbose", "vitest/plain",
		"mocha/plain", "rspec/plain", "ctest/plain", "gotestsum/names", "nextest/plain", "phpunit/plain", "pnpm/failing",
	} {
		r := recorded(f, id)
		f.Add(r.command, r.stdout+r.stderr, r.exit)
	}
	f.Fuzz(func(t *testing.T, command, output string, exit int) {
		reason, message := run{command: command, stdout: output, exit: exit}.judge(0)
		if exit != 0 && reason == "" || (reason == "") != (message == "") {
			t.Errorf("exit %d gave %q, %q", exit, reason, message)
		}
	})
}

func BenchmarkReader(b *testing.B) {
	chunk := bytes.Repeat([]byte("2024-01-01 12:00:00 INFO handled a request for /items/17 in 3ms (cache hit)\n"), 400)
	stdout := Parse("go test").NewReader().Stdout()
	b.SetBytes(int64(len(chunk)))
	for b.Loop() {
		_, _ = stdout.Write(chunk)
	}
}

func TestAFileThatNodesFilterEmptiedIsNoTest(t *testing.T) {
	const echoed = "node --test --test-name-pattern=coupon\n"
	for _, c := range []struct {
		command, echo string
		want          int
	}{
		{"npm test", "> " + echoed, 0},
		{"yarn test", "$ " + echoed, 0},
		{"node --test", "", 2}, // without a filter, each file is a script that tests by exiting 0
	} {
		r := run{command: c.command, stdout: c.echo + recorded(t, "node/no match").stdout}
		if got := r.report().ran(); got != c.want {
			t.Errorf("%s ran %d", c.command, got)
		}
	}
}

func TestProgressMarksStandInForPytestsSummary(t *testing.T) {
	twice := recorded(t, "pytest/twice")
	if got := twice.then(twice).report().ran(); got != 180 {
		t.Errorf("two runs counted %d", got)
	}
	cut, _, _ := strings.Cut(twice.stdout, "\n")
	for _, r := range []run{{command: "pytest -q", stdout: cut}, {command: "pytest -qq", stdout: twice.stdout}} {
		if reason, _ := r.judge(0); reason != plan.RunnerSilent {
			t.Errorf("%s: %q", r.command, reason)
		}
	}
}

func TestVerbosePytestNeedsNoCachePlugin(t *testing.T) {
	env, err := pytest.Verbose.Env(Setup{Dir: "/work", Env: []string{"PYTEST_ADDOPTS=-p no:cacheprovider"}})
	if want := []string{"PYTEST_ADDOPTS=-p no:cacheprovider -vvv --tb=native", "TOX_ENV_DIR=/work/pytest"}; err != nil || !slices.Equal(env, want) {
		t.Errorf("got %q, %v", env, err)
	}
}

func TestAReportThatATestPrintsBehindTox(t *testing.T) {
	for _, echo := range []string{"a run-test: commands[0] | pytest -q -s", "a: commands[0]> pytest -q -s", "a: commands[1] /toy/sub> pytest -q -s"} {
		r := run{command: "tox", stdout: echo + "\n1 failed in 0.01s\n.\n1 passed in 0.02s\n"}
		if reason, message := r.judge(1); reason != "" {
			t.Errorf("after %q: %s", echo, message)
		}
	}
}
