package main

import (
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestATerminalGetsColourAndASpinner(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoTasks)
	agent := p.hold("agent")
	cmd := p.command("tenaz", "run", "prd.md")
	cmd.Env = append(cmd.Env, "TERM=xterm")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	defer func() { _ = cmd.Process.Kill() }()

	var screen strings.Builder
	readUntil := func(text string) {
		for buf := make([]byte, 4096); !strings.Contains(screen.String(), text); {
			n, err := terminal.Read(buf)
			if screen.Write(buf[:n]); err != nil {
				t.Fatalf("no %q in %q", text, screen.String())
			}
		}
	}
	agent.reached()
	readUntil("s  sh is working")
	agent.release()
	readUntil("Next: ")
	mustContain(t, screen.String(), "\x1b[32m  ✓ task-a: passed", "\r\x1b[K")
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}
