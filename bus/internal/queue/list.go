package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// Listing is a hub's workers, by name, and the steps that wait for one, oldest first.
type Listing struct {
	Workers []WorkerStatus `json:"workers"`
	Waiting []Invitation   `json:"waiting"`
}

// List reads the presence bucket and the queue. It leaves out the steps of runs that are not live.
func List(ctx context.Context, s Server) (Listing, error) {
	ctx, cancel := context.WithTimeout(ctx, 6*requestTimeout)
	defer cancel()
	l := Listing{Workers: []WorkerStatus{}, Waiting: []Invitation{}}
	bucket, err := s.js.KeyValue(ctx, bucketName)
	if errors.Is(err, jetstream.ErrBucketNotFound) && s.creates {
		if bucket, err = s.Prepare(ctx); err == nil {
			sleep(ctx, 2*heartbeat) // for the workers to find the new bucket
		}
	}
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return l, errors.New("no run has used this cluster yet, so it has no list of workers; ask with run.creds")
	} else if err != nil {
		return l, err
	}
	if err := l.read(ctx, s, bucket); err != nil {
		return l, fmt.Errorf("list the workers: %w", err)
	}
	return l, nil
}

func (l *Listing) read(ctx context.Context, s Server, bucket jetstream.KeyValue) error {
	presenceKeys, err := bucket.Keys(ctx) // in order
	if err != nil && !errors.Is(err, jetstream.ErrNoKeysFound) {
		return err
	}
	for _, key := range presenceKeys {
		var w WorkerStatus
		entry, err := bucket.Get(ctx, key)
		if err != nil && !errors.Is(err, jetstream.ErrKeyNotFound) {
			return err
		} else if err == nil && strings.HasPrefix(key, workerKeys) && json.Unmarshal(entry.Value(), &w) == nil {
			if w.Version != version {
				w.State = otherVersion
			}
			l.Workers = append(l.Workers, w)
		}
	}
	stream, err := s.js.Stream(ctx, streamName)
	if err != nil {
		return err
	}
	for sequence := uint64(1); ; {
		msg, err := stream.GetMsg(ctx, sequence, jetstream.WithGetMsgSubject(subjectPrefix+">"))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		var i Invitation
		if json.Unmarshal(msg.Data, &i) == nil && slices.Contains(presenceKeys, runKeys+i.Step.Run()) {
			l.Waiting = append(l.Waiting, i)
		}
		sequence = msg.Sequence + 1
	}
}
