// Package bus keeps a run's history in NATS JetStream, takes its steps to
// workers, and publishes its events. Nothing outside this folder imports NATS.
package bus

import (
	"context"

	"github.com/tenaz/tenaz/bus/internal/history"
	"github.com/tenaz/tenaz/bus/internal/queue"
	"github.com/tenaz/tenaz/bus/internal/store"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

type (
	// History is one run's events.
	History = history.History
	// Tail reads a PRD's history as it grows.
	Tail = history.Tail
	// DamagedError reports that part of a history is missing or unreadable.
	DamagedError = store.DamagedError
	// Watcher is told of the progress of a run's steps.
	Watcher = queue.Watcher
	// Worker describes a worker in a process of its own.
	Worker = queue.Worker
)

// ErrNoAnswer means that no live run answered.
var ErrNoAnswer = queue.ErrNoAnswer

// Store is a connection to the server that keeps one checkout's runs.
type Store struct{ store *store.Store }

// Open connects to the store in dir, which must exist, and serves it if no other process does.
func Open(ctx context.Context, dir string) (*Store, error) {
	s, err := store.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	return &Store{s}, nil
}

// Close disconnects, and stops the server if this process runs it.
func (s *Store) Close() { s.store.Close() }

// Blobs returns where the store keeps content too large for a message.
func (s *Store) Blobs() step.Blobs { return s.store.Blobs() }

// Histories returns the current run of every PRD that has one.
func (s *Store) Histories(ctx context.Context) ([]*History, error) { return history.All(ctx, s.store) }

// History returns the current run of a PRD, which is empty if there has been none.
func (s *Store) History(ctx context.Context, prd string) (*History, error) {
	return history.Of(ctx, s.store, prd)
}

// Queue returns the dispatcher that takes a run's steps to workers: the worker in this process, those connected to
// the store and, unless link is nil, those on a hub.
func (s *Store) Queue(link *Link, checkout step.Checkout, watcher Watcher) *queue.Dispatcher {
	if link == nil {
		return queue.NewDispatcher(checkout, watcher, s.server())
	}
	return queue.NewDispatcher(checkout, watcher, s.server(), link.server)
}

// Work runs a worker for the store's runs. It returns when ctx ends, or when w.Drain has been closed and the
// worker's steps have finished.
func (s *Store) Work(ctx context.Context, w Worker) error { return queue.Work(ctx, s.server(), w) }

// Request sends a person's request to a live run. If the run refuses it, the error is a *workflow.UsageError.
func (s *Store) Request(ctx context.Context, run workflow.RunID, r workflow.Request) error {
	return queue.Request(ctx, s.server(), run, r)
}

func (s *Store) server() queue.Server { return queue.NewServer(s.store.Conn, true) }

// NewTail returns a reader of a PRD's growing history in the store in dir, which need not exist yet.
func NewTail(dir, prd string) *Tail { return history.NewTail(dir, prd) }

// CountHistories returns how many runs the store in dir has ever had, without connecting to it.
func CountHistories(dir string) int { return history.Count(dir) }
