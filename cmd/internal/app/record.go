package app

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/views"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
)

// Record is a run, read back from its history.
type Record struct {
	*views.Views
	checkout storage.Checkout
	repo     *tree.Repo
	// Live says that a process is running it now, and PID is that process's id.
	Live bool
	PID  int
}

// read replays a history into a Record, and returns its events too. On an error, the Record has what could be read.
func (s *session) read(ctx context.Context, h *bus.History) (*Record, []workflow.Event, error) {
	r := s.blank()
	events, err := h.Load(ctx)
	for _, e := range events {
		if _, err := r.Apply(e); err != nil {
			return r, nil, err
		}
	}
	if err == nil && len(events) > 0 {
		r.PID, r.Live = storage.Holder(s.liveLock(r.Run().PRD.Path))
	}
	return r, events, err
}

// load reads a PRD's run, whose ID is empty if there has been none.
func (s *session) load(ctx context.Context, doc Document) (*bus.History, *Record, error) {
	history, err := s.store.History(ctx, doc.Path)
	if err != nil {
		return nil, nil, err
	}
	r, _, err := s.read(ctx, history)
	return history, r, withCure(err, doc)
}

func (s *session) blank() *Record { return s.blankRecord(s.repo) }

func (p *Project) blankRecord(repo *tree.Repo) *Record {
	return &Record{Views: views.New(p.Checkout, repo, p.Blobs()), checkout: p.Checkout, repo: repo}
}

// Load returns the PRD's run. Unless the run is live, it also rewrites its views, the files under .tenaz/.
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

// Unchecked returns the tasks that have passed, but have not been checked on the
// user's tree as it is now. That is all of them if the tree cannot be read.
func (r *Record) Unchecked(ctx context.Context) []plan.TaskID {
	now, _ := r.repo.Snapshot(ctx, r.Run().State().Scope())
	return r.Run().Unchecked(now)
}

// Backup returns where the run keeps the earlier versions of ignored files that changed in the checkout.
func (r *Record) Backup() tree.Backup { return r.repo.Backup(string(r.Run().ID)) }

// errNoRun is matched by the error for a PRD that has never been run.
var errNoRun = errors.New("has not been run")

func noRun(doc Document) error {
	if _, err := os.Stat(doc.File); errors.Is(err, fs.ErrNotExist) {
		return exit.Errorf(exit.Refused, "there is no file %s, and it %w in this checkout; check the path, or see `tenaz state list`", doc.Name, errNoRun)
	}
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
	// Close the store before anything is printed, since printing may block.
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

// Listed is one of a checkout's runs. If Err is set, Record has only the part that could be read.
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
	return s.list(ctx)
}

func (s *session) list(ctx context.Context) ([]Listed, error) {
	histories, err := s.store.Histories(ctx)
	if err != nil {
		return nil, err
	}
	var runs []Listed
	for _, h := range histories {
		r, _, err := s.read(ctx, h)
		if err != nil && !unreadable(err) {
			return nil, err
		}
		if err != nil || r.Run().ID != "" {
			runs = append(runs, Listed{r, err})
		}
	}
	return runs, nil
}
