package proc

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenaz/tenaz/activities/internal/sandbox"
	"github.com/tenaz/tenaz/activities/testdata/need"
)

// withIdle returns a runner that has an idle supervisor, and that one's id.
func withIdle(t *testing.T) (Runner, int) {
	r := Runner{Lock: filepath.Join(t.TempDir(), "lock"), Pool: &Pool{}}
	if _, err := r.Run(t.Context(), shell(t, "sleep 600 & exit 3")); err != nil {
		t.Fatal(err)
	}
	return r, r.Pool.idle[0].cmd.Process.Pid
}

// locked looks once, without waiting.
func locked(t *testing.T, r Runner) bool {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return errors.Is(r.Await(ctx), context.Canceled)
}

// supervisorOf runs a command, sees that the lock is held meanwhile, and returns its parent.
func supervisorOf(t *testing.T, r Runner) int {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var out bytes.Buffer
	s := shell(t, "echo $PPID; exec sleep 600")
	s.Stdout = writerFunc(func(p []byte) (int, error) {
		defer cancel()
		if !locked(t, r) {
			t.Error("the lock is free while a command runs")
		}
		return out.Write(p)
	})
	_, runErr := r.Run(ctx, s)
	pid, err := strconv.Atoi(strings.TrimSpace(out.String()))
	if err := errors.Join(runErr, err); err != nil {
		t.Fatal(err)
	}
	return pid
}

func TestAnIdleSupervisorHoldsTheLockOnlyOnceItHasACommand(t *testing.T) {
	r, idle := withIdle(t)
	if locked(t, r) {
		t.Error("an idle supervisor holds the lock")
	}
	if got := supervisorOf(t, r); got != idle {
		t.Errorf("the command ran under %d, not the idle one, %d", got, idle)
	}
}

func TestAnIdleSupervisorThatCannotServeIsReplaced(t *testing.T) {
	for name, spoil := range map[string]func(*testing.T, Runner, int){
		"killed": func(t *testing.T, r Runner, idle int) {
			kill(t, idle, syscall.SIGKILL)
			eventually(t, "the idle one is dead", func() bool {
				_, err := r.Pool.idle[0].lifeline.Write([]byte{0})
				return err != nil
			})
		},
		"its lock removed": func(t *testing.T, r Runner, _ int) {
			if err := os.Remove(r.Lock); err != nil {
				t.Fatal(err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, idle := withIdle(t)
			spoil(t, r, idle)
			if supervisorOf(t, r) == idle {
				t.Error("the idle one was used")
			}
		})
	}
}

func TestAnIdleSupervisorThatIsNotNeededIsEndedAndReaped(t *testing.T) {
	r := Runner{Pool: &Pool{lifetime: time.Millisecond}}
	if _, err := r.Run(t.Context(), shell(t, "true")); err != nil {
		t.Fatal(err)
	}
	eventually(t, "this process has no child", func() bool {
		return !slices.ContainsFunc(processes(), func(p process) bool { return p.parent == os.Getpid() })
	})
	if r.Pool.take(func(*supervisor) bool { return true }) != nil {
		t.Error("it is still offered")
	}
}

func TestAReusedSupervisorGivesEachCommandItsOwnSandbox(t *testing.T) {
	if err := TrySandbox(); err != nil {
		need.Missing(t, "user namespaces: "+err.Error())
	}
	pool, dirs := &Pool{}, []string{t.TempDir(), t.TempDir()}
	for i, writable := range dirs {
		r := Runner{Pool: pool, Sandbox: &sandbox.Spec{Code: sandbox.Mount{Path: writable, Access: sandbox.Write}}}
		var out bytes.Buffer
		s := shell(t, `cat /proc/[0-9]*/comm | grep sleep; sleep 600 & for d; do touch "$d/f" 2>/dev/null && echo "$d"; done`)
		s.Argv, s.Dir, s.Stdout = append(s.Argv, "sh", dirs[0], dirs[1]), writable, &out
		if _, err := r.Run(t.Context(), s); err != nil || out.String() != writable+"\n" || len(pool.idle) != 1 {
			t.Errorf("command %d printed %q with error %v, and %d supervisors are idle", i, &out, err, len(pool.idle))
		}
	}
	pool.take(func(*supervisor) bool { return true }).stop()
}
