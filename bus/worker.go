package bus

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// forgetAfter is how long a worker keeps trying to submit a result to a silent run. If the run returns later,
// it offers the step again, and a paid call's answer is reused from disk.
const forgetAfter = time.Hour

// Worker takes steps from the runs on a hub, or in a store.
type Worker struct {
	Name   step.Worker
	Labels []string
	// Jobs is how many tasks the worker takes at once.
	Jobs int
	// PRD, if set, is the path of the only PRD that the worker takes steps from.
	PRD  string
	Host step.WorkerDir
	// Began and Ended are called for each step. Ended's error, if any, is why the run did not get its result.
	Began func(step.Header)
	Ended func(step.Header, error)
	// Closing Drain makes the worker finish its current steps and take no more. Closing Cut also interrupts
	// them.
	Drain, Cut <-chan struct{}
}

// Work has a worker serve the hub until it has drained or ctx ends.
func (l *Link) Work(ctx context.Context, w Worker) error { return work(ctx, l.work, w) }

// Work has a worker serve the store's runs until it has drained or ctx ends.
func (s *Store) Work(ctx context.Context, w Worker) error { return work(ctx, s.conn, w) }

// shift is the state of a running Worker. Only the loop in work touches its plain maps, so they need no lock.
type shift struct {
	Worker
	conn     *nats.Conn
	process  string
	draining bool
	// outranked is when a run began refusing this worker because another process has the same name.
	outranked time.Time
	// replaced are the runs that a reset is known to have ended.
	replaced map[string]bool
	runs     map[string]*knownRun
	errands  map[step.ID]*errand
	// waiting is when each offered step was first seen. The oldest is taken first, so that no run starves.
	waiting map[step.ID]time.Time
	ended   chan *errand
	said    []byte
	// has caches which programs are on PATH. It is cleared on every tick.
	has map[string]bool
	// tasks waits for the goroutines that run steps. inHand maps a running step's ID to its *errand.
	tasks  sync.WaitGroup
	inHand sync.Map
	// workspaces holds a mutex for each workspace, as a step that the run took back may still be running
	// there.
	workspaces sync.Map
}

type knownRun struct {
	board
	at time.Time
}

type seat struct {
	run       string
	workspace int
}

func work(ctx context.Context, conn *nats.Conn, w Worker) error {
	s := &shift{
		Worker: w, conn: conn, process: rand.Text()[:8], replaced: map[string]bool{}, ended: make(chan *errand),
		runs: map[string]*knownRun{}, errands: map[step.ID]*errand{}, waiting: map[step.ID]time.Time{}, has: map[string]bool{},
	}
	boards := make(chan *nats.Msg, 4096)
	sub, err := conn.ChanSubscribe(boardSubject, boards)
	if err != nil {
		return err
	}
	defer sub.Unsubscribe() //nolint:errcheck // the connection may have gone first
	defer s.tasks.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	working, cut := context.WithCancel(ctx)
	defer cut()
	ticker := time.NewTicker(repeatEvery)
	defer ticker.Stop()

	for !s.draining || len(s.errands) > 0 {
		select {
		case msg := <-boards:
			s.read(msg)
		case e := <-s.ended:
			s.end(e)
		case <-ticker.C:
			s.said = nil
			clear(s.has)
		case <-s.Drain:
			s.draining, s.Drain = true, nil
		case <-s.Cut:
			s.draining, s.Cut = true, nil
			cut()
		case <-ctx.Done():
			return ctx.Err()
		}
		// Read all queued broadcasts first, so that free job slots are counted from the runs' latest state.
		for len(boards) > 0 {
			s.read(<-boards)
		}
		s.letGo()
		s.sayHello() // before claiming, since a run refuses workers that it has not heard from
		s.takeOffers(ctx, working)
	}
	_ = conn.FlushTimeout(time.Second)
	return nil
}

func (s *shift) read(msg *nats.Msg) {
	// Ignore forged broadcasts. Another worker could make the object store send a reply to this subject, but
	// such a message has headers or a different subject.
	if msg.Subject != boardSubject || len(msg.Header) > 0 {
		return
	}
	var b board
	if json.Unmarshal(msg.Data, &b) != nil || b.Format != workflow.FormatVersion || s.PRD != "" && b.PRD != s.PRD {
		return
	}
	if !s.hears(b.Run) {
		s.said = nil
	}
	s.runs[b.Run] = &knownRun{b, time.Now()}
	if b.Replaces != "" && !s.replaced[b.Replaces] {
		s.replaced[b.Replaces], s.runs[b.Replaces] = true, &knownRun{board{Over: true}, time.Now()}
	}
}

