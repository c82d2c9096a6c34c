// Package feed copies a run's events to a hub, and reads them there.
package feed

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tenaz/tenaz/bus/internal/hub"
	"github.com/tenaz/tenaz/workflow/report"
)

const (
	streamName    = "TENAZ_EVENTS"
	subjectPrefix = "tenaz.events."
	keepFor       = 30 * 24 * time.Hour
	// maxEvent is the largest event that is sent with its data. The server's limit is 1 MiB.
	maxEvent = 512 << 10

	requestTimeout = 3 * time.Second
	// setUpTimeout bounds the creation of a stream or a consumer, which on a cluster takes an election.
	setUpTimeout = 5 * time.Second
	retryAfter   = 250 * time.Millisecond
)

// Source provides the events that a run has produced so far.
type Source interface {
	// Event returns the event with the given sequence number, or false if there is none yet.
	Event(sequence int) (report.CloudEvent, bool)
}

// subject returns the NATS subject for a run's events. The topic identifies the PRD; a run of "*" matches
// all.
func subject(topic, run string) string { return subjectPrefix + topic + "." + run }

// Publish sends the hub each event of a run that it lacks, once and in order. It returns when last has been
// closed and every event is sent, or when ctx ends.
func Publish(ctx context.Context, conn *nats.Conn, topic, run string, from Source, last <-chan struct{}) error {
	p := publisher{conn: conn, subject: subject(topic, run), from: from}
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
	conn    *nats.Conn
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
	js, err := jetstream.New(p.conn)
	if err != nil {
		return err
	}
	if now := p.conn.Stats().Reconnects; !p.synced || now != p.reconnects {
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
		if len(data) > maxEvent {
			event.Data = json.RawMessage(`{"truncated":true}`)
			data, _ = json.Marshal(event)
		}
		tryCtx, cancel := context.WithTimeout(ctx, requestTimeout)
		ack, err := js.Publish(tryCtx, p.subject, data, jetstream.WithExpectLastSequencePerSubject(p.stored))
		cancel()
		if err != nil {
			return err
		}
		p.sent, p.stored = int(event.Sequence), ack.Sequence
	}
}

// sync asks the hub for the run's last event, so that publishing resumes after it. If the hub has lost its
// data, publishing starts over.
func (p *publisher) sync(ctx context.Context, js jetstream.JetStream) error {
	ctx, cancel := context.WithTimeout(ctx, setUpTimeout)
	defer cancel()
	stream, err := js.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = js.CreateStream(ctx, jetstream.StreamConfig{
			Name: streamName, Subjects: []string{subjectPrefix + ">"}, MaxAge: keepFor, Replicas: hub.Replicas(p.conn),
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
	p.sent, p.stored = int(last.Sequence), msg.Sequence
	return err
}
