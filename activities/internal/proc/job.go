package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/tenaz/tenaz/activities/internal/environ"
)

// job is one command, as its supervisor runs it.
type job struct {
	request
	stdout, stderr io.Writer
	// lock is the file of Runner.Lock, or nil.
	lock *os.File
	// A signal, or the closing of the lifeline (the pipe from Tenaz), ends the command early.
	signals        <-chan os.Signal
	lifelineClosed <-chan struct{}
}

// spawnError is why a job's command could not be started.
type spawnError struct{ error }

func (j job) run() (Exit, error) {
	stdout, err := newPump(j.stdout)
	if err != nil {
		return Exit{}, err
	}
	stderr, err := newPump(j.stderr)
	if err != nil {
		return Exit{}, err
	}
	exit := Exit{Started: time.Now()}
	over := make(chan struct{})
	defer close(over)
	f, err := j.start(stdout.in, stderr.in, over)
	closeAll(stdout.in, stderr.in)
	if err != nil {
		closeAll(stdout.out, stderr.out)
		return Exit{}, err
	}

	var expired <-chan time.Time
	if j.Timeout > 0 {
		expired = time.After(j.Timeout)
	}
	// Each case reaps first, so that a command that has just ended by itself is not reported as Cut or TimedOut.
	for f.reap(); !f.exited && !exit.Cut && !exit.TimedOut; {
		select {
		case <-f.changed:
			f.reap()
		case <-j.signals:
			f.reap()
			exit.Cut = !f.exited
		case <-j.lifelineClosed:
			f.reap()
			exit.Cut = !f.exited
		case <-expired:
			f.reap()
			exit.TimedOut = !f.exited
		}
	}
	f.terminate()
	exit.Code, exit.Ended = f.code, time.Now()
	exit.StdoutBytes, exit.StderrBytes = stdout.finish(), stderr.finish()
	return exit, nil
}

// start starts the command, in its sandbox if it has one. Close over once the command has ended.
func (j job) start(stdout, stderr *os.File, over <-chan struct{}) (*family, error) {
	cmd := &exec.Cmd{
		Args: j.Argv, Stdout: stdout, Stderr: stderr,
		Env: append([]string{}, j.Env...), // nil would mean the supervisor's own
	}
	var err error
	if cmd.Dir, err = filepath.Abs(j.Dir); err != nil {
		return nil, spawnError{err}
	}
	if j.Stdin != "" {
		stdin, err := os.Open(j.Stdin)
		if err != nil {
			return nil, spawnError{fmt.Errorf("its input: %w", err)}
		}
		defer stdin.Close()
		cmd.Stdin = stdin
	}
	if j.Sandbox == nil {
		f, err := startFamily(cmd)
		if err == nil {
			f.startWatchdog(j.lock)
		}
		return f, err
	}

	// No watchdog is needed here: the kernel ends the whole PID namespace with the supervisor.
	var f *family
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so that the confined thread ends with this goroutine
		err := j.Sandbox.Enter()
		if err == nil {
			cmd.Dir = j.Sandbox.Inside(cmd.Dir)
			f, err = startFamily(cmd)
		}
		started <- err
		<-over // the command would be killed if the thread that started it ended
	}()
	err = <-started
	return f, err
}

// lookPath finds a program as a shell with that folder and environment would.
func lookPath(name, dir string, env []string) (string, error) {
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return dir + "/" + path
	}
	if strings.Contains(name, "/") {
		return absolute(name), nil
	}
	for _, folder := range filepath.SplitList(environ.Get(env, "PATH")) {
		if path, err := exec.LookPath(absolute(filepath.Join(folder, name))); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%q is not on PATH", name)
}

// pump is a pipe whose content is copied to a writer. The command writes to in.
type pump struct {
	in, out *os.File
	copied  chan int64
}

// pipeCapacity is the most that an unprivileged process can leave in a pipe.
const pipeCapacity = 1 << 20

func newPump(to io.Writer) (*pump, error) {
	out, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &pump{in: in, out: out, copied: make(chan int64, 1)}
	go func() {
		n, err := io.Copy(to, out)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			rest, _ := io.CopyN(to, drainReader{out}, pipeCapacity)
			n += rest
		}
		p.copied <- n
	}()
	return p, nil
}

// finish copies what is left in the pipe and returns the size of the stream.
// It does not wait for EOF, since a process that could not be killed may still have the pipe open.
func (p *pump) finish() int64 {
	defer p.out.Close()
	_ = p.out.SetReadDeadline(time.Now())
	return <-p.copied
}

// drainReader reads a pipe without blocking, and gives EOF as soon as the pipe is empty.
type drainReader struct{ pipe *os.File }

func (u drainReader) Read(p []byte) (int, error) {
	conn, err := u.pipe.SyscallConn()
	if err != nil {
		return 0, err
	}
	var n int
	if err := conn.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), p) }); err != nil {
		return 0, err
	}
	if n <= 0 {
		return 0, io.EOF
	}
	return n, nil
}
