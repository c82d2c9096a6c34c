package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

const (
	// After failing at a step, a worker takes no new task for firstRest. The pause doubles with each further
	// failure, up to longestRest, until a step succeeds.
	firstRest   = 5 * time.Second
	longestRest = 2 * time.Minute
	// forgetAfter is how long a worker tries to hand a result to an absent run. A paid call's answer
	// stays on disk, and is used if the run comes back later.
	forgetAfter = time.Hour
)

var (
	errRunOver   = errors.New("its run is over")
	errRunAbsent = errors.New("its run cannot be reached; a paid call's answer is kept for when it can")
	errNameTaken = errors.New("another worker has this one's name, and gets its steps; stop this one, and delete the file `name` in its --dir")
)

// Worker describes a worker in a process of its own.
type Worker struct {
	Name   step.Worker
	Labels []string
	// Jobs is how many tasks the worker takes at once.
	Jobs int
	// PRD, if set, is the path of the only PRD that the worker takes steps from.
	PRD string
	Dir interface {
		step.WorkerDir
		// HasCall reports whether the step's model call was begun here, by this process or an earlier one.
		HasCall(id step.ID) bool
	}
	// Began is called for each step that the worker has claimed. Warn is called for anything that goes wrong.
	Began func(step.Header)
	Warn  func(error)
	// Closing Drain makes the worker finish its current steps and take no more. Closing Cut also interrupts
	// them.
	Drain, Cut <-chan struct{}
}

// remoteWorker is a worker in a process of its own. It watches the live runs to decide which routes its loop pulls
// from.
type remoteWorker struct {
	Worker
	server   Server
	presence *presence[runStatus]

	// The rest belongs to the loop's goroutine.
	loop   loop
	status WorkerStatus
	// lookedAt is when status.Programs was last emptied, so that a newly installed program is found.
	lookedAt  time.Time
	rest      time.Duration
	restUntil time.Time
	// cleared has a key for each run that is over. The value is true once the run's files have been removed.
	cleared map[string]bool
	// warned holds the text of each warning that warnOnce has given.
	warned map[string]bool
}

// Work runs a worker for the runs on a server. It returns when ctx ends, or when Drain or Cut has been closed and
// the worker's steps have ended.
func Work(ctx context.Context, s Server, worker Worker) error {
	w := &remoteWorker{
		Worker: worker, server: s, cleared: map[string]bool{}, warned: map[string]bool{},
		presence: newPresence[runStatus](s, workerKeys+token(worker.Name), runKeys),
		status: WorkerStatus{
			Name: worker.Name, Version: version, Labels: append([]string{}, worker.Labels...), State: ready, Jobs: worker.Jobs, PRD: worker.PRD,
		},
	}
	w.loop = loop{
		server: s, client: w, name: w.Name, own: routeTo(w.Name), jobs: w.Jobs, renewEvery: heartbeat,
		drain: w.Drain, cut: w.Cut, wake: w.presence.changed, routes: w.routes, ended: w.ended,
	}
	w.presence.exclusive = true
	w.presence.set(w.status)

	ctx, stop := context.WithCancel(ctx)
	var present sync.WaitGroup
	present.Go(func() { w.presence.keep(ctx, func() {}) })
	err := w.loop.run(ctx)
	stop()
	present.Wait()
	w.presence.leave(false)
	return err
}

// routes brings the worker up to date with the runs, and returns the routes to pull from.
func (w *remoteWorker) routes() []route {
	v := w.presence.look()
	runs := w.liveRuns(v)
	w.letGo(runs)
	w.updateStatus(runs)
	// A key left by this worker's previous process would have expired by now, so another worker has the name.
	if !v.holds && v.followed > absentAfter+2*heartbeat {
		w.warnOnce(errNameTaken)
	}
	if !v.holds || w.loop.draining {
		return nil
	}
	routes := []route{w.loop.own}
	for _, r := range runs {
		for _, pool := range r.Pools {
			if w.status.takes(pool) {
				routes = append(routes, pool.route())
			}
		}
	}
	return routes
}

// liveRuns returns the runs that this worker can serve, and notes those that are over.
func (w *remoteWorker) liveRuns(v view[runStatus]) map[string]runStatus {
	runs := map[string]runStatus{}
	for _, other := range v.others {
		switch r := other.status; {
		case time.Since(other.at) > absentAfter, w.PRD != "" && r.PRD != w.PRD:
		case r.Version != version:
			w.warnOnce(fmt.Errorf("run %s uses another version of Tenaz (protocol %s, not %s), so this worker cannot help it; give both the same one",
				r.Run, r.Version, version))
		default:
			for _, run := range r.Over {
				if !w.cleared[run] {
					w.cleared[run] = false
				}
			}
			if !slices.Contains(r.Over, r.Run) {
				runs[r.Run] = r
				delete(w.cleared, r.Run)
			}
		}
	}
	return runs
}

func (w *remoteWorker) warnOnce(err error) {
	if !w.warned[err.Error()] {
		w.warned[err.Error()] = true
		w.Warn(err)
	}
}

// letGo abandons the jobs of runs that are over or long absent, and removes the files of those that are over.
func (w *remoteWorker) letGo(runs map[string]runStatus) {
	patience := forgetAfter
	if w.loop.draining {
		patience = absentAfter
	}
	busy := map[string]bool{}
	for id, j := range w.loop.running {
		busy[id.Run()] = true
		_, live := runs[id.Run()]
		switch _, over := w.cleared[id.Run()]; {
		case live:
			j.runSeen = time.Now()
		case over:
			j.abandon(errRunOver)
		case time.Since(j.runSeen) > patience && !j.executing.Load():
			j.abandon(errRunAbsent)
		}
	}
	for run, done := range w.cleared {
		if !done && !busy[run] {
			w.cleared[run] = true
			w.Dir.Clear(run)
		}
	}
}

func (w *remoteWorker) updateStatus(runs map[string]runStatus) {
	if time.Since(w.lookedAt) > heartbeat {
		w.lookedAt, w.status.Programs = time.Now(), map[string]bool{}
	}
	for _, r := range runs {
		for _, program := range r.Programs {
			if _, looked := w.status.Programs[program]; !looked {
				w.status.Programs[program] = onPath(program)
			}
		}
	}
	switch w.status.Load = w.loop.load(); {
	case w.loop.draining:
		w.status.State = draining
	case time.Now().Before(w.restUntil):
		w.status.State = resting
	default:
		w.status.State = ready
	}
	w.presence.set(w.status)
}

func (w *remoteWorker) ended(j *job) {
	switch {
	case !j.claimed, errors.Is(j.err, errRunOver):
	case j.err == nil:
		w.rest = 0
	case j.failed:
		w.rest = min(max(2*w.rest, firstRest), longestRest)
		w.restUntil = time.Now().Add(w.rest)
		w.status.LastError = firstLine(j.err.Error())
		w.status.LastErrorAt = time.Now().UTC()
		w.Warn(fmt.Errorf("could not do step %s, and takes no new task for %s: %w", j.Step, w.rest, j.err))
	default:
		w.Warn(fmt.Errorf("step %s: %w", j.Step, j.err))
	}
}
