package workflow

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func generate(tb testing.TB, seed uint64) *world {
	r := rand.New(rand.NewPCG(seed, 1))
	scripts := map[string]script{}
	var tasks []string
	for i := range 1 + r.IntN(5) {
		name := string(rune('a' + i))
		s := script{pick(r, "green", "red", "red", "red")}
		for range 1 + r.IntN(3) {
			s = append(s, pick(r, "", "", "", "", "transient ", "usage_limit ", "login ", "transient session_lost ")+
				pick(r, "green", "green", "green", "red", "red", "red2", "frozen", "uncovered", "lost", "doubted", "blocked"))
		}
		scripts[name] = s
		for dep := range i {
			if r.IntN(3) == 0 {
				name += ":" + string(rune('a'+dep))
			}
		}
		tasks = append(tasks, name)
	}
	r.Shuffle(len(tasks), func(i, j int) { tasks[i], tasks[j] = tasks[j], tasks[i] })
	w := newWorld(tb, scripts, tasks...)
	w.begin.Settings.Defaults.MaxAttempts = 1 + r.IntN(4)
	if r.IntN(2) == 0 {
		w.reasons(pick(r, "", step.RetryWithGuidance, step.SuggestHeal, step.HaltTask))
		w.begin.Settings.Reason.MaxReasonerCallsPerRun = pick(r, 2, 20)
	}
	w.begin.Settings.Defaults.MaxTotalIterations = pick(r, 0, 0, 0, 4)
	w.begin.Settings.Defaults.MaxCostUSD = pick(r, 0.0, 0, 0, 6)
	w.begin.Settings.Defaults.OnFailure = pick(r, config.Keep, config.Shelve)
	if r.IntN(8) == 0 {
		w.gate.Command = &step.Check{}
	}
	w.begin.Settings.Defaults.Escalate = r.IntN(2) == 0
	w.begin.Settings.Roles.Executor.Fallback = []config.Provider{config.Codex, config.Gemini}[:r.IntN(3)]
	if r.IntN(2) == 0 {
		w.begin.Settings.Roles.Reviewer.Provider, w.objections = config.Codex, map[plan.TaskID]int{}
		for _, t := range w.begin.Plan.Tasks {
			w.objections[t.ID] = r.IntN(4) - 1
		}
	}
	return w
}

// over reports whether giving the same command again would do nothing new.
func (w *world) over() bool {
	ended := w.engine.state.ended
	return ended != nil && ended.Outcome != Paused && ended.Outcome != Interrupted
}

// end describes all of a finished run that faults must not change.
func (w *world) end() string {
	s, err := replay(w.history)
	if err != nil {
		w.tb.Fatal(err)
	}
	var b strings.Builder
	fmt.Fprintln(&b, s.ended.Outcome, s.iterations, s.reasonerCalls, w.calls, s.Tree)
	if s.spent.CostUSD != nil {
		fmt.Fprintln(&b, "cost", *s.spent.CostUSD)
	}
	for _, t := range s.order {
		fmt.Fprintln(&b, t.ID, t.status, t.attempts, t.reason, t.repeats, t.shelf != nil)
	}
	for _, e := range s.Leftovers {
		fmt.Fprintln(&b, "left", e.Task, e.Base, e.Left)
	}
	finished := map[step.ID]bool{}
	for _, e := range w.history {
		switch {
		case e.Finished != nil && finished[e.Finished.Step]:
			w.tb.Fatalf("step %s has two results", e.Finished.Step)
		case e.Finished != nil:
			finished[e.Finished.Step] = true
		case e.Judged != nil, e.Stalled != nil, e.Settled != nil:
			fmt.Fprint(&b, story([]Event{e}), ";")
		}
	}
	return b.String()
}

// storm runs a world to its end through every kind of fault.
type storm struct {
	*world
	r *rand.Rand
	// inFlight are reports on their way, which may come late, twice or out of order.
	inFlight []Command
	faults   map[string]int
	// meddle, if set, is called before each gust, and may act as a person would.
	meddle func() error
}

func (s *storm) blow() {
	s.restart()
	for i := 0; !s.over(); i++ {
		if i > 100_000 {
			s.tb.Fatalf("the run does not end: %s", story(s.history))
		}
		if err := s.gust(); errors.Is(err, errCrash) || s.engine.state.ended != nil && !s.over() {
			s.restart()
		} else if err != nil {
			s.tb.Fatal(err)
		}
	}
}

func (s *storm) restart() {
	for {
		refusal, err := s.boot()
		if !errors.Is(err, errCrash) {
			s.must(refusal, err)
			return
		}
	}
}

