package app

import (
	"context"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/report"
)

// RunOptions are the flags of the run command.
type RunOptions struct {
	workflow.Options
	Reset, Amend bool
	// InCheckout is --in-place.
	InCheckout bool
	// LeaveHub resumes without the hub that the run last used.
	LeaveHub bool
	// Logs are the files in the checkout to which the run's output is redirected, as paths from its root.
	// Snapshots of the code leave them out.
	Logs []string
}

// Watcher follows a run as it goes.
type Watcher interface {
	bus.Watcher
	// Happened is called for each event, after it has been folded into run.
	Happened(e workflow.Event, run *report.Run)
}

// Run starts or resumes the PRD's run, and returns it once it has ended.
// Commands that arrive on stops are passed to the engine.
func (p *Project) Run(ctx context.Context, doc Document, opts RunOptions, w Watcher, stops <-chan workflow.Stop) (*Record, error) {
	in, err := p.readInputs(doc)
	if err != nil {
		return nil, err
	}
	go activities.WhyNoSandbox(in.settings.Sandbox) // its first call is slow, so make that while the store opens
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
	s.repo.AlsoIgnore(opts.Logs)

	history, err := s.store.History(ctx, doc.Path)
	if err != nil {
		return nil, err
	}
	record, events, err := s.read(ctx, history)
	if err != nil && (!opts.Reset || !unreadable(err)) {
		return nil, withCure(err, doc)
	}
	begin, err := s.prepare(ctx, doc, in, record.Run(), opts)
	if err != nil {
		return nil, err
	}
	p.Library() // warns of lesson files that cannot be read
	first := record.Run().ID == ""
	if opts.Reset {
		begin.Replaces = record.Run().ID
		if record, err = s.replace(ctx, record, &begin); err != nil {
			return nil, err
		}
		history, events = history.Successor(), nil
	}
	if first {
		if err := s.inheritIfRenamed(ctx, &begin); err != nil {
			return nil, err
		}
	}
	// Replay a separate state for the engine. It changes its state before events are on disk, and the
	// record must show only what is stored.
	state, err := workflow.Replay(events)
	if err != nil {
		return nil, err
	}
	p.warnOfLints(doc, in.source, begin.Settings, record.Run())
	live := liveRun{session: s, record: record, watcher: w}
	if err := live.drive(ctx, state, history, begin, stops); err != nil {
		return nil, record.WithCause(ctx, p.explain(refusal(err, doc)), doc)
	}
	// A run that can be resumed keeps its workspaces, with what was built in them.
	if record.Run().Ended.Outcome.Final() {
		p.removeWorkspaces(record)
	}
	record.Live = false
	return record, nil
}

// prepare returns the command that opens an invocation of `tenaz run`, or an error if that could not work.
func (s *session) prepare(ctx context.Context, doc Document, in inputs, stored *report.Run, opts RunOptions) (workflow.Begin, error) {
	begin, err := s.begin(doc, in, stored, opts)
	if err != nil {
		return begin, err
	}
	if opts.Note != "" {
		if err := refuseAgents(); err != nil {
			return begin, err
		}
		begin.Options.By = s.Person(ctx)
	}
	if err := s.checkProviders(begin, stored, opts); err != nil {
		return begin, err
	}
	begin.Options.NoSandbox = activities.WhyNoSandbox(begin.Settings.Sandbox)
	if begin.Options.InPlace, err = s.whyInPlace(ctx, begin.Started, opts.InCheckout); err != nil {
		return begin, err
	}
	if err := s.checkIgnoredPaths(ctx, doc, begin); err != nil {
		return begin, err
	}
	return begin, s.checkHeldOut(ctx, begin)
}

// whyInPlace returns why an invocation works in the checkout, or "" if it uses workspaces.
func (s *session) whyInPlace(ctx context.Context, begin workflow.Started, asked bool) (string, error) {
	switch {
	case begin.Options.Remote:
		return "", nil
	case asked:
		return workflow.InPlaceFlag, nil
	case begin.Settings.Defaults.InPlace:
		return "defaults.in_place", nil
	}
	return activities.WhyInPlace(ctx, s.Checkout, s.repo, begin.Plan, begin.Settings, begin.Options.JobCount(begin.Settings))
}

func (p *Project) removeWorkspaces(r *Record) {
	if err := p.RemoveWorkspaces(string(r.Run().ID)); err != nil {
		p.Warn("cannot remove a workspace: %v", err)
	}
}
