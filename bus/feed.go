package bus

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tenaz/tenaz/workflow/report"
)

const (
	feedStream = "TENAZ_EVENTS"
	feedPrefix = "tenaz.events."
	feedAge    = 30 * 24 * time.Hour
)

// Source provides the events that a run has produced so far.
type Source interface {
	// Event returns the event with the given sequence number, or false if there is none yet.
	Event(sequence int) (report.CloudEvent, bool)
}

// feedSubject returns the NATS subject for a run's events. The topic identifies the PRD; a run of "*" matches
// all.
func feedSubject(topic, run string) string { return feedPrefix + topic + "." + run }

// Publish sends the hub each event of a run that it lacks, once and in order. It returns when last has been
// closed and every event is sent, or when ctx ends.
func (l *Link) Publish(ctx context.Context, topic, run string, from Source, last <-chan struct{}) error {
	p := publisher{link: l, subject: feedSubject(topic, run), from: from}
	for {
		finishing := false
		select {
		case <-last:
			finishing, last = true, nil
		default:
			finishing = last == nil
		}
		err := p.catchUp(ctx)
		if err == nil && finishing {
			return nil
		} else if err != nil {
			slog.Debug("cannot publish events", "error", err)
			p.synced = false
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-last:
		case <-time.After(50 * time.Millisecond):
		}
	}
}

type publisher struct {
	link    *Link
	subject string
	from    Source

	// synced reports whether the fields below match the hub. A reconnection or an error makes them stale.
	synced     bool
	reconnects uint64
	// sent is the last published event's number within its run, and stored is its sequence number in the
	// stream.
	sent   int
	stored uint64
}

func (p *publisher) catchUp(ctx context.Context) error {
	js, err := jetstream.New(p.link.events)
	if err != nil {
		return err
	}
	if now := p.link.events.Stats().Reconnects; !p.synced || now != p.reconnects {
		if err := p.sync(ctx, js); err != nil {
			return err
		}
		p.synced, p.reconnects = true, now
	}
	for {
		event, ok := p.from.Event(p.sent + 1)
		if !ok {
			return nil
		}
		data, err := json.Marshal(event)
		if err != nil {
			return err
		}
		if int64(len(data)) > maxInline {
			event.Data = json.RawMessage(`{"truncated":true}`)
			data, _ = json.Marshal(event)
		}
		tryCtx, cancel := context.WithTimeout(ctx, askFor)
		ack, err := js.Publish(tryCtx, p.subject, data, jetstream.WithExpectLastSequencePerSubject(p.stored))
		cancel()
		if err != nil {
			return err
		}
		p.sent, p.stored = event.Sequence, ack.Sequence
	}
}

// sync asks the hub for the run's last event, so that publishing resumes after it. If the hub has lost its
// data, publishing starts over.
func (p *publisher) sync(ctx context.Context, js jetstream.JetStream) error {
	ctx, cancel := context.WithTimeout(ctx, absentAfter)
	defer cancel()
	stream, err := js.Stream(ctx, feedStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = js.CreateStream(ctx, jetstream.StreamConfig{
			Name: feedStream, Subjects: []string{feedPrefix + ">"}, MaxAge: feedAge, Replicas: replicas(p.link.events),
		})
	}
	if err != nil {
		return err
	}
	msg, err := stream.GetLastMsgForSubject(ctx, p.subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		p.sent, p.stored = 0, 0
		return nil
	} else if err != nil {
		return err
	}
	var last report.CloudEvent
	err = json.Unmarshal(msg.Data, &last)
	p.sent, p.stored = last.Sequence, msg.Sequence
	return err
}
