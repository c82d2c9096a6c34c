package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/tenaz/tenaz/activities/testdata/need"
)

func TestMain(m *testing.M) {
	if script := os.Getenv(standInScript); script != "" {
		standIn(script)
	}
	goleak.VerifyTestMain(m)
}

func shell(tb testing.TB, script string) Spec {
	return Spec{Argv: []string{"sh", "-c", script}, Dir: tb.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH")}}
}

func run(t *testing.T, s Spec) (Exit, string) {
	t.Helper()
	var out bytes.Buffer
	s.Stdout = &out
	exit, err := Runner{}.Run(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return exit, out.String()
}

func write(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), mode)); err != nil {
		t.Fatal(err)
	}
}

func TestStreamsAndExitCode(t *testing.T) {
	var stderr bytes.Buffer
	s := shell(t, "echo out; echo error >&2; exit 3")
	s.Stderr = &stderr
	exit, out := run(t, s)
	if out != "out\n" || stderr.String() != "error\n" {
		t.Errorf("streams: %q, %q", out, &stderr)
	}
	want := Exit{Code: 3, StdoutBytes: 4, StderrBytes: 6, Started: exit.Started, Ended: exit.Ended}
	if exit != want || exit.Started.IsZero() || !exit.Ended.After(exit.Started) {
		t.Errorf("exit: %+v", exit)
	}
}

func TestSignalGives128PlusItsNumber(t *testing.T) {
	if exit, _ := run(t, shell(t, "kill -9 $$")); exit.Code != 137 || exit.Cut {
		t.Errorf("exit: %+v", exit)
	}
}

func TestEnvironmentIsExactlyTheOneGiven(t *testing.T) {
	env := []string{need.Program(t, "env")}
	if _, out := run(t, Spec{Argv: env, Env: []string{"A=old", "B=\xff", "A=new"}}); out != "B=\xff\nA=new\n" {
		t.Errorf("got %q", out)
	}
	if _, out := run(t, Spec{Argv: env}); out != "" {
		t.Errorf("nil gave %q", out)
	}
}

func TestChildInheritsOnlyItsStreams(t *testing.T) {
	var out bytes.Buffer
	s := shell(t, "for n in 3 4 5 6 7 8 9; do (: >&$n) 2>/dev/null && echo $n; done")
	s.Stdout = &out
	if _, err := (Runner{Lock: filepath.Join(s.Dir, "lock")}).Run(t.Context(), s); err != nil || out.Len() > 0 {
		t.Errorf("open files %q, error %v", &out, err)
	}
}

func TestChildLeadsItsOwnGroup(t *testing.T) {
	if _, out := run(t, shell(t, "kill -s 0 -- -$$ && echo leader")); out != "leader\n" {
		t.Errorf("got %q", out)
	}
}

func TestFindsTheProgram(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "bin/tool"), "#!/bin/sh\necho found", 0o700)
	write(t, filepath.Join(dir, "data/tool"), "not a program", 0o600)
	for _, s := range []Spec{
		{Argv: []string{"tool"}, Env: []string{"PATH=" + dir + "/data:" + dir + "/bin"}},
		{Argv: []string{"tool"}, Env: []string{"PATH=bin"}, Dir: dir},
		{Argv: []string{"bin/tool"}, Dir: dir},
	} {
		if _, out := run(t, s); out != "found\n" {
			t.Errorf("%+v gave %q", s, out)
		}
	}
}

func TestCannotStart(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "plain"), "text", 0o600)
	for cause, s := range map[string]Spec{
		"empty":             {},
		"not on PATH":       {Argv: []string{"sh"}, Env: []string{"PATH=" + dir}},
		"permission denied": {Argv: []string{"./plain"}, Dir: dir},
		"its folder":        {Argv: []string{"/bin/sh"}, Dir: dir + "/gone"},
		"its input":         {Argv: []string{"/bin/sh"}, Stdin: dir + "/gone"},
	} {
		s.Spool = t.TempDir()
		if _, err := (Runner{}).Run(t.Context(), s); !errors.Is(err, ErrSpawn) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", cause, err)
		}
		if _, err := Receipt(s.Spool); !errors.Is(err, ErrNeverStarted) {
			t.Errorf("%s: receipt: %v", cause, err)
		}
	}
}

