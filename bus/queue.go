package bus

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

const (
	localHeartbeat = 200 * time.Millisecond
	// worthSaying is how long a step waits before the user is told why.
	worthSaying = 2 * time.Second
)

// Watcher follows the steps of a run, wherever they are done.
type Watcher interface {
	step.Progress
	// Waiting says what keeps a step from beginning.
	Waiting(task plan.TaskID, forWhat string)
	// WantsOutput reports whether remote workers should send the agent's raw output.
	WantsOutput() bool
}

// Queue hands a run's steps to workers: the one in this process, those connected to the store's socket, and
// those on a hub.
type Queue struct {
	home    step.Checkout
	watcher Watcher
	// lines holds the NATS connections: the local store's, then the hub's if there is one.
	lines []*nats.Conn

	ctx     context.Context
	submit  Submit
	running sync.WaitGroup

	mu       sync.Mutex
	board    workflow.Board
	roster   roster
	placed   map[step.ID]*placement
	programs []string
	// told is the JSON of the last broadcast to workers, kept to skip sending an unchanged one.
	told    []byte
	tickets map[string]*ticket
}

// placement records which workers may take a pending step.
type placement struct {
	to    []step.Worker
	since time.Time
	// said is the last reason that the user was given for the step's wait.
	said string
}

// Queue returns an empty queue. The link may be nil.
func (s *Store) Queue(link *Link, home step.Checkout, watcher Watcher) *Queue {
	q := &Queue{
		home: home, watcher: watcher, lines: []*nats.Conn{s.conn},
		roster: roster{workers: map[step.Worker]heard{}}, placed: map[step.ID]*placement{}, tickets: map[string]*ticket{},
	}
	if link != nil {
		q.lines = append(q.lines, link.work)
	}
	return q
}

// Start makes the queue pass workers' claims and results to submit. Call it before the first Post. The
// returned function interrupts the local worker's steps and waits for them.
func (q *Queue) Start(ctx context.Context, submit Submit) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	q.ctx, q.submit, q.roster.listening = ctx, submit, time.Now()
	q.running.Go(func() {
		ticker := time.NewTicker(repeatEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				q.update(func() { q.told = nil })
			}
		}
	})
	return func() {
		q.mu.Lock()
		cancel()
		q.mu.Unlock()
		q.running.Wait()
		for _, line := range q.lines {
			_ = line.FlushTimeout(time.Second) // deliver the final broadcast, so that workers can clean up
		}
	}
}

// Post implements workflow.Queue.
func (q *Queue) Post(b workflow.Board) {
	q.update(func() {
		if q.board.Run == "" {
			q.listen(string(b.Run))
		}
		q.board = b
	})
}

// Hears implements workflow.Queue.
func (q *Queue) Hears() bool {
	return !slices.ContainsFunc(q.lines, func(line *nats.Conn) bool { return !line.IsConnected() })
}

// update calls change under the lock, reassigns the pending steps, and broadcasts the offers if they changed.
func (q *Queue) update(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ctx.Err() != nil {
		return
	}
	if change(); q.board.Run == "" {
		return
	}
	if !q.Hears() {
		q.roster.listening = time.Now()
	}
	maps.DeleteFunc(q.placed, func(id step.ID, _ *placement) bool { return q.find(id) == nil })

	out := board{Format: workflow.FormatVersion, Run: string(q.board.Run), PRD: q.board.PRD, Seats: q.board.Seats, Over: q.board.Over, Replaces: string(q.board.Replaces)}
	plan := q.roster.plan(q.board)
	for _, p := range q.board.Steps {
		q.learnPrograms(p.Step)
		if p.Early {
			continue
		}
		if to := q.place(plan, p); len(to) > 0 && to[0] != step.Local {
			out.Offers = append(out.Offers, offer{Step: p.ID, Workspace: p.Workspace, For: to, Urgent: p.Urgent})
		}
	}
	out.Programs = q.programs
	if data, _ := json.Marshal(out); !slices.Equal(data, q.told) {
		q.told = data
		for _, line := range q.lines {
			_ = line.Publish(boardSubject, data)
		}
	}
}

// learnPrograms adds the executable that s needs to those that workers are asked about. For a step that calls
// no model it adds the agent's executable, so that the answers arrive before an agent step needs them.
func (q *Queue) learnPrograms(s step.Step) {
	if !s.Kind.Paid() {
		s.Kind = step.Preflight
	}
	if program := s.Program(); program != "" && !slices.Contains(q.programs, program) {
		q.programs = append(q.programs, program)
	}
}

// place returns the workers that may take a step. If the choice is the local worker, it also starts the step.
func (q *Queue) place(plan *seating, p workflow.Posting) []step.Worker {
	at := q.placed[p.ID]
	if at == nil {
		at = &placement{since: time.Now()}
		q.placed[p.ID] = at
	}
	if slices.Equal(at.to, []step.Worker{step.Local}) {
		return at.to
	}
	var waiting string
	if at.to, waiting = plan.choose(p, at.to); slices.Equal(at.to, []step.Worker{step.Local}) {
		q.running.Go(func() { q.workLocally(p.Step) })
		return at.to
	}
	if !q.Hears() {
		waiting = "the hub to answer again"
	}
	if waiting == "" {
		at.since, at.said = time.Now(), ""
	} else if waiting != at.said && time.Since(at.since) > worthSaying {
		at.said = waiting
		q.watcher.Waiting(p.TaskID, waiting)
	}
	return at.to
}

func (q *Queue) workLocally(s step.Step) {
	claimed := q.submit(q.ctx, workflow.Claim{Step: s.ID, Worker: step.Local})
	if !granted(claimed) {
		// Another worker claimed the step first. Forget the assignment, in case that worker loses it.
		q.mu.Lock()
		defer q.mu.Unlock()
		delete(q.placed, s.ID)
		return
	}
	_ = carrier{name: step.Local, submit: q.submit, executor: q.home, heartbeat: localHeartbeat}.carry(q.ctx, q.ctx, s, claimed)
}

func (q *Queue) find(id step.ID) *workflow.Posting {
	for i, p := range q.board.Steps {
		if p.ID == id {
			return &q.board.Steps[i]
		}
	}
	return nil
}
