package app

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/report"
)

// lockWait is how long to wait for a run to start listening for requests, or for a request to release
// the run's lock.
const lockWait = 30 * time.Second

// refuseAgents returns an error if this process was started by an agent or a check.
func refuseAgents() error {
	if os.Getenv("TENAZ_TASK")+os.Getenv("TENAZ_ROLE") != "" || activities.InsideStep() {
		return exit.Errorf(exit.Usage, "only a person may sign off, reject or steer, and this is running inside a step of a run; "+
			"use a terminal of your own")
	}
	return nil
}

// Steer records a correction of a task, in a run that is live or has stopped.
func (p *Project) Steer(ctx context.Context, doc Document, steer workflow.Steer) error {
	return p.withStoredRun(ctx, doc, func(s *session, _ *Record) error {
		steer.By = p.Person(ctx)
		return s.submit(ctx, doc, workflow.Request{Steer: &steer})
	})
}

// IsLive reports whether another process is working on the PRD's run, and gives that process's id.
func (p *Project) IsLive(doc Document) (pid int, live bool) {
	return storage.Holder(p.liveLock(doc.Path))
}

// HandOver gives the PRD and the settings, as they are now, to the PRD's live run. It returns what has
// changed. If that is nothing and no task is to be retried, it leaves the run alone.
func (p *Project) HandOver(ctx context.Context, doc Document, opts RunOptions) (changes []string, err error) {
	err = p.withStoredRun(ctx, doc, func(s *session, stored *Record) error {
		in, err := p.readInputs(doc)
		if err = errors.Join(err, in.missing); err != nil {
			return err
		}
		run := stored.Run()
		if flag := changedFlag(opts.Options, run); flag != "" {
			return exit.Errorf(exit.Usage, "a live run cannot take a new %s; leave it out, or stop the run and give this command again", flag)
		}
		opts.Remote = run.Options.Remote
		begin, err := s.prepare(ctx, doc, in, run, opts)
		if err != nil {
			return err
		}
		changes = workflow.Changes(run.Plan, begin.Plan, run.Settings, begin.Settings)
		if len(changes) == 0 && !run.Settings.Equal(begin.Settings) {
			changes = []string{"the settings"}
		} else if len(changes) == 0 && run.State().ChangePending() {
			changes = []string{"the earlier amendment is withdrawn"}
		}
		if len(changes)+len(opts.Retry) == 0 {
			return nil
		}
		resumed := workflow.Resumed{PRD: begin.PRD, Settings: begin.Settings, SettingsFile: begin.SettingsFile, Options: begin.Options}
		return s.submit(ctx, doc, workflow.Request{Amend: &workflow.Amend{Resumed: resumed, Plan: begin.Plan}})
	})
	return changes, err
}

// changedFlag returns the name of a limiting flag, such as --max-cost, that was given with a different
// value from the live run's. It returns "" if there is none.
func changedFlag(given workflow.Options, live *report.Run) string {
	has := live.Options
	switch {
	case !given.Deadline.IsZero():
		return "--max-time"
	case given.MaxCostUSD != nil && *given.MaxCostUSD != has.CostCap(live.Settings):
		return "--max-cost"
	case given.MaxIterations != nil && *given.MaxIterations != has.IterationCap(live.Settings):
		return "--max-iterations"
	case given.Jobs != 0 && given.Jobs != has.JobCount(live.Settings):
		return "--jobs"
	case given.Only != nil && !slices.Equal(given.Only, has.Only):
		return "--only"
	case given.NoWait && !has.NoWait:
		return "--no-wait"
	}
	return ""
}

// withStoredRun opens the store for a command that only a person may give, and calls do with the PRD's run.
func (p *Project) withStoredRun(ctx context.Context, doc Document, do func(*session, *Record) error) error {
	if err := refuseAgents(); err != nil {
		return err
	}
	if !p.hasStore() {
		return noRun(doc)
	}
	s, err := p.open(ctx)
	if err != nil {
		return err
	}
	defer s.store.Close()
	_, stored, err := s.load(ctx, doc)
	if err != nil {
		return err
	}
	return do(s, stored)
}

// submit gets a request recorded in the run's history. It retries for up to lockWait while the run's
// process does not answer, as happens when it is starting or ending.
func (s *session) submit(ctx context.Context, doc Document, request workflow.Request) error {
	for deadline := time.Now().Add(lockWait); ; time.Sleep(FollowEvery) {
		if err := s.trySubmit(ctx, doc, request); !errors.Is(err, bus.ErrNoAnswer) {
			return refusal(err, doc)
		} else if time.Now().After(deadline) {
			return exit.Errorf(exit.CannotStart, "%w; if it is suspended, let it go on, and try again", err)
		}
	}
}

// trySubmit sends the request to the run's process, or records it directly if the run is not live.
func (s *session) trySubmit(ctx context.Context, doc Document, request workflow.Request) error {
	// Only the holder of this lock may append to the history.
	lock, err := storage.TryLock(s.liveLock(doc.Path))
	if err == nil {
		defer lock.Release() //nolint:errcheck // closing drops the lock whatever it returns
	} else if !isHeld(err) {
		return err
	}
	history, record, err := s.load(ctx, doc)
	switch {
	case err != nil:
		return err
	case record.Run().ID == "" && lock == nil:
		return bus.ErrNoAnswer
	case record.Run().ID == "":
		return noRun(doc)
	case lock == nil:
		return s.store.Request(ctx, record.Run().ID, request)
	case request.Amend != nil:
		return exit.Errorf(exit.CannotStart, "the live run has just ended; give the same command again")
	}
	return s.submitOffline(ctx, history, record, request)
}

// submitOffline records a request to a run that is not live, and updates its views and its hub.
func (s *session) submitOffline(ctx context.Context, history *bus.History, record *Record, request workflow.Request) error {
	events, err := workflow.SubmitOffline(ctx, record.Run().State(), history, request, time.Now())
	if err != nil || len(events) == 0 {
		return err
	}
	for _, e := range events {
		if _, err := record.Apply(e); err != nil {
			return err
		}
	}
	s.rebuildViews(ctx, record)
	if o := record.Run().Options; o.Bus != "" {
		if s.link, err = (Hub{o.Bus, o.Creds}).dial(ctx, bus.AsRun); err != nil {
			s.Warn("the hub will hear of this at the next run: %v", err)
			return nil
		}
		defer s.link.Close()
		s.publish(ctx, record)()
	}
	return nil
}
