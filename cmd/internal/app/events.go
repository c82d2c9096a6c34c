package app

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/workflow/report"
)

// EventOptions are the flags of the events command.
type EventOptions struct {
	// Follow waits for more until the run has finished.
	Follow bool
	// Since leaves out the events up to this sequence number.
	Since   int
	Durable string
}

// Events passes each event of a PRD's run in this checkout to handle, reading them from its history.
func (p *Project) Events(ctx context.Context, doc Document, opts EventOptions, handle func(report.CloudEvent) error) error {
	if _, err := os.Stat(doc.File); err != nil && opts.Follow {
		p.Warn("there is no file %s", doc.Name)
	}
	f := p.Follow(doc)
	var place *cursor
	defer func() { place.close() }()
	for {
		if _, err := f.Next(ctx); err != nil {
			return err
		}
		if r := f.Record; r != nil {
			if place == nil || place.run != string(r.Run().ID) {
				if place != nil {
					opts.Since = 0 // --since counted the events of the run before the reset
				}
				place.close()
				var err error
				if place, err = p.openCursor(opts, string(r.Run().ID)); err != nil {
					return err
				}
			}
			for e, ok := r.Event(place.at + 1); ok; e, ok = r.Event(place.at + 1) {
				if err := handle(e); err != nil {
					return err
				}
				if err := place.advance(); err != nil {
					return err
				}
			}
			if end := r.Run().Ended; !opts.Follow || (end != nil && end.Outcome.Final()) {
				return nil
			}
		} else if !opts.Follow {
			return noRun(doc)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(FollowEvery):
		}
	}
}

// Events passes a hub's events to handle. With a PRD that has a run in this checkout, they are that
// run's. With a PRD that has none, they are those of any run of a PRD at that path. With no PRD, they
// are all events.
func (h Hub) Events(ctx context.Context, p *Project, doc *Document, opts EventOptions, handle func(report.CloudEvent) error) error {
	link, err := h.dialAsRunOr(ctx, bus.AsSubscriber)
	if err != nil {
		return err
	}
	defer link.Close()
	var (
		s        = bus.Subscription{Durable: opts.Durable}
		finished bool
		// known is this checkout's run, to tell its events from those of other runs of the same path.
		known *Follower
	)
	if doc != nil {
		s.Topic, known = report.Topic(doc.Path), p.Follow(*doc)
		if _, err := known.Next(ctx); err != nil {
			return err
		}
		// Take the end from the local history, since a durable subscriber that has seen the last event
		// already will not be sent it again.
		r := known.Record
		finished = r != nil && !r.Live && r.Run().Ended != nil && r.Run().Ended.Outcome.Final()
	}
	s.Handle = func(e report.CloudEvent) error {
		if known != nil && known.Record != nil && !strings.HasPrefix(e.ID, string(known.Record.Run().ID)+"-") {
			return nil
		}
		finished = doc != nil && e.Finishes(finished)
		if int(e.Sequence) <= opts.Since {
			return nil
		}
		return handle(e)
	}
	s.Enough = func() bool { return finished || !opts.Follow }
	return link.Subscribe(ctx, s)
}

// publish copies the run's events to its hub in the background. stop waits up to 10 seconds for the
// last ones to arrive.
func (s *session) publish(ctx context.Context, r *Record) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	last, done := make(chan struct{}), make(chan error, 1)
	topic, run := report.Topic(r.Run().PRD.Path), string(r.Run().ID)
	go func() { done <- s.link.Publish(ctx, topic, run, r.Outgoing(), last) }()
	return func() {
		defer cancel()
		close(last)
		defer time.AfterFunc(10*time.Second, cancel).Stop()
		if <-done != nil {
			s.Warn("the hub does not have the run's last events; the next run with --bus sends them")
		}
	}
}
