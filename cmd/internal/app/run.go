package app

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// RunOptions are the flags of the run command.
type RunOptions struct {
	workflow.Options
	Reset, Amend bool
	Retry        []plan.TaskID
}

// Watcher follows a run as it goes.
type Watcher interface {
	step.Progress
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
	release, err := p.lock(doc)
	if err != nil {
		return nil, p.explain(err)
	}
	defer release()
	s, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.store.Close()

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
	if opts.Reset {
		// So that the archive is whole, whatever had become of the views.
		_ = record.WriteAll(ctx)
		history, record = history.Successor(), s.blank()
	}
	if err := s.drive(ctx, history, record, begin, w, stops); err != nil {
		return nil, p.explain(refusal(err, doc))
	}
	record.Live = false
	return record, nil
}

// lock admits one run to a checkout.
func (p *Project) lock(doc Document) (release func(), err error) {
	if err := p.Create(); err != nil {
		return nil, err
	}
	run, err := storage.TryLock(filepath.Join(p.Store, "run.lock"))
	if held, ok := errors.AsType[*storage.HeldError](err); ok {
		return nil, exit.Errorf(exit.CannotStart, "another run is live in this checkout (pid %d); wait for it to end, or stop it with `kill -INT %[1]d`", held.PID)
	} else if err != nil {
		return nil, err
	}
	live, err := storage.TryLock(p.liveLock(doc.Path))
	if err != nil {
		return nil, errors.Join(err, run.Release())
	}
	return func() { _, _ = live.Release(), run.Release() }, nil
}

// inputs are the PRD and the settings as they are on disk.
type inputs struct {
	source Source
	// missing is the error for a PRD that is not there.
	missing  error
	settings config.Config
	from     string
}

func (p *Project) readInputs(doc Document) (in inputs, err error) {
	if in.settings, in.from, err = p.Settings(); err != nil {
		return in, err
	}
	in.source, err = doc.Read()
	if errors.Is(err, fs.ErrNotExist) && p.hasStore() {
		in.missing = err
		return in, nil
	} else if err != nil {
		return in, err
	}
	return in, doc.Refuse(in.source.Problems)
}

// begin makes the command that opens the invocation. A file that has gone, as
// after an agent's `git clean`, is stood in for by the copy in the history.
func (p *Project) begin(doc Document, in inputs, record *Record, opts RunOptions) (workflow.Begin, error) {
	begin := workflow.Begin{Amend: opts.Amend, Retry: opts.Retry, Started: workflow.Started{
		Run: workflow.RunID(strings.ToLower(rand.Text()[:12])), PRD: in.source.PRD, Plan: in.source.Plan,
		Settings: in.settings, SettingsFile: in.from, Options: opts.Options,
	}}
	stored := record.Run()
	if opts.Reset {
		begin.Inherited = record.state.Legacy()
	}
	if in.missing != nil {
		if stored.ID == "" || opts.Reset {
			return begin, in.missing
		}
		p.Warn("%s is gone; going on with the plan that the run has stored", doc.Name)
		begin.PRD, begin.Plan = stored.PRD, stored.Plan
	}
	gone := stored.SettingsFile != "" && in.from != stored.SettingsFile && in.from != ConfigFile
	if gone && !opts.Reset {
		p.Warn("%s is gone; going on with the settings that the run has stored", stored.SettingsFile)
		begin.Settings, begin.SettingsFile = stored.Settings, stored.SettingsFile
	}
	return begin, doc.Refuse(Efforts(begin.Plan, begin.Settings))
}

// checkProviders refuses to start without the agent, and warns of a cost cap
// that cannot bind.
func (p *Project) checkProviders(begin workflow.Begin, stored *report.Run, opts RunOptions) error {
	unsettled := stored.ID == "" || stored.Count(workflow.Pending)+stored.Count(workflow.InProgress) > 0
	if !unsettled && !opts.Reset && !opts.Amend && len(opts.Retry) == 0 {
		return nil
	}
	settings := begin.Settings
	if _, err := activities.FindProvider(p.Root, settings, settings.Roles.Executor.Provider); err != nil {
		return &exit.Error{Code: exit.CannotStart, Err: err}
	}
	if begin.Options.CostCap(settings) == 0 {
		return nil
	}
	var warned []config.Role
	for _, t := range begin.Plan.Tasks {
		name, _ := settings.Model(t.Effort)
		model := config.Role{Provider: settings.Roles.Executor.Provider, Model: name}
		if !activities.ReportsCost(settings, model) && !slices.Contains(warned, model) {
			warned = append(warned, model)
			p.Warn("the cost of %s is unknown, so the cost cap cannot bind its calls; %s", model, pricingCure(model))
		}
	}
	return nil
}

func pricingCure(model config.Role) string {
	switch {
	case model.Provider == config.Command:
		return "use --max-iterations instead"
	case model.Model == "":
		return "name a model in the effort map and add a [pricing] table for it, or use --max-iterations"
	}
	return `add a [pricing."` + model.Model + `"] table, or use --max-iterations`
}

// refusal gives the engine's refusal to begin its exit code and cure.
func refusal(err error, doc Document) error {
	if _, ok := errors.AsType[*workflow.ChangedError](err); ok {
		return exit.Errorf(exit.Refused, "%w\nIf you made these changes, accept them with `tenaz run %s --amend`, or start over with --reset.\nIf not, an agent did: put the file back", err, doc.Name)
	}
	if _, ok := errors.AsType[*workflow.UsageError](err); ok {
		return &exit.Error{Code: exit.Usage, Err: err}
	}
	return withCure(err, doc)
}

// drive runs the engine, with a worker and the views beside it.
func (s *session) drive(ctx context.Context, history *bus.History, record *Record, begin workflow.Begin, w Watcher, stops <-chan workflow.Stop) error {
	var notifying sync.WaitGroup
	defer notifying.Wait()
	warnViews := sync.OnceFunc(func() { s.Warn("cannot write the run's views under .tenaz/; the run goes on without them") })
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
			if e.Started != nil && record.WriteLive(ctx) != nil {
				warnViews()
			}
		}
	}
	queue := s.store.Queue()
	engine := workflow.NewEngine(record.state, history, queue, time.Now, observe)

	besideCtx, stopBeside := context.WithCancel(ctx)
	defer stopBeside()
	unlisten, err := queue.Listen(besideCtx, engine.Submit)
	if err != nil {
		return err
	}
	defer unlisten()
	var beside sync.WaitGroup
	beside.Go(func() { queue.Work(besideCtx, step.Local, s.executor(w)) })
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

	_, err = engine.Run(ctx, begin)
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
