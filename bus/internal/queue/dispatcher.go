package queue

import (
	"context"
	"math"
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
	// worthSaying is how long a step must wait before the user is told what it is waiting for.
	worthSaying = 2 * time.Second
)

// Watcher is told of the progress of a run's steps, whichever worker does them.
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
	// presences has one for each server. The first Post sets them.
	presences []*presence[WorkerStatus]
	board     workflow.Board
	status    runStatus
	open      map[step.ID]*openStep
}

// openStep is what the dispatcher knows of a step that the engine has posted and that has not finished.
type openStep struct {
	*workflow.Posting
	// route is where the step's invitation is published. to is the worker that reads that route, or "" if several
	// workers share it.
	route route
	to    step.Worker
	// freeSince is when the step last became free to claim. invited is when it was last published, or
	// its claim renewed.
	freeSince, invited time.Time
	// failures are from the workers that have given the step back.
	failures []workflow.Failure
	// stuck is the latest failure of a worker that has made the step's model call but cannot hand in the result.
	// stuckSince is when that worker first failed.
	stuck      workflow.Failure
	stuckSince time.Time
	// waiting describes what the step is waiting for. said is the last such description that the user was shown.
	// waitingSince is when the wait began.
	waiting, said string
	waitingSince  time.Time
}

// NewDispatcher returns a dispatcher. The first server is the checkout's embedded one, and a second is the hub.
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
			d.status.Over = append(d.status.Over, d.status.Run)
			d.announce()
		}
	})
}

// Hears implements workflow.Queue.
func (d *Dispatcher) Hears() bool {
	return !slices.ContainsFunc(d.servers, func(s Server) bool { return !s.conn.IsConnected() })
}

// join announces the run on each server, listens for workers and starts the local worker. All of that needs the
// run's id, which arrives with the first board.
func (d *Dispatcher) join(b workflow.Board) {
	d.status = runStatus{Run: string(b.Run), Version: version, PRD: b.PRD, WantsOutput: d.watcher.WantsOutput()}
	if b.Replaces != "" {
		d.status.Over = []string{string(b.Replaces)}
	}
	for _, s := range d.servers {
		d.presences = append(d.presences, newPresence[WorkerStatus](s, runKeys+string(b.Run), workerKeys))
	}
	d.announce()
	for i, p := range d.presences {
		d.listen(p.server, b.Run)
		p.server.turnAwayOldWorkers(b.PRD)
		begin := sync.OnceFunc(func() {
			p.server.purge(d.ctx, allOf(b.Run)) // an earlier invocation may have sent its steps elsewhere
			if i == 0 {
				d.running.Go(func() { d.workLocally(b.Run) })
			}
		})
		d.running.Go(func() {
			p.keep(d.ctx, func() {
				begin()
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

// workLocally runs the worker inside the run's process. It pulls only from its own route, and the
// engine already limits how many steps are open.
func (d *Dispatcher) workLocally(run workflow.RunID) {
	own := []route{localRoute(run)}
	l := loop{
		server: d.servers[0], client: d, name: step.Local, own: own[0], jobs: math.MaxInt, renewEvery: heartbeat / 5,
		routes: func() []route { return own }, ended: func(*job) {},
	}
	_ = l.run(d.ctx)
	l.server.deleteConsumer(l.own) // its last pull would otherwise delay the server's shutdown
}

func (d *Dispatcher) announce() {
	for _, p := range d.presences {
		p.set(d.status)
	}
}

// askFor asks every worker to report whether it has a program on its PATH.
func (d *Dispatcher) askFor(program string) {
	if program != "" && !slices.Contains(d.status.Programs, program) {
		d.status.Programs = append(d.status.Programs, program)
		d.announce()
	}
}

// update calls change under the lock, and then makes sure that each open step's invitation is published to the
// right workers.
func (d *Dispatcher) update(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ctx.Err() != nil {
		return
	}
	change()
	f := fleetOf(d.board, d.presences)
	for _, p := range d.board.Steps {
		if s := d.open[p.ID]; !s.Early {
			d.place(f, s)
		}
	}
}

// fleet returns what is known of the workers on all servers.
func (d *Dispatcher) fleet() fleet {
	d.mu.Lock()
	defer d.mu.Unlock()
	return fleetOf(d.board, d.presences)
}

func (d *Dispatcher) place(f fleet, s *openStep) {
	i := Invitation{Step: s.ID, Task: s.TaskID, Kind: s.Kind, Workspace: s.Workspace, needs: f.needs(s)}
	if f.hopeless(s, i.needs) {
		abort := workflow.Abort{Step: s.ID, Failures: s.failures}
		d.running.Go(func() { _ = d.submit(d.ctx, abort) })
		return
	}
	i.Worker = f.choose(s, i.needs)
	i.Urgent = i.Urgent || s.Worker != "" // its worker may just need to hand in a saved answer
	to := localRoute(d.board.Run)
	if i.Worker != step.Local {
		to = routeTo(i.Worker)
		d.askFor(s.Program())
	}
	if i.Worker == "" {
		to = i.route()
		if !slices.ContainsFunc(d.status.Pools, func(n needs) bool { return n.route() == to }) {
			d.status.Pools = append(d.status.Pools, i.needs)
			d.announce()
		}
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
