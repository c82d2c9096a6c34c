package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/views"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// Record is a run, read back from its history.
type Record struct {
	*views.Views
	state *workflow.State
	repo  *tree.Repo
	// PID is that of the process that is running it, if Live.
	Live bool
	PID  int
}

// session is an open store, and the trees that its runs refer to.
type session struct {
	*Project
	store *bus.Store
	repo  *tree.Repo
	// link is set for a run on a hub.
	link *bus.Link
}

func (p *Project) open(ctx context.Context) (*session, error) {
	if err := p.Create(); err != nil {
		return nil, p.explain(err)
	}
	repo, err := tree.Open(ctx, p.Checkout)
	if err != nil {
		return nil, p.explain(err)
	}
	store, err := bus.Open(ctx, p.Store)
	if err != nil {
		return nil, err
	}
	return &session{Project: p, store: store, repo: repo}, nil
}

func (p *Project) hasStore() bool {
	_, err := os.Stat(p.Store)
	return !errors.Is(err, fs.ErrNotExist)
}

func (s *session) executor(progress step.Progress) *activities.Executor {
	return activities.New(s.Checkout, s.repo, s.store.Blobs(), progress)
}

// openAlone is open for a command that works in the tree, of which a checkout has one at a time.
func (p *Project) openAlone(ctx context.Context, doc Document) (s *session, release func(), err error) {
	unlock, err := p.lock(doc)
	if err != nil {
		return nil, nil, p.explain(err)
	}
	if s, err = p.open(ctx); err != nil {
		unlock()
		return nil, nil, err
	}
	return s, func() { s.store.Close(); unlock() }, nil
}

func (p *Project) lock(doc Document) (release func(), err error) {
	if err := p.Create(); err != nil {
		return nil, err
	}
	run, err := storage.TryLock(filepath.Join(p.Store, "run.lock"))
	if held, ok := errors.AsType[*storage.HeldError](err); ok {
		return nil, exit.Errorf(exit.CannotStart, "another run is live in this checkout (pid %d); wait for it to end, or stop it with `kill -INT %[1]d`", held.PID)
	} else if err != nil {
		return nil, err
	}
	live, err := storage.TryLock(p.liveLock(doc.Path))
	// With the checkout's lock in hand, only a review can have this one, and not for long.
	for deadline := time.Now().Add(reviewPatience); isHeld(err) && time.Now().Before(deadline); time.Sleep(FollowEvery) {
		live, err = storage.TryLock(p.liveLock(doc.Path))
	}
	if err != nil {
		return nil, errors.Join(err, run.Release())
	}
	return func() { _, _ = live.Release(), run.Release() }, nil
}

func isHeld(err error) bool {
	_, held := errors.AsType[*storage.HeldError](err)
	return held
}

// liveLock is held, beside the checkout's lock, to say whose run it is.
func (p *Project) liveLock(prd string) string {
	return filepath.Join(p.Store, "live", fmt.Sprintf("%.12x", sha256.Sum256([]byte(prd))))
}

// read folds a history. With an error it still returns what could be read.
func (s *session) read(ctx context.Context, h *bus.History) (*Record, error) {
	r := s.blank()
	events, err := h.Load(ctx)
	for _, e := range events {
		if err := workflow.Apply(r.state, e); err != nil {
			return r, err
		}
		r.Apply(e)
	}
	if err == nil && len(events) > 0 {
		r.PID, r.Live = storage.Holder(s.liveLock(r.Run().PRD.Path))
	}
	return r, err
}

// load reads a PRD's run, whose ID is empty if there has been none.
func (s *session) load(ctx context.Context, doc Document) (*bus.History, *Record, error) {
	history, err := s.store.History(ctx, doc.Path)
	if err != nil {
		return nil, nil, err
	}
	r, err := s.read(ctx, history)
	return history, r, withCure(err, doc)
}

func (s *session) blank() *Record { return s.blankRecord(s.repo) }

func (p *Project) blankRecord(repo *tree.Repo) *Record {
	return &Record{Views: views.New(p.Checkout, repo, p.Blobs()), state: &workflow.State{}, repo: repo}
}

// Load returns the PRD's run, and rebuilds its views unless it is live.
func (p *Project) Load(ctx context.Context, doc Document) (*Record, error) {
	r, err := p.Peek(ctx, doc)
	if err == nil && !r.Live {
		p.rebuildViews(ctx, r)
	}
	return r, err
}

func (p *Project) rebuildViews(ctx context.Context, r *Record) {
	if err := r.WriteAll(ctx); err != nil {
		p.Warn("cannot write %s: %v", r.Run().ViewPath(""), err)
	}
}

// errNoRun is matched by the error for a PRD that has never been run.
var errNoRun = errors.New("has not been run")

func noRun(doc Document) error {
	return exit.Errorf(exit.Refused, "%s %w in this checkout; start it with `tenaz run %s`", doc.Name, errNoRun, doc.Name)
}

// Peek returns the PRD's run, and writes nothing.
func (p *Project) Peek(ctx context.Context, doc Document) (*Record, error) {
	if !p.hasStore() {
		return nil, noRun(doc)
	}
	s, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	// The store is let go of before anything is printed, which may block.
	defer s.store.Close()
	_, r, err := s.load(ctx, doc)
	switch {
	case err != nil:
		return nil, err
	case r.Run().ID == "":
		return nil, noRun(doc)
	}
	return r, nil
}

// Listed is one of a checkout's runs. With Err, Record is what could be read of it.
type Listed struct {
	*Record
	Err error
}

// List returns the current run of every PRD.
func (p *Project) List(ctx context.Context) ([]Listed, error) {
	if !p.hasStore() {
		return nil, nil
	}
	s, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.store.Close()
	histories, err := s.store.Histories(ctx)
	if err != nil {
		return nil, err
	}
	var runs []Listed
	for _, h := range histories {
		r, err := s.read(ctx, h)
		if err != nil && !unreadable(err) {
			return nil, err
		}
		if err != nil || r.Run().ID != "" {
			runs = append(runs, Listed{r, err})
		}
	}
	return runs, nil
}
