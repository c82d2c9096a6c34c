package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// script says how a task's work goes: first its pre-flight, then each attempt.
// The last entry repeats. An entry is words: any faults that come first, then
// one of green, red, red2 (another failure), frozen, uncovered, lost (a guard
// fails), doubted (a finding) or blocked.
type script []string

func (s script) at(attempt int) []string { return strings.Fields(s[min(attempt, len(s)-1)]) }

// world stands in for everything around an engine: its history, queue, clock,
// and workers whose results follow from scripts.
type world struct {
	tb      testing.TB
	begin   Begin
	scripts map[plan.TaskID]script
	gate    step.Completed
	// ignored is the state of the user's ignored files.
	ignored step.IgnoredStamp
	// clashes is how many of each task's merges conflict.
	clashes map[plan.TaskID]int
	// workspaces gives tasks workspaces even with one job. Without it such a run is in place.
	workspaces bool
	// branch is the one that is checked out.
	branch step.Branch
	// reply is the reasoner's, to a step.
	reply func(step.Step) *step.Diagnosis
	// objections is how many of each task's reviews object, from the first. Below zero, the reviewer fails.
	objections map[plan.TaskID]int
	// reworked says that people have asked for work to be done again, so an attempt may have more calls.
	reworked bool
	// models are those of the agent calls so far.
	models []string

	now     time.Time
	engine  *Engine
	history []Event
	board   Board
	offers  []step.Step
	deaf    bool
	// failAppend makes the next append a crash, before or after it reaches the disk.
	failAppend crashPoint

	// receipts are what supervisors keep: a paid step is answered from here twice.
	receipts map[step.ID]step.Result
	calls    map[string]int // to the model, by task and attempt
	edits    int
}

type crashPoint int

const (
	noCrash crashPoint = iota
	beforeWrite
	afterWrite
)

var errCrash = errors.New("crash")

// newWorld takes tasks as "a", or "b:a" for one that depends on a.
func newWorld(tb testing.TB, scripts map[string]script, tasks ...string) *world {
	w := &world{
		tb: tb, scripts: map[plan.TaskID]script{}, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
		receipts: map[step.ID]step.Result{}, calls: map[string]int{},
	}
	w.begin.Run, w.begin.Settings = "run", config.Default()
	w.begin.Settings.Roles.Executor.Provider = config.Anthropic
	for _, spec := range tasks {
		names := strings.Split(spec, ":")
		t := plan.Task{ID: plan.TaskID(names[0]), Effort: "low", Criteria: []plan.Criterion{{Hints: []plan.Hint{{Kind: plan.Shell, Text: "shell: x"}}}}}
		for _, dep := range names[1:] {
			t.DependsOn = append(t.DependsOn, plan.TaskID(dep))
		}
		w.begin.Plan.Tasks, w.scripts[t.ID] = append(w.begin.Plan.Tasks, t), scripts[names[0]]
	}
	return w
}

// reasons turns the reasoner on, with one verdict for every stall. No verdict is a reply discarded.
func (w *world) reasons(verdict step.Verdict) {
	w.begin.Settings.Reason.Enabled = true
	w.reply = func(step.Step) *step.Diagnosis {
		if verdict == "" {
			return nil
		}
		return &step.Diagnosis{Verdict: verdict, Guidance: "look again"}
	}
}

func (w *world) Append(_ context.Context, events []Event) error {
	point := w.failAppend
	w.failAppend = noCrash
	if point != beforeWrite {
		w.history = append(w.history, events...)
	}
	if point != noCrash {
		return errCrash
	}
	return nil
}

// Post offers each step once, and again if it is taken back from its worker.
func (w *world) Post(b Board) {
	last := w.board
	w.board = b
	for _, p := range b.Steps {
		if !p.Early && !slices.ContainsFunc(last.Steps, func(was Posting) bool {
			return was.ID == p.ID && !was.Early && (was.Worker == "" || p.Worker != "")
		}) {
			w.offers = append(w.offers, p.Step)
		}
	}
}

func (w *world) Hears() bool { return !w.deaf }

// boot starts a new engine on the history, as a new process would.
func (w *world) boot() (refusal, err error) {
	state, err := replay(w.history)
	if err != nil {
		w.tb.Fatal(err)
	}
	w.board, w.offers = Board{}, nil
	w.begin.Options.InPlace = ""
	if o := w.begin.Options; o.JobCount(w.begin.Settings) == 1 && !o.Remote && !w.workspaces {
		w.begin.Options.InPlace = InPlaceFlag
	}
	w.engine = NewEngine(state, w, w, func() time.Time { return w.now }, func([]Event) {})
	return w.submit(w.begin)
}

func (w *world) submit(c Command) (refusal, err error) {
	return w.engine.handle(context.Background(), c)
}

func (w *world) must(refusal, err error) {
	w.tb.Helper()
	if refusal != nil || err != nil {
		w.tb.Fatal(refusal, err)
	}
}

func (w *world) take() step.Step {
	s := w.offers[0]
	w.offers = w.offers[1:]
	return s
}

