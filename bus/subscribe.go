package bus

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tenaz/tenaz/workflow/report"
)

// Subscription is what to read of a hub's events.
type Subscription struct {
	// Topic is empty for any.
	Topic string
	// Durable, if set, names a place on the hub that moves on with each event handled.
	Durable string
	// Handle is given each run's events in order, and none twice.
	Handle func(report.CloudEvent) error
	// Enough is asked whenever there is nothing more for now, and ends the reading.
	Enough func() bool
}

// Subscribe reads events until it has had enough. It outlasts the hub's restarts and wipes.
func (l *Link) Subscribe(ctx context.Context, s Subscription) error {
	js, err := jetstream.New(l.events)
	if err != nil {
		return err
	}
	r := reader{Subscription: s, js: js, last: map[string]int{}}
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
		case <-time.After(askAgainIn):
		}
	}
}

var errGap = errors.New("events were lost on the way")

type reader struct {
	Subscription
	js jetstream.JetStream
	// last is each source's sequence number so far.
	last map[string]int
}

func (r *reader) consumer(ctx context.Context) (jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, absentAfter)
	defer cancel()
	config := jetstream.ConsumerConfig{
		FilterSubject: feedSubject(cmp.Or(r.Topic, "*"), "*"), AckPolicy: jetstream.AckNonePolicy,
		InactiveThreshold: time.Minute, MemoryStorage: true, Replicas: 1,
	}
	if r.Durable != "" {
		// With one event out at a time, what a killed subscriber had comes again before any other.
		config = jetstream.ConsumerConfig{
			Durable: r.Durable, FilterSubject: config.FilterSubject, MaxAckPending: 1, AckWait: time.Second, InactiveThreshold: feedAge,
		}
	}
	consumer, err := r.js.CreateConsumer(ctx, feedStream, config)
	if errors.Is(err, jetstream.ErrConsumerExists) {
		return nil, final{fmt.Errorf("the hub has a subscriber %q that reads something else; choose another name", r.Durable)}
	}
	return consumer, err
}

// read starts over from the consumer's beginning, and returns nil once it has had enough.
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
		infoCtx, cancel := context.WithTimeout(ctx, askFor)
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
	ctx, cancel := context.WithTimeout(ctx, askFor)
	defer cancel()
	return msg.DoubleAck(ctx)
}
