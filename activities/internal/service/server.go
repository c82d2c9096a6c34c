package service

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

const (
	pollInterval = 25 * time.Millisecond
	dialTimeout  = time.Second
	probeTimeout = 10 * time.Second
)

// server is one service in a pool.
type server struct {
	config.Service
	at  address
	log log

	once     sync.Once
	startErr error
	cancel   context.CancelFunc
	// ended is closed once the service's process has exited. Only then does exit hold the reason.
	ended chan struct{}
	exit  error
}

func (s *server) ensure(ctx context.Context, l Launcher) error {
	s.once.Do(func() { s.startErr = s.start(ctx, l) })
	if s.startErr != nil {
		return s.startErr
	}
	select {
	case <-s.ended:
		return s.exit
	default:
		return nil
	}
}

func (s *server) start(ctx context.Context, l Launcher) error {
	if s.portTaken(ctx) {
		return s.failure("was not started: something already listens on %s, and it is not running this tree's code; "+
			"stop it, or give the service another port", s.at)
	}
	// The service outlives ctx, which belongs to the first hint that needed it. Only stop ends it.
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s.cancel, s.ended = cancel, make(chan struct{})
	wait, giveUp := context.WithTimeout(ctx, l.Timeout)
	defer giveUp()
	go func() {
		s.exit = s.run(life, l)
		close(s.ended)
		giveUp()
	}()

	unready := s.await(wait)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-s.ended:
		return s.exit
	default:
	}
	if unready != nil {
		s.stop()
		return s.failure("did not answer at %s within %s: %v", s.Ready, l.Timeout, unready)
	}
	return nil
}

// run runs the service's command, and returns an error that says why it ended.
func (s *server) run(ctx context.Context, l Launcher) error {
	exit, err := l.Runner.Run(ctx, proc.Spec{
		Argv: []string{"/bin/sh", "-c", s.Command}, Dir: l.Dir, Env: l.Env, Stdout: &s.log, Stderr: &s.log,
	})
	switch {
	case errors.Is(err, proc.ErrSpawn):
		return s.failure("did not start: %v", err)
	case err != nil:
		return fmt.Errorf("service %q: %w", s.Name, err)
	case exit.Cut:
		return fmt.Errorf("service %q was stopped from outside", s.Name)
	case exit.Code == 0:
		return s.failure("exited with code 0; its command must keep running in the foreground")
	}
	return s.failure("exited with code %d", exit.Code)
}

// await polls until the service answers, or returns what last went wrong.
func (s *server) await(ctx context.Context) error {
	var last error
	for {
		err := s.probe(ctx)
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return last
		case <-time.After(pollInterval):
		}
	}
}

// probe requests the Ready URL once. Any status but 502, 503 and 504 counts as ready,
// since judging the response is the hints' job.
func (s *server) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.Ready, nil)
	if err != nil {
		return err
	}
	res, err := Client().Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	switch res.StatusCode {
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return fmt.Errorf("its status was %d", res.StatusCode)
	}
	return nil
}

func (s *server) portTaken(ctx context.Context) bool {
	hosts := []string{s.at.host}
	if s.at.host == thisMachine {
		hosts = []string{"127.0.0.1", "::1"}
	}
	dialer := net.Dialer{Timeout: dialTimeout}
	for _, host := range hosts {
		if conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, s.at.port)); err == nil {
			_ = conn.Close()
			return true
		}
	}
	return false
}

func (s *server) stop() {
	if s.cancel != nil {
		s.cancel()
		<-s.ended
	}
}

func (s *server) failure(format string, args ...any) error {
	return &Failure{Service: s.Name, Cause: fmt.Sprintf(format, args...), Log: s.log.output()}
}

// log collects a service's stdout and stderr. It can be read while the service runs.
type log struct {
	mu   sync.Mutex
	kept proc.Excerpt
}

func (l *log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.kept.Write(p)
}

func (l *log) output() step.Output {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.kept.Output()
}
