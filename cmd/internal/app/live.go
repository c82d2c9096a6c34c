package app

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// liveRun connects a running engine to everything that follows it.
type liveRun struct {
	*session
	record  *Record
	watcher Watcher

	notifying sync.WaitGroup
	// stopPublishing is set once the run's events are being copied to a hub.
	stopPublishing func()
	warnViews      sync.Once
}

// drive runs the engine until this invocation of `tenaz run` ends. Meanwhile it runs the local worker and
// keeps the views, the run's files under .tenaz/, up to date.
func (l *liveRun) drive(ctx context.Context, state *workflow.State, history workflow.History, begin workflow.Begin, stops <-chan workflow.Stop) error {
	activity := &activityWatcher{Watcher: l.watcher, calls: map[step.ID]OpenCall{}}
	executor := l.executor(activity)
	defer executor.Close()
	if begin.Options.InPlace != workflow.InPlaceFlag && !begin.Settings.Defaults.InPlace {
		executor.ProtectIgnored()
	}
	queue := l.store.Queue(l.link, executor, activity)
	engine := workflow.NewEngine(state, history, queue, time.Now, func(events []workflow.Event) {
		for _, e := range events {
			activity.forget(e)
			l.observe(ctx, e)
		}
	})

	helpersCtx, stopHelpers := context.WithCancel(ctx)
	var helpers sync.WaitGroup
	helpers.Go(func() { activity.save(helpersCtx, l.Project, begin.PRD.Path) })
	helpers.Go(func() {
		// An agent's `git clean` can make one write fail. The next write mends that.
		l.record.Follow(helpersCtx, func(err error) { slog.Debug("cannot write the views", "error", err) })
	})
	helpers.Go(func() {
		for {
			select {
			case stop := <-stops:
				_ = engine.Submit(helpersCtx, stop)
			case <-helpersCtx.Done():
				return
			}
		}
	})

	stopQueue := queue.Start(ctx, engine.Submit)
	_, err := engine.Run(ctx, begin)
	stopQueue()
	stopHelpers()
	helpers.Wait()
	if err := l.record.Backup().Close(err == nil && l.record.Run().Ended.Outcome.Final()); err != nil {
		l.Warn("%v", err)
	}
	if l.record.WriteAll(ctx) != nil && err == nil {
		l.viewsFailed()
	}
	if l.stopPublishing != nil {
		l.stopPublishing()
	}
	l.notifying.Wait()
	return err
}

// observe passes a recorded event on to the views, the terminal, the log, the notify command and the hub.
func (l *liveRun) observe(ctx context.Context, e workflow.Event) {
	lines, _ := l.record.Apply(e) // the engine has just applied the same event
	run := l.record.Run()
	l.watcher.Happened(e, run)
	for line := range bytes.Lines(lines) {
		slog.Info("progress", "event", json.RawMessage(bytes.TrimSpace(line)))
	}
	if command := run.Settings.Notify.Command; command != "" && worthNotice(e) {
		l.notifying.Go(func() {
			if err := activities.Notify(ctx, l.Root, command, lines); err != nil {
				l.Warn("the notify command failed: %v", err)
			}
		})
	}
	if (e.Started != nil || e.Resumed != nil) && l.link != nil && l.stopPublishing == nil {
		l.stopPublishing = l.publish(ctx, l.record)
	}
	if e.Started != nil && l.record.WriteLive(ctx) != nil {
		l.viewsFailed()
	}
}

func (l *liveRun) viewsFailed() {
	l.warnViews.Do(func() { l.Warn("cannot write the run's views under .tenaz/; the run goes on without them") })
}

// longWait is the shortest wait that the notify command is run for.
const longWait = time.Minute

// worthNotice reports whether the notify command is run for an event: the end of a run, or a long wait.
func worthNotice(e workflow.Event) bool {
	if w := e.Waiting; w != nil {
		return w.Until.After(e.At) && (w.Fault.Kind == step.UsageLimit || w.Until.Sub(e.At) >= longWait)
	}
	return e.Ended != nil
}
