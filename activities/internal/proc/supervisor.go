package proc

import (
	"cmp"
	"encoding/gob"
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
	// lock is the open file that it inherited, if any, until it has its command.
	lock *os.File
}

// Spare holds a supervisor that was started ahead of its command, since loading
// takes one longer than many a check runs. It holds no lock while it waits, and
// exits when it has waited long or this process does. A Spare serves Runners of one Lock, and its zero
// value is ready to use.
type Spare struct {
	mu   sync.Mutex
	idle *supervisor
	// keep, if set, takes the place of keepSpare.
	keep time.Duration
}

// keepSpare keeps a worker from gathering a process for each checkout that it has served.
const keepSpare = 30 * time.Second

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

// refill may fail: the next command then starts its own, and reports why not.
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
	time.AfterFunc(cmp.Or(s.keep, keepSpare), func() {
		s.mu.Lock()
		unused := s.idle == sup
		if unused {
			s.idle = nil
		}
		s.mu.Unlock()
		if unused {
			sup.dismiss()
		}
	})
}

// engage returns a supervisor that has the request.
func (r Runner) engage(req request) (*supervisor, error) {
	if r.Spare != nil {
		defer func() { go r.Spare.refill(r) }()
	}
	// Whatever has befallen a spare, it has not begun the command.
	if sup := r.Spare.take(); sup != nil && r.instruct(sup, req) == nil {
		return sup, nil
	}
	sup, err := r.startSupervisor()
	if err != nil {
		return nil, err
	}
	return sup, r.instruct(sup, req)
}

// instruct takes a supervisor's lock and hands it the request, or else ends it.
func (r Runner) instruct(sup *supervisor, req request) (err error) {
	if sup.lock != nil {
		err = r.share(sup.lock)
		closeAll(sup.lock)
	}
	if err == nil {
		err = gob.NewEncoder(sup.lifeline).Encode(req)
	}
	if err != nil {
		sup.dismiss()
	}
	return err
}

func (r Runner) startSupervisor() (*supervisor, error) {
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
		Path:        path,
		Args:        []string{supervisorName},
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

// dismiss ends a supervisor that has no command.
func (s *supervisor) dismiss() {
	s.close()
	_ = s.cmd.Wait()
}
