package bus

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

type idle struct{ executor }

func (*idle) Execute(_ context.Context, s step.Step) (step.Result, error) {
	switch s.Kind {
	case step.Reconcile:
		return step.Result{Reconciled: &step.Reconciled{}}, nil
	case step.Complete:
		return step.Result{Completed: &step.Completed{}}, nil
	default:
		return step.Result{Checked: &step.Checked{}}, nil
	}
}

// BenchmarkSpeedSteps sets steps that do nothing, one after another through the
// engine and the store, against as many synced appends on the same disk.
func BenchmarkSpeedSteps(b *testing.B) {
	const steps = 3000
	var begin workflow.Begin
	begin.Run, begin.Settings = "run", config.Default()
	begin.Settings.Roles.Executor.Provider = config.Command
	for i := range steps {
		begin.Plan.Tasks = append(begin.Plan.Tasks, plan.Task{ID: plan.TaskID(fmt.Sprint("task-", i))})
	}
	var ours, raw time.Duration
	for b.Loop() {
		ctx, dir := b.Context(), b.TempDir()
		store := must(Open(ctx, dir))
		queue := store.Queue(nil, &idle{}, unwatched{})
		engine := workflow.NewEngine(&workflow.State{}, must(store.History(ctx, "p")), queue, time.Now, func([]workflow.Event) {})
		stop, began := queue.Start(ctx, engine.Submit), time.Now()
		if ended := must(engine.Run(ctx, begin)); ended.Outcome != workflow.AllPassed {
			b.Fatal(ended)
		}
		ours += time.Since(began)
		stop()
		store.Close()

		file, record := must(os.Create(filepath.Join(dir, "raw"))), make([]byte, 256)
		began = time.Now()
		for range steps {
			if must(file.Write(record)); file.Sync() != nil {
				b.Fatal("cannot sync")
			}
		}
		raw += time.Since(began)
		file.Close()
	}
	b.ReportMetric(float64(steps*b.N)/ours.Seconds(), "steps/s")
	b.ReportMetric(raw.Seconds()/ours.Seconds(), "of-append-and-fsync")
}