// work does the next step, or lets a minute pass if there is none.
func (w *world) work() {
	w.tb.Helper()
	if len(w.offers) == 0 {
		w.now = w.now.Add(time.Minute)
		w.must(w.submit(tick{}))
		return
	}
	s := w.take()
	w.must(w.submit(Claim{s.ID, step.Local}))
	w.must(w.submit(Finish(w.execute(s, step.Local))))
}

// workUntil stops with a step of the kind on offer.
func (w *world) workUntil(kind step.Kind) {
	w.tb.Helper()
	for len(w.offers) == 0 || w.offers[0].Kind != kind {
		if w.engine.state.ended != nil {
			w.tb.Fatalf("no %s step in: %s", kind, story(w.history))
		}
		w.work()
	}
}

func (w *world) finish() {
	w.tb.Helper()
	for i := 0; w.engine.state.ended == nil; i++ {
		if i > 10_000 {
			w.tb.Fatalf("the run does not end: %s", story(w.history))
		}
		w.work()
	}
}

// run is one undisturbed invocation. It returns that invocation's story.
func (w *world) run() string {
	w.tb.Helper()
	from := len(w.history)
	w.must(w.boot())
	w.finish()
	// What is replayed has been through JSON.
	data, err := json.Marshal(w.history)
	w.history = nil
	if err := errors.Join(err, json.Unmarshal(data, &w.history)); err != nil {
		w.tb.Fatal(err)
	}
	return story(w.history[from:])
}

func (w *world) tree() step.Tree { return step.Tree(fmt.Sprint("tree", w.edits)) }

// left returns the tree that a step leaves.
func (w *world) left(s step.Step, r step.Result) step.Tree {
	switch {
	case s.Placement == step.InPlace:
		return w.tree()
	case s.Kind == step.Restore:
		return s.Apply.Left
	case s.Kind == step.Agent && r.Called.Fault == nil:
		return step.Tree("work of " + s.ID)
	}
	return s.Input
}

func (w *world) merge(s step.Step) *step.Merged {
	m := &step.Merged{Work: s.Merge.Work, Base: step.Base{Tree: w.tree()}}
	if s.Merge.Origin != w.tree() {
		m.Work = step.Tree("merge of " + s.ID)
	}
	if w.clashes[s.TaskID] > 0 {
		w.clashes[s.TaskID]--
		m.Base.Conflicts = []string{"file"}
		// Resolving it is a second call in the same attempt.
		delete(w.calls, fmt.Sprint(s.TaskID, s.Attempt))
	}
	return m
}

func (w *world) execute(s step.Step, worker step.Worker) step.Result {
	r, answered := w.receipts[s.ID]
	if !answered && s.Collect {
		r = step.Result{Step: s.ID, Tree: w.tree(), Interrupted: true, Called: &step.Called{}}
	} else if !answered {
		r = w.outcome(s)
		r.Step, r.Tree = s.ID, w.left(s, r)
	}
	if s.Kind.Paid() {
		w.receipts[s.ID] = r
	}
	r.Worker = worker
	return r
}

func (w *world) outcome(s step.Step) step.Result {
	switch s.Kind {
	case step.Reconcile:
		return step.Result{Ignored: w.ignored, Reconciled: &step.Reconciled{Unaccepted: s.Reconcile.Unaccepted, Branch: new(w.branch)}}
	case step.Merge:
		return step.Result{Merged: w.merge(s)}
	case step.Land:
		if *s.Branch != w.branch {
			return step.Result{Applied: &step.Applied{OtherBranch: new(w.branch)}}
		}
		w.edits++
		fallthrough
	case step.Apply, step.Restore:
		return step.Result{Applied: &step.Applied{Done: *s.Apply}}
	case step.Recheck, step.Complete:
		return step.Result{Ignored: w.ignored, Completed: new(w.gate)}
	case step.Diagnose, step.Learn:
		key := fmt.Sprint(s.TaskID, s.Attempt, s.Purpose)
		if w.calls[key]++; w.calls[key] > 1 && !w.reworked {
			w.tb.Fatalf("%s was paid for twice: %s", key, story(w.history))
		}
		return step.Result{Called: &step.Called{Usage: step.Usage{CostUSD: new(0.25)}}, Reasoned: &step.Reasoned{Diagnosis: w.reply(s), Lesson: &step.Learned{}}}
	case step.Review:
		return w.review(s)
	case step.Publish:
		return step.Result{Published: &step.Published{}}
	case step.Agent:
		return step.Result{Called: w.call(s)}
	default: // the checks and the gates follow the task's script
	}
	words := w.scripts[s.TaskID].at(w.lastWorked(s.TaskID))
	verdict := words[len(words)-1]
	switch s.Kind {
	case step.Coverage:
		return step.Result{Covered: &step.Covered{Red: verdict == "uncovered"}}
	case step.Guard:
		found := []step.Finding{{Guard: config.TestLost}}
		return step.Result{Gated: map[string]*step.GateResult{"lost": {Failures: found}, "doubted": {Findings: found}, "green": {}}[verdict]}
	default: // a pre-flight or a verify
	}
	c := &step.Checked{Base: s.Base, Checks: []step.Check{{Hint: "shell: x", Passed: true}}}
	if s.Kind == step.Preflight {
		c.Base.Tree = w.left(s, step.Result{})
		for _, e := range s.Preflight.Leftovers {
			c.Suspect = c.Suspect || e.Task == s.TaskID
		}
	}
	switch verdict {
	case "red", "red2", "blocked":
		c.Checks[0] = step.Check{Hint: "shell: x", Reason: plan.NonZeroExit, FailingTests: []string{verdict}, Stdout: step.Output{Text: string(s.ID)}}
	case "frozen":
		c.Violations = []string{"x_test.go"}
	}
	return step.Result{Checked: c}
}

