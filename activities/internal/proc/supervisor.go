package proc

import (
	"encoding/gob"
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
}

// startSupervisor starts a supervisor that holds the runner's lock, and sends it the request.
func (r Runner) startSupervisor(req request) (*supervisor, error) {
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
		err = sandbox.Isolate(sup.cmd.SysProcAttr)
	}
	if r.Lock != "" && err == nil {
		var lock *os.File
		lock, err = r.lockShared()
		defer closeAll(lock)
		sup.cmd.ExtraFiles = append(sup.cmd.ExtraFiles, lock)
	}
	if err == nil {
		err = sup.cmd.Start()
	}
	if err != nil {
		sup.close()
		return nil, err
	}
	// If the supervisor has died, this fails and so does reading its reply, which Run reports.
	_ = gob.NewEncoder(sup.lifeline).Encode(req)
	return sup, nil
}

func (s *supervisor) close() { closeAll(s.lifeline, s.replies, s.stdout, s.stderr) }
