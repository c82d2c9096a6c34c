package check

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/plan"
)

func TestShell(t *testing.T) {
	c := newChecker(t, files{"at-root": ""})
	if got := expect(t, c, `shell: test -f at-root && test -z "$(cat)"`, passes); *got.ExitCode != 0 {
		t.Errorf("got %+v", got)
	}
	got := expect(t, c, "shell: echo out; echo error >&2; exit 3", plan.NonZeroExit, "code 3")
	if *got.ExitCode != 3 || got.Stdout.Text != "out\n" || got.Stderr.Text != "error\n" || got.Stderr.Bytes != 6 {
		t.Errorf("got %+v", got)
	}
	expect(t, c, "shell: no-such-program", plan.NonZeroExit, "127")
	expect(t, c, "shell: echo 'running 0 tests'", passes)

	got = expect(t, c, "shell: echo first; head -c 5000000 /dev/zero; echo last", passes)
	if text := got.Stdout.Text; got.Stdout.Bytes != 5000011 || len(text) > 4200 || !strings.HasPrefix(text, "first") || !strings.HasSuffix(text, "last\n") {
		t.Errorf("kept %d of %d bytes", len(text), got.Stdout.Bytes)
	}
}

func TestThousandsOfFailuresMakeASmallResult(t *testing.T) {
	c := newChecker(t, files{"suite": `awk 'BEGIN { for (i = 10000; i < 30000; i++) print "--- FAIL: Test" i " (0.00s)"; print "FAIL\ttoy\t0.1s" }'`})
	names := expect(t, c, "shell: sh suite", plan.FailureReported, "Test10000", "19995 more").FailingTests
	if len(names) != 3641 || names[0] != "Test10000" || names[3640] != "(16360 more)" {
		t.Errorf("%d names", len(names))
	}
}

func TestShellThatCannotStart(t *testing.T) {
	got := checkAll(t, newChecker(t, nil), []plan.Criterion{{Hints: []plan.Hint{{Kind: plan.Shell, Command: "echo \x00"}}}})[0]
	if got.Passed || got.Reason != plan.SpawnFailed || got.ExitCode != nil || got.Message == "" {
		t.Errorf("got %+v", got)
	}
}

func TestShellTimeouts(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	c := newChecker(t, nil)
	c.Settings.Timeouts.CriterionSeconds = 1
	got := expect(t, c, "shell: trap 'exit 0' TERM; echo began; sleep 600", plan.TimedOut, "1s", "criterion_seconds")
	if got.ExitCode != nil || got.Stdout.Text != "began\n" {
		t.Errorf("got %+v", got)
	}
	expect(t, c, "shell: sleep 1.2 timeout:1m", passes)
	c.Settings.Timeouts.CriterionSeconds = 600
	expect(t, c, "shell: sleep 300 timeout:1s", plan.TimedOut, "1s")
}

func TestCleanEnvironment(t *testing.T) {
	c := newChecker(t, nil)
	if c.Environ = nil; c.Env() == nil {
		t.Error("a nil environment would inherit everything")
	}
	want := []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "LC_PAPER=C", "WANTED=a=b"}
	for name := range strings.FieldsSeq("HOME USER SHELL TERM LANG TMPDIR CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN GOPATH GOMODCACHE GOCACHE") {
		want = append(want, name+"=x")
	}
	c.Environ = append([]string{"CARGO_TARGET_DIR=x", "RUSTFLAGS=x", "NODE_OPTIONS=x", "PATHS=x", "GOFLAGS=now"}, want...)
	c.Settings.Verification.EnvPassthrough = []string{"WANTED", "UNSET"}
	if !slices.Contains(c.Env(), "GOFLAGS=now") {
		t.Error("GOFLAGS is allowed")
	}
	c.ExtraEnv = []string{"GOFLAGS=then", "GOENV=off"}
	want = append(want, c.ExtraEnv...)
	if slices.Sort(want); !slices.Equal(c.Env(), want) {
		t.Errorf("got %q", c.Env())
	}

	t.Setenv("NODE_OPTIONS", "leak")
	if got := expect(t, c, `shell: echo "$WANTED $GOFLAGS ${NODE_OPTIONS-unset}"`, passes); got.Stdout.Text != "a=b then unset\n" {
		t.Errorf("the command saw %q", got.Stdout.Text)
	}
}

func TestACommandIsRedWhileItCannotBeTrusted(t *testing.T) {
	c := Checker{Dir: t.TempDir(), Environ: os.Environ()}
	c.Trusted = func() error {
		if _, err := os.Stat(filepath.Join(c.Dir, "changed")); err == nil {
			return errors.New("GOFLAGS changed")
		}
		return nil
	}
	expect(t, c, "shell: true", passes)
	expect(t, c, "shell: touch changed", plan.NotRun)
	if got := expect(t, c, "shell: touch ran", plan.NotRun); got.Message != "GOFLAGS changed" {
		t.Errorf("the message is %q", got.Message)
	}
	expect(t, c, "file-absent: ran", passes)
}
