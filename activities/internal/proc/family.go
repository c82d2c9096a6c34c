package proc

import (
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// grace is the time between SIGTERM and SIGKILL.
	grace = time.Second
	// patience ends the wait for a process that SIGKILL does not reach, such
	// as another user's or one stuck on a dead disk.
	patience     = 10 * time.Second
	pollInterval = 10 * time.Millisecond
)

// family is a command and everything that descends from it.
type family struct {
	leader  int
	changed chan os.Signal
	exited  bool
	code    int
	// sentry is zero once it has been reaped. It acts when tripwire closes.
	sentry   int
	tripwire *os.File
}

func startFamily(cmd *exec.Cmd, lock *os.File) (*family, error) {
	f := &family{changed: make(chan os.Signal, 1), code: 128 + int(syscall.SIGKILL)}
	signal.Notify(f.changed, syscall.SIGCHLD)
	cmd.SysProcAttr = leaderAttributes()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	f.leader = cmd.Process.Pid
	f.postSentry(lock)
	return f, nil
}

// postSentry puts a shell in the command's group that kills the group if the
// supervisor dies. That works when Tenaz is dead too, and as the shell signals
// only its own group it can never hit a reused id. It holds the lock, so Await
// outlasts it. Without a sentry the command still runs.
func (f *family) postSentry(lock *os.File) {
	wire, tripwire, err := os.Pipe()
	if err != nil {
		return
	}
	defer wire.Close()
	f.tripwire = tripwire
	cmd := &exec.Cmd{
		Path:        "/bin/sh",
		Args:        []string{"sh", "-c", "trap '' HUP INT QUIT TERM USR1 USR2; read _; kill -s KILL 0"},
		Env:         []string{},
		Stdin:       wire,
		ExtraFiles:  []*os.File{lock},
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Pgid: f.leader},
	}
	if cmd.Start() == nil {
		f.sentry = cmd.Process.Pid
	}
}

// reap collects the children that have died.
func (f *family) reap() {
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case pid <= 0:
			return
		case pid == f.sentry:
			f.sentry = 0
		case pid == f.leader && !f.exited:
			f.exited, f.code = true, status.ExitStatus()
			if status.Signaled() {
				f.code = 128 + int(status.Signal())
			}
		}
	}
}

// end returns when the whole family is dead, at once if it already is.
func (f *family) end() {
	warned := map[int]bool{}
	for began := time.Now(); time.Since(began) < patience; {
		f.reap()
		left := slices.DeleteFunc(wards(), func(pid int) bool { return pid == f.sentry })
		if f.exited && len(left) == 0 {
			break
		}
		for _, pid := range left {
			switch target := groupOf(pid); {
			case time.Since(began) >= grace:
				_ = syscall.Kill(target, syscall.SIGKILL)
			case !warned[target]:
				warned[target] = true
				_ = syscall.Kill(target, syscall.SIGTERM)
				_ = syscall.Kill(target, syscall.SIGCONT)
			}
		}
		select {
		case <-f.changed:
		case <-time.After(pollInterval): // no signal tells of a newly adopted orphan
		}
	}
	if f.sentry != 0 {
		_ = syscall.Kill(f.sentry, syscall.SIGKILL)
		_, _ = syscall.Wait4(f.sentry, nil, 0, nil)
	}
	closeAll(f.tripwire)
	signal.Stop(f.changed)
}

// groupOf returns what to pass to kill to reach the group of pid. The id of a
// group is not reused while it has a member, even one that awaits reaping.
func groupOf(pid int) int {
	group, err := syscall.Getpgid(pid)
	if err != nil || group <= 1 || group == os.Getpid() {
		return pid
	}
	return -group
}

// endSession kills what is left in the session of a dead supervisor.
func endSession(id int) {
	for began := time.Now(); time.Since(began) < patience; time.Sleep(pollInterval) {
		left := session(id)
		if len(left) == 0 {
			return
		}
		for _, pid := range left {
			// On Linux this takes a handle, so the process that is checked is
			// the one that is killed.
			p, err := os.FindProcess(pid)
			if err != nil {
				continue
			}
			if inSession(pid, id) {
				_ = p.Kill()
			}
			_ = p.Release()
		}
	}
}

// process is a row of the system's process table.
type process struct {
	pid, parent int
	dead        bool
}

// session lists the live members of a session, without its leader.
func session(id int) []int {
	var pids []int
	for _, p := range processes() {
		if !p.dead && p.pid != id && inSession(p.pid, id) {
			pids = append(pids, p.pid)
		}
	}
	return pids
}

func inSession(pid, id int) bool {
	got, err := unix.Getsid(pid)
	return err == nil && got == id
}
