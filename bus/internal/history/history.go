// Package history appends a run's events to the store, and reads them back.
package history

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tenaz/tenaz/bus/internal/store"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow"
)

// record is one stored message of a history. It holds events that were appended together.
type record struct {
	Version int `json:"v"`
	// Number counts a run's records from 1, so that a missing one is detected.
	Number uint64           `json:"n"`
	Events []workflow.Event `json:"events"`
}

// History is one run's events. It must be loaded before it is appended to.
type History struct {
	store    *store.Store
	name     runName
	records  uint64
	sequence uint64 // the last record's sequence number in the stream
}

// All returns the current run of every PRD that has one.
func All(ctx context.Context, s *store.Store) ([]*History, error) {
	names, err := markedRuns(s.Dir)
	if err != nil {
		return nil, err
	}
	err = store.Persist(ctx, func(ctx context.Context) error {
		stream, err := s.JS.Stream(ctx, store.HistoryStream)
		if err != nil {
			return err
		}
		info, err := stream.Info(ctx, jetstream.WithSubjectFilter(store.HistoryPrefix+">"))
		if err != nil {
			return err
		}
		for subject := range info.State.Subjects {
			if name, ok := parseRunName(strings.TrimPrefix(subject, store.HistoryPrefix)); ok {
				names = append(names, name)
			}
		}
		return nil
	})
	if err != nil {
		return nil, s.Explain(fmt.Errorf("list the runs: %w", err))
	}
	var histories []*History
	for _, name := range latest(names) {
		histories = append(histories, &History{store: s, name: name})
	}
	return histories, nil
}

// Of returns the current run of the PRD at a path from the repository
// root. It is empty if there has been none.
func Of(ctx context.Context, s *store.Store, prd string) (*History, error) {
	histories, err := All(ctx, s)
	if err != nil {
		return nil, err
	}
	for _, h := range histories {
		if h.name.prd == prdKey(prd) {
			return h, nil
		}
	}
	return &History{store: s, name: runName{prdKey(prd), 1}}, nil
}

// Successor returns an empty history that becomes the PRD's current one on its first append. The receiver's
// events stay in the store.
func (h *History) Successor() *History {
	return &History{store: h.store, name: runName{h.name.prd, h.name.generation + 1}}
}

// Replaced returns the PRD's earlier histories, each of which a reset ended, oldest first.
func (h *History) Replaced() []*History {
	var all []*History
	for generation := 1; generation < h.name.generation; generation++ {
		all = append(all, &History{store: h.store, name: runName{h.name.prd, generation}})
	}
	return all
}

// Load returns the run's events. If the error is a *store.DamagedError, it also returns the events before the
// damage.
func (h *History) Load(ctx context.Context) ([]workflow.Event, error) {
	h.records, h.sequence = 0, 0
	return h.more(ctx)
}

// more returns the events after those that have been read.
func (h *History) more(ctx context.Context) ([]workflow.Event, error) {
	// Read the expected record count before the records, since a live run may append more meanwhile.
	marked, markErr := readMark(h.store.Dir, h.name)
	var (
		stream jetstream.Stream
		events []workflow.Event
	)
	if marked > h.records+manyRecords {
		events = h.stream(ctx, marked)
	}
	for {
		var msg *jetstream.RawStreamMsg
		err := store.Persist(ctx, func(ctx context.Context) (err error) {
			if stream == nil {
				if stream, err = h.store.JS.Stream(ctx, store.HistoryStream); err != nil {
					return err
				}
			}
			msg, err = stream.GetMsg(ctx, h.sequence+1, jetstream.WithGetMsgSubject(h.name.subject()))
			if errors.Is(err, jetstream.ErrMsgNotFound) {
				return nil
			}
			return err
		})
		if err != nil {
			return nil, h.store.Explain(fmt.Errorf("read the history: %w", err))
		}
		if msg == nil {
			break
		}
		r, err := h.read(ctx, msg.Data)
		if err != nil {
			return events, err
		}
		events = append(events, r.Events...)
		h.records, h.sequence = r.Number, msg.Sequence
	}
	switch {
	case markErr != nil:
		return events, h.store.Damaged("%v", markErr)
	case h.records < marked:
		return events, h.store.Damaged("%d records were written, and only the first %d can be read", marked, h.records)
	}
	return events, nil
}

