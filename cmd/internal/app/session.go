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
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/step"
)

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

// openAlone is open for a command that works in the tree. It takes the checkout's lock, so only one
// such command runs at a time.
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
		cure := fmt.Sprintf("wait for it to end, or stop it with `kill -INT %d`", held.PID)
		if _, samePRD := p.IsLive(doc); samePRD {
			cure += "; `tenaz run --amend` hands it an edited PRD"
		}
		return nil, exit.Errorf(exit.CannotStart, "another run is live in this checkout (pid %d); %s", held.PID, cure)
	} else if err != nil {
		return nil, err
	}
	live, err := storage.TryLock(p.liveLock(doc.Path))
	// With the checkout's lock taken, only a command such as `tenaz review` or `tenaz steer` can be
	// holding the PRD's lock, and only briefly, so wait for it.
	for deadline := time.Now().Add(lockWait); isHeld(err) && time.Now().Before(deadline); time.Sleep(FollowEvery) {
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

// liveLock returns the path of the lock that shows which PRD's run is live.
func (p *Project) liveLock(prd string) string {
	return filepath.Join(p.Store, "live", fmt.Sprintf("%.12x", sha256.Sum256([]byte(prd))))
}
