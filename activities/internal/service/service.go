// Package service runs the servers that hints ask for, on the tree under test.
package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Launcher says how services are started.
type Launcher struct {
	Services []config.Service
	Dir      string
	Env      []string
	Runner   proc.Runner
	// Timeout bounds the wait for each service to answer.
	Timeout time.Duration
}

// Failure is the error for a service that did not start, did not answer or has exited.
// It fails the hints that need the service. Any other error is a fault in Tenaz.
type Failure struct {
	Service string
	Cause   string
	Log     step.Output
}

func (f *Failure) Error() string { return fmt.Sprintf("service %q %s", f.Service, f.Cause) }

// Pool holds the services of one round of checks. It is safe for concurrent use.
type Pool struct {
	launcher Launcher
	servers  []*server

	reserveOnce sync.Once
	reserveErr  error
	locks       []*flock.Flock
}

// Pool returns a pool of the services that the hints name. A service starts only
// when a hint needs it, since an earlier hint may have to build it first.
func (l Launcher) Pool(hints []plan.Hint) *Pool {
	p := &Pool{launcher: l}
	for _, s := range l.Services {
		at := addressOf(s.Ready)
		if slices.ContainsFunc(hints, func(h plan.Hint) bool { return slices.Contains(addressesIn(h), at) }) {
			p.servers = append(p.servers, &server{Service: s, at: at})
		}
	}
	return p
}

func (p *Pool) serving(h plan.Hint) []*server {
	if len(p.servers) == 0 {
		return nil
	}
	addresses := addressesIn(h)
	return slices.DeleteFunc(slices.Clone(p.servers), func(s *server) bool { return !slices.Contains(addresses, s.at) })
}

// Serves reports whether the hint names one of the services.
func (p *Pool) Serves(h plan.Hint) bool { return len(p.serving(h)) > 0 }

// Need returns once every service that the hint names is up. A service gets
// one try: if it fails or later exits, each hint that needs it gets a *Failure.
func (p *Pool) Need(ctx context.Context, h plan.Hint) error {
	for _, s := range p.serving(h) {
		p.reserveOnce.Do(func() { p.reserveErr = p.reservePorts(ctx) })
		if p.reserveErr != nil {
			return p.reserveErr
		}
		if err := s.ensure(ctx, p.launcher); err != nil {
			return err
		}
	}
	return nil
}

// Log returns what the first service that the hint names has printed so far.
func (p *Pool) Log(h plan.Hint) step.Output {
	if servers := p.serving(h); len(servers) > 0 {
		return servers[0].log.output()
	}
	return step.Output{}
}

// Stop returns when every service is dead, with all its children. Call it after
// the last Need has returned.
func (p *Pool) Stop() {
	var stopping sync.WaitGroup
	for _, s := range p.servers {
		stopping.Go(s.stop)
	}
	stopping.Wait()
	for _, lock := range p.locks {
		_ = lock.Close()
	}
}

// reservePorts makes pools that share a port take turns, across processes. Otherwise
// two pools could both find the port free, and one would check the other's server.
// Locking all the ports at once, in order, rules out a deadlock.
func (p *Pool) reservePorts(ctx context.Context) error {
	names := map[string]string{}
	for _, s := range p.servers {
		names[s.at.port] = s.Name
	}
	wait, cancel := context.WithTimeout(ctx, p.launcher.Timeout)
	defer cancel()
	for _, port := range slices.Sorted(maps.Keys(names)) {
		lock := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("tenaz-%d-port-%s.lock", os.Getuid(), port)))
		p.locks = append(p.locks, lock)
		// Other errors, such as an unwritable temporary folder, are ignored: the check can run without the lock.
		_, err := lock.TryLockContext(wait, pollInterval)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if errors.Is(err, context.DeadlineExceeded) {
			cause := fmt.Sprintf("was not started: another tree's checks have held port %s for over %s", port, p.launcher.Timeout)
			return &Failure{Service: names[port], Cause: cause}
		}
	}
	return nil
}
