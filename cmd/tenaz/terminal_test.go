package main

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// screen is a command on a pseudo-terminal.
type screen struct {
	tb       testing.TB
	cmd      *exec.Cmd
	terminal *os.File
	shown    strings.Builder
}

func (p *project) onTerminal(args ...string) *screen {
	p.tb.Helper()
	s := &screen{tb: p.tb, cmd: p.command("tenaz", args...)}
	s.cmd.Env = append(s.cmd.Env, "TERM=xterm")
	var err error
	if s.terminal, err = pty.StartWithSize(s.cmd, &pty.Winsize{Rows: 24, Cols: 80}); err != nil {
		p.tb.Fatal(err)
	}
	p.tb.Cleanup(func() {
		_ = s.cmd.Process.Kill()
		s.terminal.Close()
	})
	return s
}

func (s *screen) readUntil(text string) {
	s.tb.Helper()
	for buf := make([]byte, 4096); !strings.Contains(s.shown.String(), text); {
		n, err := s.terminal.Read(buf)
		if s.shown.Write(buf[:n]); err != nil {
			s.tb.Fatalf("no %q in %q", text, s.shown.String())
		}
	}
}

func TestATerminalGetsColourAndASpinner(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoTasks)
	agent := p.hold("agent")
	screen := p.onTerminal("run", "prd.md")
	agent.reached()
	screen.readUntil("s  sh is working")
	agent.release()
	screen.readUntil("Next: ")
	mustContain(t, screen.shown.String(), "\x1b[32m  ✓ task-a: passed", "\r\x1b[K")
	if err := screen.cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestATerminalGetsHeldOutOutput(t *testing.T) {
	t.Parallel()
	p := newProject(t, "-- prd.md --\n"+taskText("a", "[shell: sh unseen.sh held-out]", "**Max-Attempts**: 1"))
	p.write("../agent.sh", "true\n")
	p.write(".tenaz/held-out/task-a/unseen.sh", "echo want 421700000003; false\n")
	for _, args := range [][]string{{"run", "prd.md"}, {"report", "prd.md", "--format", "junit"}} {
		screen := p.onTerminal(args...)
		screen.readUntil("want 421700000003")
		_, _ = io.Copy(io.Discard, screen.terminal)
		_ = screen.cmd.Wait()
	}
	p.sh("! grep -r 421700000003 .tenaz --exclude-dir=held-out")
}
