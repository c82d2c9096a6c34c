package git

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"
)

func newRepo(t *testing.T) Runner {
	t.Helper()
	g := Isolated(t.TempDir())
	if _, err := g.Line(t.Context(), "init", "--quiet"); err != nil {
		t.Fatal(err)
	}
	return g
}

func TestErrorsCarryGitsMessageAndExitCode(t *testing.T) {
	g := newRepo(t)
	if _, err := g.Line(t.Context(), "config", "no.such"); ExitCode(err) != No {
		t.Errorf("an unset key: %v", err)
	}
	_, err := g.Line(t.Context(), "cat-file", "-p", "nonsense")
	if ExitCode(err) != Fatal || !strings.HasPrefix(err.Error(), "git cat-file: fatal: ") {
		t.Errorf("a bad name: %v", err)
	}
}

// lookUp asks about n names that do not exist, and checks each answer.
func lookUp(ctx context.Context, b *Batch, n int) error {
	return b.Ask(ctx, strings.Repeat("nonsense\n", n), func(reply *bufio.Reader) error {
		for range n {
			if line, err := reply.ReadString('\n'); line != "nonsense missing\n" {
				return errors.Join(errors.New(line), err)
			}
		}
		return nil
	})
}

func TestBatchReusesAndReplacesItsProcess(t *testing.T) {
	b := newRepo(t).Batch("cat-file", "--batch-check")
	defer b.Reset()
	pid := func(requests int) int {
		t.Helper()
		if err := lookUp(t.Context(), b, requests); err != nil {
			t.Fatal(err)
		}
		return b.idle[0].cmd.Process.Pid
	}
	first := pid(1)
	if again := pid(10_000); again != first {
		t.Errorf("process %d was not reused", first)
	}
	if group, err := syscall.Getpgid(first); group != first {
		t.Errorf("Ctrl-C would reach it: its group is %d (%v)", group, err)
	}
	if err := syscall.Kill(first, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if pid(1) == first {
		t.Error("a killed process answered")
	}
}

func TestBatchProcessExitsWhenItsInputCloses(t *testing.T) {
	b := newRepo(t).Batch("cat-file", "--batch-check")
	if err := lookUp(t.Context(), b, 1); err != nil {
		t.Fatal(err)
	}
	p, _, _ := b.acquire()
	defer p.kill()
	if err := errors.Join(p.stdin.(io.Closer).Close(), p.cmd.Wait()); err != nil {
		t.Error(err)
	}
}

func TestBatchFailures(t *testing.T) {
	g := newRepo(t)
	if err := lookUp(t.Context(), g.Batch("cat-file", "--no-such-option"), 1); err == nil || !strings.Contains(err.Error(), "no-such-option") {
		t.Errorf("git died: %v", err)
	}

	b := g.Batch("cat-file", "--batch-check")
	defer b.Reset()
	if err := b.Ask(t.Context(), "unread\n", func(*bufio.Reader) error { return io.ErrShortWrite }); err != io.ErrShortWrite { //nolint:errorlint // it must not be wrapped
		t.Errorf("the reader failed: %v", err)
	}
	if err := lookUp(t.Context(), b, 1); err != nil {
		t.Errorf("after an unread reply: %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	err := b.Ask(ctx, "x\n", func(reply *bufio.Reader) error {
		cancel()
		_, err := reply.ReadString(0)
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}
