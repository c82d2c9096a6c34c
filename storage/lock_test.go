package storage

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

// TestMain lets the test binary stand in for a process that takes a lock and
// starts a child. Both last until their input closes.
func TestMain(m *testing.M) {
	path := os.Getenv("TENAZ_TEST_LOCK")
	if path == "" {
		os.Exit(m.Run())
	}
	_, err := TryLock(path)
	runtime.GC()
	child := exec.Command("cat")
	child.Stdin = os.Stdin
	fmt.Println(errors.Join(err, child.Start()))
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func wantHeld(t *testing.T, path string, pid int) {
	t.Helper()
	_, err := TryLock(path)
	if held, ok := errors.AsType[*HeldError](err); !ok || held.PID != pid {
		t.Errorf("TryLock: %v, want it held by %d", err, pid)
	}
	if got, held := Holder(path); got != pid || !held {
		t.Errorf("Holder: %d, %v; want %d", got, held, pid)
	}
}

func TestLockDiesWithItsProcessThoughAChildLives(t *testing.T) {
	path := t.TempDir() + "/locks/run"
	input, keepAlive, err := os.Pipe()
	ok(t, err)
	defer input.Close()
	defer keepAlive.Close()
	holder := exec.Command(os.Args[0])
	holder.Env, holder.Stdin = append(os.Environ(), "TENAZ_TEST_LOCK="+path), input
	out, err := holder.StdoutPipe()
	ok(t, err)
	ok(t, holder.Start())
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "<nil>\n" {
		t.Fatalf("the holder said %q", line)
	}
	wantHeld(t, path, holder.Process.Pid)

	ok(t, holder.Process.Kill())
	_ = holder.Wait()
	if pid, held := Holder(path); held {
		t.Errorf("still held by %d", pid)
	}
	lock, err := TryLock(path)
	ok(t, err)
	wantHeld(t, path, os.Getpid())
	ok(t, lock.Release())
	ok(t, lock.Release())
}

func TestAskingNeverSpoilsATryLock(t *testing.T) {
	dir := t.TempDir()
	path := func(i int64) string { return fmt.Sprint(dir, "/", i) }
	var round atomic.Int64
	var asker sync.WaitGroup
	defer asker.Wait()
	defer round.Store(-1)
	asker.Go(func() {
		for i := int64(0); i >= 0; i = round.Load() {
			if pid, held := Holder(path(i)); held && pid != os.Getpid() {
				t.Errorf("held by %d", pid)
			}
		}
	})
	for round.Add(1) < 300 {
		for range 5 {
			lock, err := TryLock(path(round.Load()))
			ok(t, err)
			ok(t, lock.Release())
		}
	}
}
