// Package store runs the embedded NATS server that keeps a checkout's histories.
//
// Whichever process holds a store's lock runs the embedded server and serves a
// socket. Any other connects to that, and takes over if the holder exits.
package store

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
	// TryFor is the timeout of one request to the server. persistFor is how long Persist keeps retrying.
	TryFor     = 2 * time.Second
	persistFor = 30 * time.Second
	retryAfter = 20 * time.Millisecond
)

// Store is a connection to the server that keeps one checkout's runs.
type Store struct {
	Dir  string
	Conn *nats.Conn
	JS   jetstream.JetStream

	blobs  *storage.Blobs
	dialer *dialer
}

// Open connects to the store in dir, which must exist, and serves it if no
// other process does.
func Open(ctx context.Context, dir string) (*Store, error) {
	s := &Store{
		Dir:    dir,
		blobs:  storage.Checkout{Store: dir}.Blobs(),
		dialer: &dialer{dir: dir},
	}
	err := Persist(ctx, func(context.Context) (err error) {
		s.Conn, err = nats.Connect("nats://store",
			nats.SetCustomDialer(s.dialer), nats.SkipHostLookup(),
			nats.MaxReconnects(-1), nats.ReconnectWait(retryAfter), nats.ReconnectJitter(0, 0),
			nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
		if failure := s.dialer.failure(); failure != nil {
			return Final(failure)
		}
		return err
	})
	if err != nil {
		s.Close()
		if pid, held := storage.Holder(filepath.Join(dir, lockName)); held && ctx.Err() == nil {
			return nil, fmt.Errorf("process %d holds the store and does not answer; if it is suspended, let it go on with `kill -CONT %[1]d`", pid)
		}
		return nil, s.Explain(fmt.Errorf("open the store: %w", err))
	}
	s.JS, _ = jetstream.New(s.Conn) // it fails only for a bad option
	return s, nil
}

// Blobs returns where the store keeps content too large for a message.
func (s *Store) Blobs() step.Blobs { return s.blobs }

// Close disconnects, and stops the server if this process runs it.
func (s *Store) Close() {
	s.dialer.refuse()
	s.Conn.Close()
	s.dialer.stop()
}

// Final marks an error that trying again will not mend, so that Persist returns it at once.
func Final(err error) error { return final{err} }

type final struct{ error }

func (f final) Unwrap() error { return f.error }

// Persist retries try for about persistFor, since the server is down while another process takes it over.
func Persist(ctx context.Context, try func(context.Context) error) error {
	// Requiring several tries as well as the deadline keeps a suspended process from giving up when it
	// resumes.
	deadline := time.Now().Add(persistFor)
	for tries := 1; ; tries++ {
		tryCtx, cancel := context.WithTimeout(ctx, TryFor)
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

// Explain replaces err with a disk-full error if the disk is full, which JetStream reports only as a timeout.
func (s *Store) Explain(err error) error {
	if full := storage.CheckRoom(s.Dir); full != nil {
		return full
	}
	return err
}
