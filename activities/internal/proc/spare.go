package proc

import (
	"cmp"
	"encoding/gob"
	"sync"
	"time"
)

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

// take returns the idle supervisor, if there is one of the kind that the runner needs.
func (s *Spare) take(r Runner) *supervisor {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	sup := s.idle
	if sup == nil || sup.isolated != (r.Sandbox != nil) {
		return nil
	}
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
	if sup := r.Spare.take(r); sup != nil && r.send(sup, req) == nil {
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
