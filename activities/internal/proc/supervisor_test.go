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
)

// withSpare returns a runner whose spare is waiting, and the spare's id.
func withSpare(t *testing.T) (Runner, int) {
	r := Runner{Lock: filepath.Join(t.TempDir(), "lock"), Spare: &Spare{}}
	r.Spare.refill(r)
	t.Cleanup(func() {
		var last *supervisor
		eventually(t, "there is a new spare", func() bool { last = r.Spare.take(r); return last != nil })
		last.stop()
	})
	return r, r.Spare.idle.cmd.Process.Pid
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

func TestASpareHoldsTheLockOnlyOnceItHasACommand(t *testing.T) {
	r, spare := withSpare(t)
	if locked(t, r) {
		t.Error("a spare holds the lock")
	}
	if got := supervisorOf(t, r); got != spare {
		t.Errorf("the command ran under %d, not the spare %d", got, spare)
	}
}

func TestASpareThatCannotServeIsReplaced(t *testing.T) {
	for name, spoil := range map[string]func(*testing.T, Runner, int){
		"killed": func(t *testing.T, r Runner, spare int) {
			kill(t, spare, syscall.SIGKILL)
			eventually(t, "the spare is dead", func() bool {
				_, err := r.Spare.idle.lifeline.Write([]byte{0})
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
			r, spare := withSpare(t)
			spoil(t, r, spare)
			if supervisorOf(t, r) == spare {
				t.Error("the spare was used")
			}
		})
	}
}

func TestASpareThatIsNotNeededIsEndedAndReaped(t *testing.T) {
	r := Runner{Spare: &Spare{lifetime: time.Millisecond}}
	r.Spare.refill(r)
	eventually(t, "this process has no child", func() bool {
		return !slices.ContainsFunc(processes(), func(p process) bool { return p.parent == os.Getpid() })
	})
	if r.Spare.take(r) != nil {
		t.Error("it is still offered")
	}
}
