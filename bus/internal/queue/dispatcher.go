package queue

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

const (
	reviewEvery = 250 * time.Millisecond
	// inviteAgainAfter is how long a step may go without a claim or a renewal before its invitation is repeated.
	inviteAgainAfter = 3 * heartbeat
	// worthSaying is how long a step waits before the user is told why.
	worthSaying = 2 * time.Second
)

// Watcher follows the steps of a run, wherever they are done.
type Watcher interface {
	step.Progress
	// Waiting says what keeps a step from beginning.
	Waiting(task plan.TaskID, forWhat string)
	// Transferring says how far a slow transfer has got.
	Transferring(task plan.TaskID, howFar string)
	// WantsOutput reports whether remote workers should send the agent's raw output.
	WantsOutput() bool
}

// Submit sends a command to the workflow engine, and returns an error if the engine refuses it.
type Submit func(context.Context, workflow.Command) error

// Dispatcher implements workflow.Queue. It keeps an invitation published for each of a run's open
// steps, and passes on to the engine what workers send.
type Dispatcher struct {
	checkout step.Checkout
	watcher  Watcher
	servers  []Server

	ctx     context.Context
	submit  Submit
	running sync.WaitGroup

	mu sync.Mutex
	// presences has one for each server, and store is that of the checkout's own. The first Post sets them.
	presences []*presence[WorkerStatus]
	store     *presence[WorkerStatus]
	board     workflow.Board
	status    runStatus
	open      map[step.ID]*openStep
}

// openStep is what the dispatcher knows of a step on the board.
type openStep struct {
	*workflow.Posting
	// route is where the step's invitation goes, and to is the worker that it leads to, if not a pool.
	route route
	to    step.Worker
	// freeSince is when the step last became free to claim. invited is when it was last published, or
	// its claim renewed.
	freeSince, invited time.Time
	// failures are from the workers that have given the step back, and calls counts those that had
	// made its model call.
	failures []workflow.Failure
	calls    int
	// waiting is what the step has been waiting for since waitingSince, and said what the user was last told.
	waiting, said string
	waitingSince  time.Time
}

// NewDispatcher returns a dispatcher for the store's server, followed by the hub if there is one.
func NewDispatcher(checkout step.Checkout, watcher Watcher, servers ...Server) *Dispatcher {
	return &Dispatcher{checkout: checkout, watcher: watcher, servers: servers, open: map[step.ID]*openStep{}}
}

// Start must be called before the first Post. The returned function interrupts the local worker's
// steps, and waits for them.
func (d *Dispatcher) Start(ctx context.Context, submit Submit) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	d.ctx, d.submit = ctx, submit
	return func() {
		d.mu.Lock()
		cancel()
		d.mu.Unlock()
		d.running.Wait()
		for _, p := range d.presences {
			if len(d.open) > 0 {
				p.server.purge(context.Background(), allOf(d.board.Run))
			}
			p.leave(d.board.Over)
		}
	}
}

// allOf returns the subject that matches every invitation of a run.
func allOf(run workflow.RunID) string { return subjectPrefix + "*.*." + string(run) + ".*" }

// Post implements workflow.Queue.
func (d *Dispatcher) Post(b workflow.Board) {
	d.update(func() {
		if d.presences == nil {
			d.join(b)
		}
		was := d.open
		d.board, d.open = b, make(map[step.ID]*openStep, len(b.Steps))
		for i := range b.Steps {
			p := &b.Steps[i]
			s := was[p.ID]
			if s == nil {
				s = &openStep{}
			}
			if s.Posting == nil || s.Early || s.Worker != "" {
				s.freeSince = time.Now()
			}
			s.Posting, d.open[p.ID] = p, s
			delete(was, p.ID)
		}
		for _, s := range was {
			if s.Worker == "" {
				d.withdraw(s)
			}
		}
		if b.Over {
			d.status.Over = true
			d.announce()
		}
	})
}

// Hears implements workflow.Queue.
func (d *Dispatcher) Hears() bool {
	return !slices.ContainsFunc(d.servers, func(s Server) bool { return !s.conn.IsConnected() })
}

