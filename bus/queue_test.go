package bus

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t *testing.T, dir string) *Store {
	t.Helper()
	s := must(Open(t.Context(), dir))
	t.Cleanup(s.Close)
	return s
}

// executor passes its one task after an agent step, and calls during in each.
type executor struct {
	// called is what HasCall says.
	called atomic.Bool
	during func(step.Step) error
	kinds  []step.Kind
}

func (e *executor) Execute(_ context.Context, s step.Step) (step.Result, error) {
	e.kinds = append(e.kinds, s.Kind)
	// Larger than a message, like the step.
	check := step.Check{Hint: string(s.Kind), Passed: s.Kind == step.Verify, Message: s.Task.Description}
	result := map[step.Kind]step.Result{
		step.Reconcile: {Reconciled: &step.Reconciled{}},
		step.Preflight: {Checked: &step.Checked{Checks: []step.Check{check}}},
		step.Agent:     {Called: &step.Called{}},
		step.Verify:    {Checked: &step.Checked{Checks: []step.Check{check}}},
		step.Complete:  {Completed: &step.Completed{}},
	}[s.Kind]
	result.Tree = "tree"
	return result, e.during(s)
}

func (e *executor) Forget(step.ID)       { e.called.Store(false) }
func (e *executor) HasCall(step.ID) bool { return e.called.Load() }

func (*executor) Pack(context.Context, io.Writer, step.Artifacts) error   { return nil }
func (*executor) Unpack(context.Context, io.Reader, step.Artifacts) error { return nil }

func (*executor) Describe(context.Context, step.Step) (step.Origin, error) { return step.Origin{}, nil }
func (*executor) Clear(string)                                             {}
func (*executor) Lacks(context.Context, step.Artifacts) (step.Artifacts, error) {
	return step.Artifacts{}, nil
}

func (e *executor) CopyOf(context.Context, step.Origin, step.Progress) (step.CheckoutCopy, error) {
	return e, nil
}

type unwatched struct{ step.Progress }

func (unwatched) Waiting(plan.TaskID, string)      {}
func (unwatched) Transferring(plan.TaskID, string) {}
func (unwatched) WantsOutput() bool                { return false }

func drive(t *testing.T, s *Store, e *executor, remote bool) (workflow.Ended, error) {
	var begin workflow.Begin
	begin.Run, begin.Settings = "run", config.Default()
	begin.Settings.Roles.Executor.Provider, begin.Settings.Coverage.Enabled, begin.Settings.Guards.Enabled = config.Command, false, false
	begin.Settings.Providers = map[config.Provider]config.Program{config.Command: {CLI: "sh"}}
	begin.Plan.Tasks = []plan.Task{{ID: "task-a", Description: strings.Repeat("x", 1<<20)}}

	begin.Options.Remote, begin.Settings.Timeouts.SilentWorkerSeconds = remote, 6

	ctx := t.Context()
	queue := s.Queue(nil, e, unwatched{})
	engine := workflow.NewEngine(&workflow.State{}, must(s.History(ctx, "p")), queue, time.Now, func([]workflow.Event) {})
	defer queue.Start(ctx, engine.Submit)()
	return engine.Run(ctx, begin)
}

func startWorker(t *testing.T, s *Store, name step.Worker, e *executor) {
	var working sync.WaitGroup
	working.Go(func() {
		_ = s.Work(t.Context(), Worker{Name: name, Jobs: 1, Dir: e, Began: func(step.Header) {}, Warn: func(error) {}})
	})
	t.Cleanup(working.Wait)
}

func TestAStepAndAResultLargerThanAMessageTravel(t *testing.T) {
	dir := t.TempDir()
	store, theirs := open(t, dir), open(t, dir)
	here := &executor{during: func(step.Step) error { return nil }}
	there := &executor{during: func(s step.Step) error {
		if len(s.Task.Description) != 1<<20 {
			return errors.New("the step was cut")
		}
		return nil
	}}
	startWorker(t, theirs, "far", there)
	ended, err := drive(t, store, here, true)
	if err != nil || ended.Outcome != workflow.AllPassed || len(here.kinds) != 2 || len(there.kinds) != 3 {
		t.Errorf("%v, %v after %v here and %v there", ended, err, here.kinds, there.kinds)
	}
}

func TestARunOutlivesItsHostAndRepeatsNoStep(t *testing.T) {
	for _, at := range []step.Kind{step.Reconcile, step.Agent} {
		dir := t.TempDir()
		host, guest := open(t, dir), open(t, dir)
		e := &executor{during: func(s step.Step) error {
			if s.Kind == at {
				host.Close()
			}
			return nil
		}}
		if ended, err := drive(t, guest, e, false); err != nil || ended.Outcome != workflow.AllPassed || len(e.kinds) != 5 {
			t.Errorf("%v, %v after %v", ended, err, e.kinds)
		}
	}
}

func TestAWorkersErrorStopsTheRun(t *testing.T) {
	e := &executor{during: func(step.Step) error { return errors.New("git is gone") }}
	if _, err := drive(t, open(t, t.TempDir()), e, false); err == nil || !strings.Contains(err.Error(), "git is gone") {
		t.Errorf("error %v", err)
	}
}

func TestAWorkerThatKeepsFailingAfterItsCallStopsTheRun(t *testing.T) {
	dir := t.TempDir()
	store := open(t, dir)
	var calls, tries atomic.Int32
	for _, name := range []step.Worker{"one", "two", "three"} {
		e := &executor{}
		e.during = func(s step.Step) error {
			if s.Kind != step.Agent {
				return nil
			}
			if tries.Add(1); !e.called.Swap(true) {
				calls.Add(1)
			}
			return errors.New("no snapshot")
		}
		startWorker(t, open(t, dir), name, e)
	}
	_, err := drive(t, store, &executor{during: func(step.Step) error { return nil }}, true)
	if err == nil || !strings.Contains(err.Error(), "no snapshot\n    It keeps the answer") || calls.Load() != 1 || tries.Load() < 2 {
		t.Errorf("%d calls in %d tries, and the error %v", calls.Load(), tries.Load(), err)
	}
}