func (s *storm) gust() error {
	var err error
	if s.meddle != nil {
		if err = s.meddle(); err != nil || s.engine.state.ended != nil {
			return err
		}
	}
	switch roll := s.r.IntN(100); {
	case roll < 2:
		s.faults["crash"]++
		return errCrash
	case roll < 5:
		s.faults["crash in an append"]++
		s.failAppend = pick(s.r, beforeWrite, afterWrite)
	case roll < 6:
		s.faults["stop"]++
		_, err = s.submit(Stop{Now: s.r.IntN(2) == 0})
	case roll < 8:
		s.faults["lost queue"]++
		board := s.board
		s.board, s.offers = Board{}, nil
		s.Post(board)
	case roll < 10:
		s.faults["silence"]++
		for i := 0; i <= int(Lease/tickEvery) && err == nil; i++ {
			err = s.engine.tick(s.tb.Context())
		}
	case len(slices.DeleteFunc(slices.Clone(s.engine.state.open), func(o *openStep) bool { return o.Placement != step.InPlace || o.Kind == step.Reconcile })) > 1:
		s.tb.Fatalf("two steps have the user's tree: %s", story(s.history))
	case roll < 50 && len(s.inFlight) > 0:
		return s.deliver()
	case len(s.offers) > 0:
		return s.takeOffer()
	default:
		s.now = s.now.Add(3 * time.Minute)
		_, err = s.submit(tick{})
	}
	return err
}

func (s *storm) takeOffer() error {
	offer, worker := s.offers[0], pick(s.r, step.Local, "near", "far")
	if o := s.engine.state.findOpen(offer.ID); o != nil && o.worker != "" {
		worker = o.worker
	}
	if s.r.IntN(10) > 0 {
		s.take() // or else it is delivered twice
	}
	refusal, err := s.submit(Claim{offer.ID, worker})
	if err != nil || errors.Is(refusal, ErrNotYours) {
		return err
	}
	result := step.Result{Step: offer.ID, Worker: worker, Tree: s.tree(), Interrupted: true, Called: &step.Called{}}
	if offer.Placement == step.Isolated {
		result.Tree = offer.Input
	}
	if _, answered := s.receipts[offer.ID]; refusal == nil || answered {
		result = s.execute(offer, worker)
	} else if offer.Kind.Paid() {
		s.receipts[offer.ID] = result
	}
	s.inFlight = append(s.inFlight, Finish(result))
	return nil
}

func (s *storm) deliver() error {
	i := s.r.IntN(len(s.inFlight))
	report := s.inFlight[i]
	if i > 0 {
		s.faults["reordered result"]++
	}
	if s.r.IntN(3) > 0 {
		s.inFlight = append(s.inFlight[:i], s.inFlight[i+1:]...)
	}
	refusal, err := s.submit(report)
	if refusal != nil {
		s.faults["late or duplicate result"]++
	}
	return err
}

// seeds returns how many seeds to simulate: all of them, or a twentieth under `go test -short`.
func seeds(all uint64) uint64 {
	if testing.Short() {
		return all / 20
	}
	return all
}

func TestFaultsChangeNoOutcome(t *testing.T) {
	t.Parallel()
	faults := map[string]int{}
	for seed := range seeds(10_000) {
		calm := generate(t, seed)
		for calm.engine == nil || !calm.over() {
			calm.must(calm.boot())
			calm.finish()
		}
		stormy := storm{world: generate(t, seed), r: rand.New(rand.NewPCG(seed, 2)), faults: faults}
		stormy.blow()
		if want, got := calm.end(), stormy.end(); got != want {
			t.Fatalf("seed %d\ncalm:\n%s\n%s\nstormy:\n%s\n%s", seed, want, story(calm.history), got, story(stormy.history))
		}
	}
	if len(faults) != 7 {
		t.Errorf("not every kind of fault was met: %v", faults)
	}
	t.Log(faults)
}

func TestJobsAndFaultsChangeNoStatus(t *testing.T) {
	t.Parallel()
	uncapped := func(seed uint64, jobs int) *world {
		w := generate(t, seed)
		// Which task meets a cap depends on the order.
		settings := &w.begin.Settings
		settings.Defaults.MaxTotalIterations, settings.Defaults.MaxCostUSD, settings.Reason.MaxReasonerCallsPerRun = 0, 0, 100
		settings.Defaults.Jobs = jobs
		return w
	}
	standing := func(w *world) string {
		text := fmt.Sprint(w.engine.state.ended.Outcome, w.calls)
		for _, t := range w.engine.state.order {
			text += fmt.Sprint(t.ID, t.status, t.attempts, t.reason)
		}
		return text
	}
	for seed := range seeds(2000) {
		serial := uncapped(seed, 1)
		for serial.engine == nil || !serial.over() {
			serial.must(serial.boot())
			serial.finish()
		}
		stormy := storm{world: uncapped(seed, 1+int(seed%3)), r: rand.New(rand.NewPCG(seed, 2)), faults: map[string]int{}}
		stormy.workspaces = true
		stormy.blow()
		if want, got := standing(serial), standing(stormy.world); got != want {
			t.Fatalf("seed %d\n%s\n%s\n%s", seed, want, got, story(stormy.history))
		}
	}
}
