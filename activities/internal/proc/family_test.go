package proc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenaz/tenaz/activities/testdata/need"
)

const (
	standInScript = "PROC_TEST_SCRIPT"
	someCommit    = "0123456789abcdef0123456789abcdef01234567"
)

// standIn plays a Tenaz for a test to kill. It works in its current folder.
func standIn(script string) {
	_ = os.Unsetenv(standInScript)
	exit, err := Runner{Lock: "lock"}.Run(context.Background(), Spec{
		Argv: []string{"sh", "-c", script}, Env: os.Environ(), Stdout: os.Stdout,
		Spool: "spool", GitDir: ".",
	})
	if err != nil {
		os.Exit(99)
	}
	os.Exit(exit.Code)
}

// startStandIn returns once the script has printed a line of process ids.
func startStandIn(t *testing.T, script string) (tenaz *exec.Cmd, pids []int) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	tenaz = exec.Command(self)
	tenaz.Dir, tenaz.Env = t.TempDir(), append(os.Environ(), standInScript+"="+script)
	tenaz.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := tenaz.StdoutPipe()
	if err = errors.Join(err, tenaz.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = tenaz.Process.Kill()
		_ = tenaz.Wait()
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return tenaz, parsePids(t, line)
}

func awaitReceipt(t *testing.T, dir string) (Exit, error) {
	t.Helper()
	if err := (Runner{Lock: filepath.Join(dir, "lock")}).Await(t.Context()); err != nil {
		t.Fatal(err)
	}
	return Receipt(filepath.Join(dir, "spool"))
}

func parsePids(t *testing.T, line string) []int {
	t.Helper()
	var pids []int
	for word := range strings.FieldsSeq(line) {
		pid, err := strconv.Atoi(word)
		if err != nil {
			t.Fatal(err)
		}
		pids = append(pids, pid)
	}
	if len(pids) == 0 {
		t.Fatal("no process ids were printed")
	}
	return pids
}

func living(pids []int) []int {
	var alive []int
	for _, p := range processes() {
		if !p.dead && slices.Contains(pids, p.pid) {
			alive = append(alive, p.pid)
		}
	}
	return alive
}

func wantDead(t *testing.T, pids []int) {
	t.Helper()
	if alive := living(pids); len(alive) > 0 {
		t.Errorf("%v of %v still run", alive, pids)
	}
}

// eventually waits for a change in processes that are not this one's children.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(pollInterval) {
		if time.Since(began) > 20*time.Second {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func kill(t *testing.T, pid int, sig syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(pid, sig); err != nil {
		t.Fatal(err)
	}
}

// brood starts a child, a grandchild that ignores SIGTERM and, on Linux, a
// daemon that does too. It prints their ids after the shell's.
func brood(t *testing.T) string {
	const stubborn = `sh -c 'trap "" TERM; echo $$; exec sleep 600 >&2'`
	script := "sleep 600 & a=$!; b=$(" + stubborn + " &); "
	if runtime.GOOS == "linux" {
		script += "c=$(" + need.Program(t, "setsid") + " " + stubborn + " &); "
	}
	return script + "echo $$ $a $b $c; "
}

func TestExitEndsTheFamily(t *testing.T) {
	if testing.Short() {
		t.Skip("waits out the grace period")
	}
	t.Parallel()
	exit, out := run(t, shell(t, brood(t)+"exit 4"))
	wantDead(t, parsePids(t, out))
	if exit.Code != 4 || exit.Cut || exit.TimedOut {
		t.Errorf("exit: %+v", exit)
	}
}

func TestTimeoutEndsTheFamily(t *testing.T) {
	if testing.Short() {
		t.Skip("waits out the grace period")
	}
	t.Parallel()
	s := shell(t, brood(t)+"kill -s STOP $$")
	s.Timeout = time.Second
	exit, out := run(t, s)
	wantDead(t, parsePids(t, out))
	if !exit.TimedOut || exit.Cut || exit.Code != 143 {
		t.Errorf("exit: %+v", exit)
	}
}

func TestCancellingEndsTheFamilyAfterAWarning(t *testing.T) {
	if testing.Short() {
		t.Skip("waits out the grace period")
	}
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var out strings.Builder
	s := shell(t, "trap 'echo warned; exit 0' TERM; "+brood(t)+"wait")
	s.Stdout = writerFunc(func(p []byte) (int, error) {
		cancel()
		return out.Write(p)
	})
	exit, err := Runner{}.Run(ctx, s)
	pids, rest, _ := strings.Cut(out.String(), "\n")
	wantDead(t, parsePids(t, pids))
	if err != nil || !exit.Cut || rest != "warned\n" {
		t.Errorf("exit %+v, output %q, error %v", exit, rest, err)
	}
}

func TestDeathOfTenazEndsTheFamily(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			tenaz, pids := startStandIn(t, "mkdir objects refs; echo "+someCommit+" >HEAD; "+brood(t)+"wait")
			kill(t, -tenaz.Process.Pid, sig)
			exit, err := awaitReceipt(t, tenaz.Dir)
			wantDead(t, pids)
			if err != nil || !exit.Cut || exit.Witness != someCommit {
				t.Errorf("receipt %+v, error %v", exit, err)
			}
		})
	}
}