func (w *world) review(s step.Step) step.Result {
	key := fmt.Sprint(s.TaskID, " reviews")
	if earlier, ok := w.receipts[step.ID(key)]; ok && earlier.Tree == s.Input && !w.reworked {
		w.tb.Fatalf("the review of %s was paid for twice: %s", s.Input, story(w.history))
	}
	w.receipts[step.ID(key)] = step.Result{Tree: s.Input}
	r := step.Result{Called: &step.Called{Usage: step.Usage{CostUSD: new(0.5)}}, Reasoned: &step.Reasoned{}}
	switch w.calls[key]++; {
	case w.objections[s.TaskID] < 0:
		r.Reasoned.Discarded = "it failed"
	case w.calls[key] <= w.objections[s.TaskID]:
		r.Reasoned.Objections = []step.Finding{{Guard: step.ReviewerObjects, Message: "a case is missing"}}
	}
	return r
}

// lastWorked returns the last attempt whose agent got to its end.
func (w *world) lastWorked(task plan.TaskID) int {
	attempt := 0
	for w.calls[fmt.Sprint(task, attempt+1)] >= len(w.scripts[task].at(attempt+1)) {
		attempt++
	}
	return attempt
}

func (w *world) call(s step.Step) *step.Called {
	key, words := fmt.Sprint(s.TaskID, s.Attempt), w.scripts[s.TaskID].at(s.Attempt)
	w.models = append(w.models, s.Model.String())
	if len(s.Agent.Objections) > 0 {
		key, words = fmt.Sprint(s.TaskID, " answers the reviewer"), words[len(words)-1:]
	}
	if w.calls[key] == len(words) && (w.reworked || len(s.Agent.Notes) > 0) {
		w.calls[key]--
	}
	if w.calls[key]++; w.calls[key] > len(words) {
		w.tb.Fatalf("attempt %d of %s was paid for twice: %s", s.Attempt, s.TaskID, story(w.history))
	}
	called := &step.Called{Session: "session", Usage: step.Usage{CostUSD: new(1.0)}}
	switch word := words[w.calls[key]-1]; {
	case w.calls[key] < len(words):
		called.Fault = &step.Fault{Kind: step.FaultKind(word)}
		if called.Fault.Kind == step.UsageLimit {
			called.Fault.ResetsAt = w.now.Add(10 * time.Minute)
		}
		return called
	case word == "blocked":
		called.Blocked = "it cannot be done"
	}
	if s.Placement == step.InPlace {
		w.edits++
	}
	return called
}

// story tells a history in a line, leaving out the steps that every run has.
func story(history []Event) string {
	var words []string
	for _, e := range history {
		switch {
		case e.Scheduled != nil && e.Scheduled.Purpose == step.PostMortem:
			words = append(words, string(e.Scheduled.TaskID)+".post_mortem")
		case e.Scheduled != nil && e.Scheduled.Kind != step.Reconcile:
			words = append(words, strings.TrimPrefix(fmt.Sprintf("%s.%s", e.Scheduled.TaskID, e.Scheduled.Kind), "."))
		case e.Waiting != nil:
			words = append(words, fmt.Sprintf("wait(%s)", e.Waiting.Until.Sub(e.At)))
		case e.Unavailable != nil && e.Unavailable.Task != "":
			words = append(words, fmt.Sprintf("without(%s,%s)", e.Unavailable.Provider, e.Unavailable.Until.Sub(e.At)))
		case e.Judged != nil && e.Judged.Reason != "":
			words = append(words, fmt.Sprintf("#%d:%s", e.Judged.Attempt, e.Judged.Reason))
		case e.Stalled != nil:
			words = append(words, fmt.Sprintf("stalled(%d)", e.Stalled.Repeats))
		case e.Settled != nil:
			words = append(words, fmt.Sprintf("%s=%s", e.Settled.Task, e.Settled.Status))
		case e.Ended != nil:
			words = append(words, "END:"+string(e.Ended.Outcome))
		}
	}
	return strings.Join(words, " ")
}

func wantStory(tb testing.TB, got string, want ...string) {
	tb.Helper()
	if got != strings.Join(want, " ") {
		tb.Errorf("\n got: %s\nwant: %s", got, strings.Join(want, " "))
	}
}

// replay folds a whole history.
func replay(history []Event) (*State, error) {
	s := &State{}
	for _, e := range history {
		if err := Apply(s, e); err != nil {
			return nil, err
		}
	}
	return s, nil
}
