// Package feed copies a run's events to a hub, and reads them there.
package feed

import (
	"cmp"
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
	pollEvery    = 50 * time.Millisecond
)

// Source provides the events that a run has produced so far.
type Source interface {
	// Event returns the event with the given sequence number, or false if there is none yet.
	Event(sequence int) (report.CloudEvent, bool)
}

// subject returns the NATS subject for a run's events. The topic identifies the PRD; a run of "*" matches
// all.
func subject(topic, run string) string { return subjectPrefix + topic + "." + run }

// Publish sends the hub those of a run's events that the hub lacks, once and in order. It returns when the channel
// last has been closed and every event is sent, or when ctx ends.
func Publish(ctx context.Context, conn *nats.Conn, topic, run string, from Source, last <-chan struct{}) error {
	for {
		err := publish(ctx, conn, subject(topic, run), from, last)
		if err == nil {
			return nil
		}
		slog.Debug("cannot publish events", "error", err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollEvery):
		}
	}
}

// publish sends the events that follow the last one on the hub. It stops with an error on a reconnection, since
// the hub may have lost its data meanwhile.
func publish(ctx context.Context, conn *nats.Conn, subject string, from Source, last <-chan struct{}) error {
	js, _ := jetstream.New(conn) // it fails only for a bad option
	reconnects := conn.Stats().Reconnects
	sent, stored, err := lastOnHub(ctx, js, subject)
	for finishing := false; err == nil && reconnects == conn.Stats().Reconnects; {
		event, ok := from.Event(sent + 1)
		switch {
		case ok:
			stored, err = send(ctx, js, subject, event, stored)
			sent++
		case finishing:
			return nil
		default:
			select {
			case <-ctx.Done():
				err = ctx.Err()
			case <-last:
				finishing = true
			case <-time.After(pollEvery):
			}
		}
	}
	return cmp.Or(err, nats.ErrDisconnected)
}

// send stores an event and returns its stream sequence number. It fails unless after is the stream sequence number
// of the subject's last message.
func send(ctx context.Context, js jetstream.JetStream, subject string, event report.CloudEvent, after uint64) (uint64, error) {
	data, err := json.Marshal(event)
	if err != nil {
		return 0, err
	}
	if len(data) > maxEvent {
		event.Data = json.RawMessage(`{"truncated":true}`)
		data, _ = json.Marshal(event)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ack, err := js.Publish(ctx, subject, data, jetstream.WithExpectLastSequencePerSubject(after))
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// lastOnHub returns the number of a run's last event on the hub, and its place in the stream. Both are zero
// if there is none.
func lastOnHub(ctx context.Context, js jetstream.JetStream, subject string) (number int, stored uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, setUpTimeout)
	defer cancel()
	stream, err := js.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = js.CreateStream(ctx, jetstream.StreamConfig{
			Name: streamName, Subjects: []string{subjectPrefix + ">"}, MaxAge: keepFor, Replicas: hub.Replicas(js.Conn()),
		})
	}
	if err != nil {
		return 0, 0, err
	}
	msg, err := stream.GetLastMsgForSubject(ctx, subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return 0, 0, nil
	} else if err != nil {
		return 0, 0, err
	}
	var last report.CloudEvent
	err = json.Unmarshal(msg.Data, &last)
	return int(last.Sequence), msg.Sequence, err
}