func (s *shift) end(e *errand) {
	delete(s.errands, e.id)
	switch {
	case !errors.Is(e.err, errTwin):
		s.outranked = time.Time{}
	case s.outranked.IsZero():
		s.outranked = time.Now()
	case time.Since(s.outranked) > absentAfter: // too long for the other process to be this worker before a restart
		s.outranked = time.Now().Add(forgetAfter)
		s.Ended(step.Header{ID: e.id}, e.err)
	}
}

func (s *shift) silence(run string) time.Duration {
	if r := s.runs[run]; r != nil {
		return time.Since(r.at)
	}
	return forgetAfter
}

func (s *shift) hears(run string) bool { return s.silence(run) < absentAfter }

// letGo abandons the steps of runs that have finished or been silent too long, and forgets those runs.
func (s *shift) letGo() {
	patience := forgetAfter
	if s.draining {
		patience = absentAfter
	}
	busy := map[string]bool{}
	for _, e := range s.errands {
		busy[e.run] = true
		if r := s.runs[e.run]; r != nil && r.Over {
			e.giveUp(errOver)
		} else if s.silence(e.run) >= patience && !e.executing.Load() {
			e.giveUp(errKept)
		}
	}
	for name, r := range s.runs {
		switch {
		case busy[name]:
		case r.Over:
			delete(s.runs, name)
			s.Host.Clear(name)
		case s.silence(name) >= forgetAfter:
			delete(s.runs, name)
		}
	}
}

// seats returns the workspaces that occupy this worker's job slots. For a silent run, only those with a step
// still executing count.
func (s *shift) seats() map[seat]bool {
	seats := map[seat]bool{}
	for name, r := range s.runs {
		for workspace, worker := range r.Seats {
			if worker == s.Name && s.hears(name) {
				seats[seat{name, workspace}] = true
			}
		}
	}
	for _, e := range s.errands {
		if e.executing.Load() || s.hears(e.run) {
			seats[e.seat] = true
		}
	}
	return seats
}

func (s *shift) takeOffers(ctx, working context.Context) {
	var offers []offer
	waiting := map[step.ID]time.Time{}
	for name, r := range s.runs {
		for _, o := range r.Offers {
			if !s.draining && s.hears(name) && s.errands[o.Step] == nil && o.Step.Run() == name && slices.Contains(o.For, s.Name) {
				if offers, waiting[o.Step] = append(offers, o), s.waiting[o.Step]; waiting[o.Step].IsZero() {
					waiting[o.Step] = time.Now()
				}
			}
		}
	}
	s.waiting = waiting
	slices.SortFunc(offers, func(a, b offer) int { return waiting[a.Step].Compare(waiting[b.Step]) })
	seats := s.seats()
	for _, o := range offers {
		at := seat{o.Step.Run(), o.Workspace}
		if !seats[at] && len(seats) >= s.Jobs && !o.Urgent {
			continue
		}
		seats[at] = true
		// Drop the offer. If the claim fails, the run's next broadcast repeats it.
		r := s.runs[at.run]
		r.Offers = slices.DeleteFunc(r.Offers, func(other offer) bool { return other.Step == o.Step })
		s.begin(ctx, working, &errand{shift: s, seat: at, id: o.Step})
	}
}

func (s *shift) begin(ctx, working context.Context, e *errand) {
	errandCtx, giveUp := context.WithCancelCause(ctx)
	e.giveUp, s.errands[e.id] = giveUp, e
	s.tasks.Go(func() {
		work, cut := context.WithCancel(errandCtx)
		defer context.AfterFunc(working, cut)()
		var header step.Header
		if header, e.err = e.do(errandCtx, work); e.err != nil && errandCtx.Err() != nil {
			e.err = context.Cause(errandCtx)
		}
		if header.ID != "" && !errors.Is(e.err, errOver) {
			s.Ended(header, e.err)
		}
		giveUp(nil)
		select {
		case s.ended <- e:
		case <-ctx.Done():
		}
	})
}

var (
	errOver = errors.New("its run is over")
	errKept = errors.New("its run cannot be reached; a paid call's answer is kept for when it can")
)

func (s *shift) sayHello() {
	h := hello{Format: workflow.FormatVersion, Name: s.Name, Process: s.process, Labels: s.Labels, PRD: s.PRD, Seats: map[string]int{}}
	if !s.draining {
		h.Jobs = s.Jobs
	}
	for at := range s.seats() {
		h.Seats[at.run]++
	}
	programs := map[string]bool{}
	for _, r := range s.runs {
		for _, program := range r.Programs {
			if _, looked := s.has[program]; !looked {
				s.has[program] = s.Host.Has(program)
			}
			if s.has[program] {
				programs[program] = true
			}
		}
	}
	h.Programs = slices.Sorted(maps.Keys(programs))
	if data, _ := json.Marshal(h); !slices.Equal(data, s.said) {
		s.said = data
		_ = s.conn.Publish(helloSubject, data)
	}
}
