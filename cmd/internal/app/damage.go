package app

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow"
)

// explain names a full disk, of which other errors are only symptoms.
func (p *Project) explain(err error) error {
	if full := storage.CheckRoom(p.Store); full != nil && exit.Of(err) == exit.Unexpected {
		return full
	}
	return err
}

// unreadable reports whether an error is the run's own, which a reset gets past.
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

// WithCause returns damage to the run's snapshots in place of the error that it caused.
func (r *Record) WithCause(ctx context.Context, err error, doc Document) error {
	if exit.Of(err) == exit.Unexpected && !errors.Is(err, storage.ErrDiskFull) && !unreadable(err) {
		if damage := r.checkTrees(ctx); damage != nil {
			err = damage
		}
	}
	return withCure(err, doc)
}

func (r *Record) checkTrees(ctx context.Context) error {
	trees, rules := r.state.Snapshots()
	return r.repo.Check(ctx, append(trees, r.Run().Span.From), rules)
}

// Check reads all that the run has stored beside its history.
func (r *Record) Check(ctx context.Context) error {
	for _, t := range r.Run().Transcripts() {
		if err := r.WriteTranscript(ctx, io.Discard, t); err != nil {
			return fmt.Errorf("the stored copy of %s, which the run does not need to go on: %w", t.Name, err)
		}
	}
	return r.checkTrees(ctx)
}

// replace returns the record of the run that a reset starts. Damaged snapshots
// are set aside, and with them what the old run knew of unaccepted edits.
func (s *session) replace(ctx context.Context, old *Record, begin *workflow.Begin) (*Record, error) {
	// So that the archive is whole, whatever had become of the views.
	_ = old.WriteAll(ctx)
	s.removeWorkspaces(old)
	begin.Inherited = old.state.CarryOverTo(begin.Started)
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
