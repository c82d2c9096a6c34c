package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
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

// Events hands over the events of a PRD's run in this checkout, straight from its history.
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
					opts.Since = 0 // it was of the run before a reset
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
			if end := r.Run().Ended; !opts.Follow || end != nil && end.Outcome.Final() {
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

// cursor is how far a subscriber has read. It moves only after an event is
// handled, so a kill may repeat one and never skips one.
type cursor struct {
	run  string
	at   int
	file *os.File
}

func (p *Project) openCursor(opts EventOptions, run string) (*cursor, error) {
	c := &cursor{run: run, at: opts.Since}
	if opts.Durable == "" {
		return c, nil
	}
	path := filepath.Join(p.Store, "subscribers", run, opts.Durable)
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		c.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("keep the subscriber's place: %w", err)
	}
	var kept int
	_, _ = fmt.Fscan(c.file, &kept) // a place that cannot be read is the start
	c.at = max(c.at, kept)
	return c, nil
}

func (c *cursor) advance() error {
	if c.at++; c.file == nil {
		return nil
	}
	_, err := c.file.WriteAt(fmt.Appendf(nil, "%20d\n", c.at), 0)
	return err
}

func (c *cursor) close() {
	if c != nil && c.file != nil {
		c.file.Close()
	}
}

// Events hands over a hub's events: those of a PRD's run in this checkout, or
// without such a run, of any PRD at that path, or without a PRD, all.
func (h Hub) Events(ctx context.Context, p *Project, doc *Document, opts EventOptions, handle func(report.CloudEvent) error) error {
	link, err := h.dial(ctx, bus.AsSubscriber)
	if err != nil {
		if link, _ = h.dial(ctx, bus.AsRun); link == nil {
			return err
		}
	}
	defer link.Close()
	var (
		s        = bus.Subscription{Durable: opts.Durable}
		finished bool
		// known tells the checkout's run from others of a PRD at the same path.
		known *Follower
	)
	if doc != nil {
		s.Topic, known = report.Topic(doc.Path), p.Follow(*doc)
		if _, err := known.Next(ctx); err != nil {
			return err
		}
		// A durable subscriber may have seen the end already.
		r := known.Record
		finished = r != nil && !r.Live && r.Run().Ended != nil && r.Run().Ended.Outcome.Final()
	}
	s.Handle = func(e report.CloudEvent) error {
		if known != nil && known.Record != nil && !strings.HasPrefix(e.ID, string(known.Record.Run().ID)+"-") {
			return nil
		}
		if finished = doc != nil && e.Finishes(finished); e.Sequence <= opts.Since {
			return nil
		}
		return handle(e)
	}
	s.Enough = func() bool { return finished || !opts.Follow }
	return link.Subscribe(ctx, s)
}

// publish copies the run's events to its hub until stop, which gives them a
// little longer to get there.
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
