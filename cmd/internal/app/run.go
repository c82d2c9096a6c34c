package app

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// RunOptions are the flags of the run command.
type RunOptions struct {
	workflow.Options
	Reset, Amend bool
	// LeaveHub goes on without the hub that the run last used.
	LeaveHub bool
}

// Watcher follows a run as it goes.
type Watcher interface {
	bus.Watcher
	// Happened is told of each event once the run has taken it in.
	Happened(e workflow.Event, run *report.Run)
}

// Run starts or resumes the PRD's run, and returns it once it has ended.
// Commands that arrive on stops are passed to the engine.
func (p *Project) Run(ctx context.Context, doc Document, opts RunOptions, w Watcher, stops <-chan workflow.Stop) (*Record, error) {
	in, err := p.readInputs(doc)
	if err != nil {
		return nil, err
	}
	var link *bus.Link
	if opts.Bus != "" {
		if link, err = (Hub{opts.Bus, opts.Creds}).dial(ctx, bus.AsRun); err != nil {
			return nil, err
		}
		defer link.Close()
	}
	s, release, err := p.openAlone(ctx, doc)
	if err != nil {
		return nil, err
	}
	defer release()
	s.link = link

	history, err := s.store.History(ctx, doc.Path)
	if err != nil {
		return nil, err
	}
	record, err := s.read(ctx, history)
	if err != nil && (!opts.Reset || !unreadable(err)) {
		return nil, withCure(err, doc)
	}
	begin, err := p.begin(doc, in, record, opts)
	if err != nil {
		return nil, err
	}
	if err := p.checkProviders(begin, record.Run(), opts); err != nil {
		return nil, err
	}
	if err := s.checkWorkers(ctx, doc, begin); err != nil {
		return nil, err
	}
	p.Library() // for its warnings
	if opts.Reset {
		begin.Replaces = record.Run().ID
		if record, err = s.replace(ctx, record, &begin); err != nil {
			return nil, err
		}
		history = history.Successor()
	}
	p.warnOfLints(doc, in.source, begin.Settings, record.Run())
	if err := s.drive(ctx, history, record, begin, w, stops); err != nil {
		return nil, record.WithCause(ctx, p.explain(refusal(err, doc)), doc)
	}
	// A run that will be carried on keeps its workspaces warm.
	if record.Run().Ended.Outcome.Final() {
		p.removeWorkspaces(record)
	}
	record.Live = false
	return record, nil
}

// drive runs the engine, with a worker and the views beside it.
func (s *session) drive(ctx context.Context, history *bus.History, record *Record, begin workflow.Begin, w Watcher, stops <-chan workflow.Stop) error {
	var notifying sync.WaitGroup
	defer notifying.Wait()
	warnViews := sync.OnceFunc(func() { s.Warn("cannot write the run's views under .tenaz/; the run goes on without them") })
	stopPublishing := func() {}
	defer func() { stopPublishing() }()
	observe := func(events []workflow.Event) {
		for _, e := range events {
			lines := record.Apply(e)
			w.Happened(e, record.Run())
			for line := range bytes.Lines(lines) {
				slog.Info("progress", "event", json.RawMessage(bytes.TrimSpace(line)))
			}
			if command := begin.Settings.Notify.Command; command != "" && worthNotice(e) {
				notifying.Go(func() { s.notify(ctx, command, lines) })
			}
			if (e.Started != nil || e.Resumed != nil) && s.link != nil {
				stopPublishing = s.publish(ctx, record)
			}
			if e.Started != nil && record.WriteLive(ctx) != nil {
				warnViews()
			}
		}
	}
	queue := s.store.Queue(s.link, s.executor(w), w)
	engine := workflow.NewEngine(record.state, history, queue, time.Now, observe)

	besideCtx, stopBeside := context.WithCancel(ctx)
	defer stopBeside()
	var beside sync.WaitGroup
	beside.Go(func() {
		// An agent's `git clean` can fail one write, and the next mends it.
		record.Follow(besideCtx, func(err error) { slog.Debug("cannot write the views", "error", err) })
	})
	beside.Go(func() {
		for {
			select {
			case stop := <-stops:
				_ = engine.Submit(besideCtx, stop)
			case <-besideCtx.Done():
				return
			}
		}
	})

	stopQueue := queue.Start(ctx, engine.Submit)
	_, err := engine.Run(ctx, begin)
	stopQueue()
	stopBeside()
	beside.Wait()
	if record.WriteAll(ctx) != nil && err == nil {
		warnViews()
	}
	return err
}

// longWait is the shortest wait that the notify command hears of.
const longWait = time.Minute

func worthNotice(e workflow.Event) bool {
	if w := e.Waiting; w != nil {
		return w.Until.After(e.At) && (w.Fault.Kind == step.UsageLimit || w.Until.Sub(e.At) >= longWait)
	}
	return e.Ended != nil
}

func (s *session) notify(ctx context.Context, command string, event []byte) {
	if err := activities.Notify(ctx, s.Root, command, event); err != nil {
		s.Warn("the notify command failed: %v", err)
	}
}

func (p *Project) removeWorkspaces(r *Record) {
	if err := p.RemoveWorkspaces(string(r.Run().ID)); err != nil {
		p.Warn("cannot remove a workspace: %v", err)
	}
}
