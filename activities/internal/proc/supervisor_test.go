package proc

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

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

func TestASupervisorHoldsTheLockWhileItsCommandRuns(t *testing.T) {
	r := Runner{Lock: filepath.Join(t.TempDir(), "lock")}
	if supervisorOf(t, r) == os.Getpid() {
		t.Error("the command had no supervisor")
	}
	if locked(t, r) {
		t.Error("the lock outlived the command")
	}
}
