package feed

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tenaz/tenaz/workflow/report"
)

// Subscription says which of a hub's events to read, and what to do with them.
type Subscription struct {
	// Topic selects one PRD's events. If it is empty, all are read.
	Topic string
	// Durable, if set, names a consumer that the hub remembers, so that a later subscription resumes where it
	// stopped.
	Durable string
	// Handle is given each run's events in order, and none twice.
	Handle func(report.CloudEvent) error
	// Enough is called whenever no events are pending. Returning true ends the subscription.
	Enough func() bool
}

// Subscribe reads events until s.Enough returns true. It keeps going if the hub restarts or loses its data.
func Subscribe(ctx context.Context, conn *nats.Conn, s Subscription) error {
	js, _ := jetstream.New(conn) // it fails only for a bad option
	r := reader{Subscription: s, js: js, last: map[string]report.Sequence{}}
	for {
		err := r.read(ctx)
		if f, ok := errors.AsType[final](err); ok {
			return f.error
		}
		if err == nil || errors.Is(err, jetstream.ErrStreamNotFound) && s.Enough() {
			return nil
		}
		slog.Debug("cannot read events", "error", err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retryAfter):
		}
	}
}

var errGap = errors.New("events were lost on the way")

// final marks an error that trying again will not mend.
type final struct{ error }

type reader struct {
	Subscription
	js jetstream.JetStream
	// last is the sequence number of the last event handled, by event source.
	last map[string]report.Sequence
}

func (r *reader) consumer(ctx context.Context) (jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, setUpTimeout)
	defer cancel()
	config := jetstream.ConsumerConfig{
		FilterSubject: subject(cmp.Or(r.Topic, "*"), "*"), AckPolicy: jetstream.AckNonePolicy,
		InactiveThreshold: time.Minute, MemoryStorage: true, Replicas: 1,
	}
	if r.Durable != "" {
		// Only one event is unacknowledged at a time, so after a subscriber is killed it is redelivered first.
		config = jetstream.ConsumerConfig{
			Durable: r.Durable, FilterSubject: config.FilterSubject, MaxAckPending: 1, AckWait: time.Second, InactiveThreshold: keepFor,
		}
	}
	consumer, err := r.js.CreateConsumer(ctx, streamName, config)
	if errors.Is(err, jetstream.ErrConsumerExists) {
		return nil, final{fmt.Errorf("the hub has a subscriber %q that reads something else; choose another name", r.Durable)}
	}
	return consumer, err
}

// read opens a consumer and handles its events. It returns nil once Enough returns true.
func (r *reader) read(ctx context.Context) error {
	consumer, err := r.consumer(ctx)
	if err != nil {
		return err
	}
	var delivered uint64
	for info := consumer.CachedInfo(); ; {
		if r.Durable == "" && info.Delivered.Consumer != delivered {
			return errGap
		}
		if info.NumPending == 0 && info.NumAckPending == 0 && r.Enough() {
			return nil
		}
		batch, err := consumer.Fetch(int(min(max(info.NumPending+uint64(info.NumAckPending), 1), 500)), jetstream.FetchMaxWait(time.Second))
		if err != nil {
			return err
		}
		for msg := range batch.Messages() {
			meta, err := msg.Metadata()
			if delivered++; err != nil || r.Durable == "" && meta.Sequence.Consumer != delivered {
				return errors.Join(err, errGap)
			}
			if err := r.handle(ctx, msg); err != nil {
				return err
			}
		}
		infoCtx, cancel := context.WithTimeout(ctx, requestTimeout)
		info, err = consumer.Info(infoCtx)
		if cancel(); err != nil {
			return err
		}
	}
}

func (r *reader) handle(ctx context.Context, msg jetstream.Msg) error {
	var event report.CloudEvent
	if json.Unmarshal(msg.Data(), &event) == nil && event.Sequence > r.last[event.Source] {
		if err := r.Handle(event); err != nil {
			return final{err}
		}
		r.last[event.Source] = event.Sequence
	}
	if r.Durable == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return msg.DoubleAck(ctx)
}