func TestStdin(t *testing.T) {
	input := filepath.Join(t.TempDir(), "input")
	write(t, input, strings.Repeat("x", 1<<20), 0o600)
	for _, c := range []struct {
		script, stdin string
		want          int
	}{{"cat", input, 1 << 20}, {"cat", "", 0}, {"echo unread", input, 7}} {
		s := shell(t, c.script)
		s.Stdin = c.stdin
		if _, out := run(t, s); len(out) != c.want {
			t.Errorf("%+v: %d bytes", c, len(out))
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestFailingWriterDoesNotStallTheCommand(t *testing.T) {
	s := shell(t, "head -c 3000000 /dev/zero")
	s.Stdout = writerFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe })
	if exit, err := (Runner{}).Run(t.Context(), s); err != nil || exit.Code != 0 || exit.StdoutBytes != 3000000 {
		t.Errorf("exit %+v, error %v", exit, err)
	}
}

func TestPipeHeldByAStrangerDoesNotHangTheCall(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("opens the pipe through /proc")
	}
	s := shell(t, "echo $$; until [ -e held ]; do sleep 0.01; done; head -c 200000 /dev/zero")
	var held *os.File
	s.Stdout = writerFunc(func(p []byte) (n int, err error) {
		if held == nil {
			held, err = os.OpenFile(fmt.Sprintf("/proc/%s/fd/1", bytes.TrimSpace(p)), os.O_WRONLY, 0)
			err = errors.Join(err, os.WriteFile(filepath.Join(s.Dir, "held"), nil, 0o600))
		}
		return len(p), err
	})
	exit, err := Runner{}.Run(t.Context(), s)
	if err = errors.Join(err, held.Close()); err != nil || exit.StdoutBytes <= 200000 {
		t.Errorf("exit %+v, error %v", exit, err)
	}
}

func TestCancelledBeforeTheStartRunsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := shell(t, "true")
	s.Spool = t.TempDir()
	if exit, err := (Runner{}).Run(ctx, s); err != nil || !exit.Cut {
		t.Errorf("exit %+v, error %v", exit, err)
	}
	if _, err := Receipt(s.Spool); !errors.Is(err, ErrNeverStarted) {
		t.Errorf("receipt: %v", err)
	}
}

func TestAGigabyteOfOutput(t *testing.T) {
	if testing.Short() {
		t.Skip("copies a gigabyte")
	}
	const size = 1 << 30
	var out Excerpt
	s := shell(t, "echo first; dd if=/dev/zero bs=1048576 count=1024 2>/dev/null; echo last")
	s.Stdout, s.Spool = &out, t.TempDir()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	exit, err := Runner{}.Run(t.Context(), s)
	runtime.ReadMemStats(&after)
	if err != nil || exit.StdoutBytes != size+11 || out.Output().Bytes != size+11 {
		t.Fatalf("exit %+v, error %v", exit, err)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > 16<<20 {
		t.Errorf("allocated %d bytes", used)
	}
	var children syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_CHILDREN, &children); err != nil {
		t.Fatal(err)
	}
	if runtime.GOOS == "linux" && children.Maxrss > 200<<10 {
		t.Errorf("the supervisor grew to %d KiB", children.Maxrss)
	}

	kept, err := os.Open(filepath.Join(s.Spool, StdoutFile))
	if err != nil {
		t.Fatal(err)
	}
	defer kept.Close()
	var ends Excerpt
	n, err := io.Copy(&ends, kept)
	text := ends.Output().Text
	if err != nil || n > spoolLimit || n < spoolLimit-64 || !strings.HasPrefix(text, "first\n") || !strings.HasSuffix(text, "last\n") {
		t.Errorf("kept %d bytes, error %v", n, err)
	}
}

func TestTimeoutDoesNotCountTheGrace(t *testing.T) {
	if testing.Short() {
		t.Skip("waits out the grace period")
	}
	t.Parallel()
	s := shell(t, "trap '' TERM; sleep 600 &")
	s.Timeout = 900 * time.Millisecond
	if exit, _ := run(t, s); exit.TimedOut || exit.Code != 0 {
		t.Errorf("exit: %+v", exit)
	}
}

func BenchmarkRun(b *testing.B) {
	s := shell(b, "true")
	for b.Loop() {
		if _, err := (Runner{}).Run(b.Context(), s); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAnExcerptsCutsShowNoPartOfASecret(t *testing.T) {
	t.Parallel()
	token := "ghp_" + strings.Repeat("Z", 36)
	for _, middle := range []int{1, 100 << 10} {
		var e Excerpt
		text := strings.Repeat(" ", excerptHead-10) + token + strings.Repeat(" ", middle) + token + strings.Repeat(" ", excerptTail-10)
		_, _ = e.Write([]byte(text))
		if out := e.Output(); strings.Contains(out.Text, "Z") || strings.Count(out.Text, "[masked]") != 2 || out.Bytes != int64(len(text)) {
			t.Errorf("%d bytes: %q", out.Bytes, strings.Fields(out.Text))
		}
	}
}
