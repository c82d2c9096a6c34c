package bus

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// executor passes its one task after an agent step, and calls during in each.
type executor struct {
	during func(step.Step) error
	kinds  []step.Kind
}

func (e *executor) Execute(_ context.Context, s step.Step) (step.Result, error) {
	e.kinds = append(e.kinds, s.Kind)
	// Larger than a message, like the step.
	check := step.Check{Passed: s.Kind == step.Verify, Message: s.Task.Description}
	return map[step.Kind]step.Result{
		step.Reconcile: {Reconciled: &step.Reconciled{}},
		step.Preflight: {Checked: &step.Checked{Checks: []step.Check{check}}},
		step.Agent:     {Called: &step.Called{}},
		step.Verify:    {Checked: &step.Checked{Checks: []step.Check{check}}},
		step.Complete:  {Completed: &step.Completed{}},
	}[s.Kind], e.during(s)
}

func (*executor) Forget(step.ID) {}

func drive(t *testing.T, s *Store, e *executor) (workflow.Ended, error) {
	var begin workflow.Begin
	begin.Run, begin.Settings = "run", config.Default()
	begin.Settings.Roles.Executor.Provider, begin.Settings.Coverage.Enabled, begin.Settings.Guards.Enabled = config.Command, false, false
	begin.Plan.Tasks = []plan.Task{{ID: "task-a", Description: strings.Repeat("x", 1<<20)}}

	ctx, cancel := context.WithCancel(t.Context())
	queue := s.Queue()
	engine := workflow.NewEngine(&workflow.State{}, must(s.History(ctx, "p")), queue, time.Now, func([]workflow.Event) {})
	defer must(queue.Listen(ctx, engine.Submit))()
	var working sync.WaitGroup
	working.Go(func() { queue.Work(ctx, step.Local, e) })
	defer working.Wait()
	defer cancel()
	return engine.Run(ctx, begin)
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
		if ended, err := drive(t, guest, e); err != nil || ended.Outcome != workflow.AllPassed || len(e.kinds) != 5 {
			t.Errorf("%v, %v after %v", ended, err, e.kinds)
		}
	}
}

func TestAWorkersErrorStopsTheRun(t *testing.T) {
	e := &executor{during: func(step.Step) error { return errors.New("git is gone") }}
	if _, err := drive(t, open(t, t.TempDir()), e); err == nil || !strings.Contains(err.Error(), "git is gone") {
		t.Errorf("error %v", err)
	}
}