func TestFinishedJustBeforeTenazDiedIsNotCut(t *testing.T) {
	t.Parallel()
	tenaz, pids := startStandIn(t, "echo $$ $PPID; until [ -e go ]; do sleep 0.01; done; echo result; exit 7")
	// The supervisor wakes to both deaths at once.
	kill(t, pids[1], syscall.SIGSTOP)
	write(t, filepath.Join(tenaz.Dir, "go"), "", 0o600)
	eventually(t, "the command exits", func() bool { return len(living(pids[:1])) == 0 })
	kill(t, tenaz.Process.Pid, syscall.SIGKILL)
	_ = tenaz.Wait()
	kill(t, pids[1], syscall.SIGCONT)

	exit, err := awaitReceipt(t, tenaz.Dir)
	kept, _ := os.ReadFile(filepath.Join(tenaz.Dir, "spool", StdoutFile))
	if err != nil || exit.Cut || exit.Code != 7 || !strings.HasSuffix(string(kept), "result\n") {
		t.Errorf("receipt %+v, output %q, error %v", exit, kept, err)
	}
}

func TestDeathOfTheSupervisorEndsTheGroup(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	s := shell(t, "trap '' TERM; sleep 600 & echo $$ $!; until [ -e go ]; do sleep 0.01; done; kill -9 $PPID; wait")
	s.Stdout = writerFunc(func(p []byte) (int, error) {
		out.Write(p)
		return len(p), os.WriteFile(filepath.Join(s.Dir, "go"), nil, 0o600)
	})
	exit, err := Runner{}.Run(t.Context(), s)
	wantDead(t, parsePids(t, out.String()))
	if err == nil || errors.Is(err, ErrSpawn) || !exit.Cut {
		t.Errorf("exit %+v, error %v", exit, err)
	}
}

func TestDeathOfBothEndsTheGroup(t *testing.T) {
	if testing.Short() {
		t.Skip("waits out the grace period")
	}
	t.Parallel()
	tenaz, pids := startStandIn(t, "trap '' TERM; sleep 600 & echo $PPID $$ $!; wait")
	spool := filepath.Join(tenaz.Dir, "spool")
	eventually(t, "a sign of life is given", func() bool {
		exit, _ := Receipt(spool)
		return exit.Ended.Sub(exit.Started) >= time.Second
	})
	kill(t, tenaz.Process.Pid, syscall.SIGKILL)
	kill(t, pids[0], syscall.SIGKILL)

	exit, err := awaitReceipt(t, tenaz.Dir)
	if !errors.Is(err, ErrNoReceipt) || !exit.Cut || exit.StdoutBytes == 0 || exit.Started.IsZero() {
		t.Errorf("receipt %+v, error %v", exit, err)
	}
	eventually(t, "the group is dead", func() bool { return len(living(pids)) == 0 })
}

func TestAwaitWaitsWhileACommandRuns(t *testing.T) {
	t.Parallel()
	tenaz, _ := startStandIn(t, "echo $$; exec sleep 600")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := (Runner{Lock: filepath.Join(tenaz.Dir, "lock")}).Await(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	kill(t, tenaz.Process.Pid, syscall.SIGKILL)
	if _, err := awaitReceipt(t, tenaz.Dir); err != nil {
		t.Error(err)
	}
}

func TestAwaitWithNothingToWaitFor(t *testing.T) {
	for _, r := range []Runner{{}, {Lock: filepath.Join(t.TempDir(), "new", "lock")}} {
		if err := r.Await(t.Context()); err != nil {
			t.Errorf("%+v: %v", r, err)
		}
	}
}

func TestACommandMayItselfRunCommands(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	s := shell(t, "")
	s.Argv, s.Env, s.Stderr = []string{self}, append(s.Env, standInScript+"=echo inner; exit 5"), io.Discard
	if exit, out := run(t, s); exit.Code != 5 || out != "inner\n" {
		t.Errorf("exit %+v, output %q", exit, out)
	}
}
