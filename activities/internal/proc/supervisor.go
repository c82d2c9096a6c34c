package proc

import (
	"cmp"
	"encoding/gob"
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// supervisor is Tenaz's end of one supervisor process.
type supervisor struct {
	cmd                               *exec.Cmd
	lifeline, replies, stdout, stderr *os.File
	// lock is Tenaz's copy of the lock file that the supervisor inherited, or nil. send closes it.
	lock *os.File
}

// Spare holds a supervisor that was started ahead of its command, because starting
// one takes longer than many checks do. The idle supervisor holds no lock, and exits
// after spareLifetime or with this process. Share a Spare only among Runners with the
// same Lock. Its zero value is ready to use.
type Spare struct {
	mu   sync.Mutex
	idle *supervisor
	// lifetime, if set, overrides spareLifetime.
	lifetime time.Duration
}

// spareLifetime stops a worker from accumulating an idle supervisor for each checkout that it has served.
const spareLifetime = 30 * time.Second

func (s *Spare) take() *supervisor {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	sup := s.idle
	s.idle = nil
	return sup
}

// refill starts an idle supervisor if there is none. It ignores a failure, because the
// next command then starts its own supervisor and reports the error.
func (s *Spare) refill(r Runner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.idle != nil {
		return
	}
	sup, err := r.startSupervisor()
	if err != nil {
		return
	}
	s.idle = sup
	time.AfterFunc(cmp.Or(s.lifetime, spareLifetime), func() {
		s.mu.Lock()
		unused := s.idle == sup
		if unused {
			s.idle = nil
		}
		s.mu.Unlock()
		if unused {
			sup.stop()
		}
	})
}

// dispatch sends the request to the spare supervisor, or else to a new one, and returns that supervisor.
func (r Runner) dispatch(req request) (*supervisor, error) {
	if r.Spare != nil {
		defer func() { go r.Spare.refill(r) }()
	}
	// If sending to the spare fails, the command has not started, so it is safe to try again.
	if sup := r.Spare.take(); sup != nil && r.send(sup, req) == nil {
		return sup, nil
	}
	sup, err := r.startSupervisor()
	if err != nil {
		return nil, err
	}
	return sup, r.send(sup, req)
}

// send takes the lock on the supervisor's behalf and sends it the request. On an error it stops the supervisor.
func (r Runner) send(sup *supervisor, req request) (err error) {
	if sup.lock != nil {
		err = r.lockShared(sup.lock)
		closeAll(sup.lock)
	}
	if err == nil {
		err = gob.NewEncoder(sup.lifeline).Encode(req)
	}
	if err != nil {
		sup.stop()
	}
	return err
}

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
	if r.Lock != "" {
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
