// Package bus keeps a run's history in NATS JetStream, takes its steps to
// workers, and publishes its events. No other package imports NATS.
//
// Whichever process holds a store's lock runs the embedded server and serves a
// socket. Any other connects to that, and takes over if the holder exits.
package bus

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

const (
	// tryFor is the timeout of one request to the server, and persistFor is how long a request is retried.
	tryFor     = 2 * time.Second
	persistFor = 30 * time.Second
	retryAfter = 20 * time.Millisecond
)

// Store is a connection to the server that keeps one checkout's runs.
type Store struct {
	dir    string
	blobs  *storage.Blobs
	dialer *dialer
	conn   *nats.Conn
	js     jetstream.JetStream
}

// Open connects to the store in dir, which must exist, and serves it if no
// other process does.
func Open(ctx context.Context, dir string) (*Store, error) {
	s := &Store{
		dir:    dir,
		blobs:  storage.Checkout{Store: dir}.Blobs(),
		dialer: &dialer{dir: dir},
	}
	err := persist(ctx, func(context.Context) (err error) {
		s.conn, err = nats.Connect("nats://store",
			nats.SetCustomDialer(s.dialer), nats.SkipHostLookup(),
			nats.MaxReconnects(-1), nats.ReconnectWait(retryAfter), nats.ReconnectJitter(0, 0),
			nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
		if failure := s.dialer.failure(); failure != nil {
			return final{failure}
		}
		return err
	})
	if err == nil {
		s.js, err = jetstream.New(s.conn)
	}
	if err != nil {
		s.Close()
		if pid, held := storage.Holder(filepath.Join(dir, lockName)); held && ctx.Err() == nil {
			return nil, fmt.Errorf("process %d holds the store and does not answer; if it is suspended, let it go on with `kill -CONT %[1]d`", pid)
		}
		return nil, s.explain(fmt.Errorf("open the store: %w", err))
	}
	return s, nil
}

// Blobs returns where the store keeps content too large for a message.
func (s *Store) Blobs() step.Blobs { return s.blobs }

// Close disconnects, and stops the server if this process runs it.
func (s *Store) Close() {
	s.dialer.refuse()
	if s.conn != nil {
		s.conn.Close()
	}
	s.dialer.stop()
}

// final marks an error that trying again will not mend.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// persist retries try for about persistFor, since the server is down while another process takes it over.
func persist(ctx context.Context, try func(context.Context) error) error {
	// Requiring several tries as well as the deadline keeps a suspended process from giving up when it
	// resumes.
	deadline := time.Now().Add(persistFor)
	for tries := 1; ; tries++ {
		tryCtx, cancel := context.WithTimeout(ctx, tryFor)
		err := try(tryCtx)
		cancel()
		if f, ok := errors.AsType[final](err); ok {
			return f.error
		}
		if err == nil || tries > 5 && time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retryAfter):
		}
	}
}

// explain replaces err with a disk-full error if the disk is full, which JetStream reports only as a timeout.
func (s *Store) explain(err error) error {
	if full := storage.CheckRoom(s.dir); full != nil {
		return full
	}
	return err
}
