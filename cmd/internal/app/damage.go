package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow"
)

// explain returns a full-disk error in place of an unexpected one if the disk is full, since that is
// the likely cause.
func (p *Project) explain(err error) error {
	if full := storage.CheckRoom(p.Store); full != nil && exit.Of(err) == exit.Unexpected {
		return full
	}
	return err
}

// unreadable reports whether an error means that the stored run cannot be read. Such an error does not
// stop a run with --reset.
func unreadable(err error) bool {
	_, damaged := errors.AsType[*bus.DamagedError](err)
	return damaged || errors.Is(err, storage.ErrDamaged) || errors.Is(err, workflow.ErrInconsistent) || errors.Is(err, workflow.ErrNewerFormat)
}

func withCure(err error, doc Document) error {
	if !unreadable(err) || errors.Is(err, workflow.ErrNewerFormat) {
		return err
	}
	return fmt.Errorf("%w\nYour files are untouched. To go on, run `tenaz run %s --reset`: tasks that are done pass at pre-flight, with no agent call", err, doc.Name)
}

// WithCause returns err with advice on how to go on. If err is unexpected and stored files that the
// run needs are damaged, it reports the damage instead.
func (r *Record) WithCause(ctx context.Context, err error, doc Document) error {
	if moved := r.checkout.CheckRoot(); err != nil && moved != nil {
		return moved
	}
	if errors.Is(err, storage.ErrPruned) {
		return &exit.Error{Code: exit.Refused, Err: err}
	}
	if exit.Of(err) == exit.Unexpected && !errors.Is(err, storage.ErrDiskFull) && !unreadable(err) {
		if damage := r.checkNeeded(ctx); damage != nil {
			err = damage
		}
	}
	return withCure(err, doc)
}

// checkNeeded returns an error if any stored file or snapshot that the run needs to go on is damaged.
func (r *Record) checkNeeded(ctx context.Context) error {
	return cmp.Or(activities.CheckSideFiles(r.checkout, r.Run().State().RunnerSettings), r.checkTrees(ctx))
}

func (r *Record) checkTrees(ctx context.Context) error {
	trees, rules := r.Run().State().Snapshots()
	return r.repo.Check(ctx, append(trees, r.Run().Span.From), rules)
}

// Check reads the run's transcripts, snapshots, recorded runner settings and the guards' journal. It
// returns the first damage that it finds.
func (r *Record) Check(ctx context.Context) error {
	for _, t := range r.Run().Transcripts() {
		if err := r.WriteTranscript(ctx, io.Discard, t); err != nil && !errors.Is(err, storage.ErrPruned) {
			return fmt.Errorf("the stored copy of %s, which the run does not need to go on: %w", t.Name, err)
		}
	}
	return r.checkNeeded(ctx)
}

// replace prepares a reset: it fills in what begin inherits from the old run, and returns an empty record.
// If the old snapshots are damaged they are moved aside, and the new run can no longer tell which edits in
// the checkout are an agent's unaccepted work.
func (s *session) replace(ctx context.Context, old *Record, begin *workflow.Begin) (*Record, error) {
	// Write the old views once more, so that they are complete when they are archived.
	_ = old.WriteAll(ctx)
	s.removeWorkspaces(old)
	begin.Inherited = old.Run().State().CarryOverTo(begin.Started)
	if damaged, err := activities.SetAsideDamagedJournal(s.Checkout); err != nil {
		return nil, err
	} else if damaged {
		s.Warn("the guards' journal is damaged, and is kept in %s/damaged. Look over `git diff` for an edit that a guard left", s.Store)
	}
	damage := old.checkTrees(ctx)
	if damage == nil {
		return s.blank(), nil
	} else if !errors.Is(damage, storage.ErrDamaged) {
		return nil, damage
	}
	s.Warn("the old run's snapshots are damaged, and are kept in %s/damaged. Every edit in the tree now counts as yours: read them", s.Store)
	begin.Inherited = begin.Inherited.WithoutTrees()
	var err error
	s.repo, err = s.repo.SetAside(ctx)
	return s.blank(), err
}