// manyRecords is the number of records above which a JetStream consumer is faster than one request for each.
const manyRecords = 100

// stream reads records in batches, up to number upTo. It stops silently on an error, which the caller meets
// again when it reads the rest one at a time.
func (h *History) stream(ctx context.Context, upTo uint64) (events []workflow.Event) {
	tryCtx, cancel := context.WithTimeout(ctx, store.TryFor)
	defer cancel()
	consumer, err := h.store.JS.CreateConsumer(tryCtx, store.HistoryStream, jetstream.ConsumerConfig{
		FilterSubject: h.name.subject(), DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: h.sequence + 1,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, InactiveThreshold: store.TryFor,
	})
	for err == nil && h.records < upTo && ctx.Err() == nil {
		var batch jetstream.MessageBatch
		if batch, err = consumer.FetchNoWait(int(min(upTo-h.records, 500))); err != nil {
			break
		}
		err = io.EOF
		for msg := range batch.Messages() {
			r, unreadable := h.read(ctx, msg.Data())
			meta, unnumbered := msg.Metadata()
			if err = errors.Join(unreadable, unnumbered); err != nil {
				break
			}
			events, h.records, h.sequence = append(events, r.Events...), r.Number, meta.Sequence.Stream
		}
	}
	return events
}

func (h *History) read(ctx context.Context, data []byte) (record, error) {
	var r record
	data, err := expand(ctx, h.store.Blobs(), data)
	if err == nil {
		// Unmarshal sets Version even if a newer format has changed another field's type.
		err = json.Unmarshal(data, &r)
	}
	switch {
	case r.Version > workflow.FormatVersion:
		return r, fmt.Errorf("%w (format %d, and this one reads up to %d)", workflow.ErrNewerFormat, r.Version, workflow.FormatVersion)
	case err != nil:
		return r, h.store.Damaged("record %d cannot be read (%v)", h.records+1, err)
	case r.Number != h.records+1:
		return r, h.store.Damaged("record %d is missing", h.records+1)
	}
	return r, nil
}

// Append implements workflow.History.
func (h *History) Append(ctx context.Context, events []workflow.Event) error {
	if err := h.append(ctx, events); err != nil {
		return h.store.Explain(fmt.Errorf("record the run's progress: %w", err))
	}
	return nil
}

func (h *History) append(ctx context.Context, events []workflow.Event) error {
	// If the checkout has been renamed, a write would recreate the store at its old path.
	if _, err := os.Stat(h.store.Dir); err != nil {
		return err
	}
	if err := storage.CheckRoom(h.store.Dir); err != nil {
		return err
	}
	data, err := encode(ctx, h.store.Blobs(), record{workflow.FormatVersion, h.records + 1, events})
	if err != nil {
		return err
	}
	err = store.Persist(ctx, func(ctx context.Context) error {
		ack, err := h.store.JS.Publish(ctx, h.name.subject(), data, jetstream.WithExpectLastSequencePerSubject(h.sequence))
		if api, ok := errors.AsType[*jetstream.APIError](err); ok && api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence {
			return h.adoptLast(ctx, data)
		}
		if err == nil {
			h.sequence = ack.Sequence
		} else if full := storage.CheckRoom(h.store.Dir); full != nil {
			return store.Final(full)
		}
		return err
	})
	if err != nil {
		return err
	}
	h.records++
	return writeMark(h.store.Dir, h.name, h.records)
}

// adoptLast handles an append rejected for a sequence conflict. If the last stored message equals data, an
// earlier try succeeded and only its acknowledgement was lost. Otherwise the history is damaged.
func (h *History) adoptLast(ctx context.Context, data []byte) error {
	stream, err := h.store.JS.Stream(ctx, store.HistoryStream)
	if err != nil {
		return err
	}
	last, err := stream.GetLastMsgForSubject(ctx, h.name.subject())
	if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
		return err
	}
	if last == nil || !bytes.Equal(last.Data, data) {
		return store.Final(h.store.Damaged("something else changed it after record %d", h.records))
	}
	h.sequence = last.Sequence
	return nil
}
