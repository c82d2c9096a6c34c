package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/tenaz/tenaz/activities/internal/sandbox"
)

// supervisor is Tenaz's end of one supervisor process.
type supervisor struct {
	cmd                               *exec.Cmd
	lifeline, replies, stdout, stderr *os.File
	// lock is Tenaz's copy of the lock file that the supervisor inherited, or nil. send closes it.
	lock *os.File
	// isolated says that it is in namespaces of its own, and so can sandbox a command.
	isolated bool
}

// startSupervisor starts a supervisor that waits for a request.
func (r Runner) startSupervisor() (*supervisor, error) {
	if !canSupervise {
		return nil, errors.New("this program did not call proc.SuperviseIfAsked at the start of main or TestMain")
	}
	path, err := executable()
	if err != nil {
		return nil, err
	}
	var ours, theirs []*os.File
	defer func() { closeAll(theirs...) }()
	for fd := lifelineFD; fd <= stderrFD; fd++ {
		our, their, err := os.Pipe()
		if err != nil {
			closeAll(ours...)
			return nil, err
		}
		if fd == lifelineFD {
			our, their = their, our
		}
		ours, theirs = append(ours, our), append(theirs, their)
	}
	sup := &supervisor{lifeline: ours[0], replies: ours[1], stdout: ours[2], stderr: ours[3], cmd: &exec.Cmd{
		Path: path,
		Args: []string{supervisorName},
		// Avoid a garbage collection during start-up, which costs a fifth of the supervisor's time.
		Env:         append(os.Environ(), "GOGC=400"),
		ExtraFiles:  theirs,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}}
	if r.Sandbox != nil {
		sup.isolated = true
		err = sandbox.Isolate(sup.cmd.SysProcAttr)
	}
	if r.Lock != "" && err == nil {
		sup.lock, err = r.openLock()
		sup.cmd.ExtraFiles = append(sup.cmd.ExtraFiles, sup.lock)
	}
	if err == nil {
		err = sup.cmd.Start()
	}
	if err != nil {
		sup.close()
		return nil, err
	}
	return sup, nil
}

func (s *supervisor) close() { closeAll(s.lifeline, s.replies, s.stdout, s.stderr, s.lock) }

// stop ends a supervisor that has no command.
func (s *supervisor) stop() {
	s.close()
	_ = s.cmd.Wait()
}