// join starts all that needs the run's id.
func (d *Dispatcher) join(b workflow.Board) {
	d.status = runStatus{Run: b.Run, Version: version, PRD: b.PRD, Replaces: b.Replaces}
	for _, s := range d.servers {
		d.presences = append(d.presences, newPresence[WorkerStatus](s, runKeys+string(b.Run), workerKeys))
	}
	d.store = d.presences[0]
	d.announce()
	startLocalWorker := sync.OnceFunc(func() { d.running.Go(func() { d.workLocally(b.Run) }) })
	for _, p := range d.presences {
		d.listen(p.server, b.Run)
		// An earlier invocation may have sent its steps elsewhere.
		purge := sync.OnceFunc(func() { p.server.purge(d.ctx, allOf(b.Run)) })
		d.running.Go(func() {
			p.keep(d.ctx, func() {
				if purge(); p == d.store {
					startLocalWorker()
				}
				d.update(func() {
					for _, s := range d.open {
						s.invited = time.Time{}
					}
				})
			})
		})
	}
	d.running.Go(func() {
		for sleep(d.ctx, reviewEvery) {
			d.update(func() {})
		}
	})
}

func (d *Dispatcher) announce() {
	for _, p := range d.presences {
		p.set(d.status)
	}
}

// askFor has workers look for a program.
func (d *Dispatcher) askFor(program string) {
	if program != "" && !slices.Contains(d.status.Programs, program) {
		d.status.Programs = append(d.status.Programs, program)
		d.announce()
	}
}

// update calls change under the lock, and then sees that every open step is invited to the right place.
func (d *Dispatcher) update(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ctx.Err() != nil {
		return
	}
	change()
	f := d.fleet()
	for _, p := range d.board.Steps {
		if s := d.open[p.ID]; !s.Early {
			d.place(f, s)
		}
	}
}

// fleet returns what is known of the workers on all servers.
func (d *Dispatcher) fleet() fleet {
	f := fleet{board: d.board, loaded: true, settled: true}
	for _, p := range d.presences {
		p.read(func(v view[WorkerStatus]) {
			f.loaded, f.settled = f.loaded && v.loaded, f.settled && v.settled
			f.unusable = cmp.Or(f.unusable, v.unusable)
			for _, w := range v.others {
				f.add(w.status)
			}
		})
	}
	return f
}

func (d *Dispatcher) place(f fleet, s *openStep) {
	i := Invitation{Step: s.ID, Task: s.TaskID, Kind: s.Kind, Workspace: s.Workspace, needs: f.needs(s)}
	if f.hopeless(s, i.needs) {
		abort := workflow.Abort{Step: s.ID, Failures: s.failures}
		d.running.Go(func() { _ = d.submit(d.ctx, abort) })
		return
	}
	i.Worker = f.choose(s, i.needs)
	i.Urgent = i.Urgent || s.Worker != "" // its worker may only have a saved answer to hand in
	to := routeTo(i.Worker)
	switch i.Worker {
	case step.Local:
		to = localRoute(d.board.Run)
	case "":
		to = i.route()
		d.askFor(s.Program())
		if !slices.ContainsFunc(d.status.Pools, func(n needs) bool { return n.route() == to }) {
			d.status.Pools = append(d.status.Pools, i.needs)
			d.announce()
		}
	default:
		d.askFor(s.Program())
	}
	if to != s.route {
		d.withdraw(s)
		if s.route, s.to = to, i.Worker; s.Worker == "" {
			s.invited = time.Time{}
		}
	}
	if time.Since(s.invited) > inviteAgainAfter {
		s.invited = time.Now()
		for _, server := range d.serversOf(s) {
			server.publish(to, i)
		}
	}
	if d.Hears() {
		d.explainWait(s, f.waitingFor(s, i.needs))
	} else if s.to != step.Local {
		d.explainWait(s, "the hub to answer again")
	}
}

func (d *Dispatcher) serversOf(s *openStep) []Server {
	if s.to == step.Local {
		return d.servers[:1]
	}
	return d.servers
}

// withdraw removes a step's invitation from the queue.
func (d *Dispatcher) withdraw(s *openStep) {
	if s.route == "" {
		return
	}
	subject := s.route.subject(s.ID)
	for _, server := range d.serversOf(s) {
		d.running.Go(func() { server.purge(d.ctx, subject) })
	}
}

func (d *Dispatcher) explainWait(s *openStep, forWhat string) {
	if s.waiting == "" {
		s.waitingSince, s.said = time.Now(), ""
	}
	if s.waiting = forWhat; forWhat != "" && forWhat != s.said && time.Since(s.waitingSince) > worthSaying {
		s.said = forWhat
		d.watcher.Waiting(s.TaskID, forWhat)
	}
}
