package proc

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// gracePeriod is the time between SIGTERM and SIGKILL.
	gracePeriod = time.Second
	// killTimeout ends the wait for a process that SIGKILL does not reach, such
	// as another user's or one stuck on a dead disk.
	killTimeout  = 10 * time.Second
	pollInterval = 10 * time.Millisecond
)

// family is a command and everything that descends from it.
type family struct {
	// leader is the process id of the command itself.
	leader int
	// changed receives SIGCHLD.
	changed chan os.Signal
	// exited and code say whether and how the leader has ended.
	exited bool
	code   int
	// watchdog is the process id of the shell from startWatchdog, or zero if none is running.
	watchdog int
	// watchdogInput is the write end of the pipe that the watchdog reads.
	watchdogInput *os.File
}

// startFamily looks up the command's program and starts it. Its error is a spawnError.
func startFamily(cmd *exec.Cmd) (*family, error) {
	if _, err := os.Stat(cmd.Dir); err != nil {
		return nil, spawnError{fmt.Errorf("its folder: %w", err)}
	}
	var err error
	if cmd.Path, err = lookPath(cmd.Args[0], cmd.Dir, cmd.Env); err != nil {
		return nil, spawnError{err}
	}
	f := &family{changed: make(chan os.Signal, 1), code: 128 + int(syscall.SIGKILL)}
	signal.Notify(f.changed, syscall.SIGCHLD)
	cmd.SysProcAttr = leaderAttributes()
	if err := cmd.Start(); err != nil {
		signal.Stop(f.changed)
		return nil, spawnError{err}
	}
	f.leader = cmd.Process.Pid
	_ = cmd.Process.Release() // reap waits for it
	return f, nil
}

// startWatchdog starts a shell in the command's process group. When the supervisor
// dies, the shell's input closes and it kills the group, even if Tenaz is dead too.
// It signals only its own group, so it cannot hit a reused process id. It inherits
// the lock, so that Await waits for it. If it cannot start, the command still runs.
func (f *family) startWatchdog(lock *os.File) {
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return
	}
	defer readEnd.Close()
	f.watchdogInput = writeEnd
	cmd := &exec.Cmd{
		Path:        "/bin/sh",
		Args:        []string{"sh", "-c", "trap '' HUP INT QUIT TERM USR1 USR2; read _; kill -s KILL 0"},
		Env:         []string{},
		Stdin:       readEnd,
		ExtraFiles:  []*os.File{lock},
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Pgid: f.leader},
	}
	if cmd.Start() == nil {
		f.watchdog = cmd.Process.Pid
		_ = cmd.Process.Release()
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
		case pid == f.watchdog:
			f.watchdog = 0
		case pid == f.leader && !f.exited:
			f.exited, f.code = true, status.ExitStatus()
			if status.Signaled() {
				f.code = 128 + int(status.Signal())
			}
		}
	}
}

// terminate sends the family SIGTERM, and SIGKILL after gracePeriod. It returns when all are dead.
func (f *family) terminate() {
	signalled := map[int]bool{}
	for began := time.Now(); time.Since(began) < killTimeout; {
		f.reap()
		left := slices.DeleteFunc(supervisedPIDs(), func(pid int) bool { return pid == f.watchdog })
		if f.exited && len(left) == 0 {
			break
		}
		for _, pid := range left {
			switch target := groupOf(pid); {
			case time.Since(began) >= gracePeriod:
				_ = syscall.Kill(target, syscall.SIGKILL)
			case !signalled[target]:
				signalled[target] = true
				_ = syscall.Kill(target, syscall.SIGTERM)
				_ = syscall.Kill(target, syscall.SIGCONT)
			}
		}
		select {
		case <-f.changed:
		case <-time.After(pollInterval): // no signal tells of a newly adopted orphan
		}
	}
	if f.watchdog != 0 {
		_ = syscall.Kill(f.watchdog, syscall.SIGKILL)
		_, _ = syscall.Wait4(f.watchdog, nil, 0, nil)
	}
	closeAll(f.watchdogInput)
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

// killSession kills what is left in the session of a dead supervisor.
func killSession(id int) {
	for began := time.Now(); time.Since(began) < killTimeout; time.Sleep(pollInterval) {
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
