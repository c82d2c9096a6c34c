package proc

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

// Pool keeps supervisors for later commands, because starting one takes longer than many checks do.
// An idle supervisor holds no lock, and exits after idleLifetime or with this process. Share a Pool
// only among Runners with the same Lock. Its zero value is ready to use, and a nil Pool keeps nothing.
type Pool struct {
	mu   sync.Mutex
	idle []*supervisor
	// lifetime, if set, overrides idleLifetime.
	lifetime time.Duration
}

// idleLifetime stops a worker from accumulating idle supervisors for each checkout that it has served.
const idleLifetime = 30 * time.Second

// take removes and returns an idle supervisor for which suits is true, or nil if there is none.
func (p *Pool) take(suits func(*supervisor) bool) *supervisor {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.idle, suits)
	if i < 0 {
		return nil
	}
	sup := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	sup.expiry.Stop()
	return sup
}

// put keeps a supervisor whose command has ended.
func (p *Pool) put(sup *supervisor) {
	if p == nil || sup.unlock() != nil {
		sup.stop()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, sup)
	sup.expiry = time.AfterFunc(cmp.Or(p.lifetime, idleLifetime), func() {
		if p.take(func(idle *supervisor) bool { return idle == sup }) != nil {
			sup.stop()
		}
	})
}

// Close ends the idle supervisors and waits for them, so that `time` counts the CPU that their commands used.
func (p *Pool) Close() {
	for {
		sup := p.take(func(*supervisor) bool { return true })
		if sup == nil {
			return
		}
		sup.stop()
	}
}
