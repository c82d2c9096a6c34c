package app

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// lockWait is how long a run may take to start listening, or to let go.
const lockWait = 30 * time.Second

// refuseAgents returns an error if this process was started by an agent or a check.
func refuseAgents() error {
	if os.Getenv("TENAZ_TASK")+os.Getenv("TENAZ_ROLE") != "" || activities.InsideStep() {
		return exit.Errorf(exit.Usage, "only a person may sign off or reject, and this is running inside a step of a run; use a terminal of your own")
	}
	return nil
}

// Review records a verdict, through the run if it is live. It fills in who and
// which tree, and unless the review names it, the tree that the task passed on.
// It warns of a sign-off of files that have changed since then.
func (p *Project) Review(ctx context.Context, doc Document, review workflow.Review) error {
	if err := refuseAgents(); err != nil {
		return err
	}
	if !p.hasStore() {
		return noRun(doc)
	}
	s, err := p.open(ctx)
	if err != nil {
		return err
	}
	defer s.store.Close()
	review.By = p.Person(ctx)
	_, stored, err := s.load(ctx, doc)
	if err != nil {
		return err
	}
	if review.Tree, err = s.repo.Snapshot(ctx, stored.state.Scope()); err != nil {
		return err
	}
	for deadline := time.Now().Add(lockWait); ; time.Sleep(FollowEvery) {
		record, err := s.tryReview(ctx, doc, review)
		if err == nil && !review.Reject {
			s.warnOfChanges(ctx, record, review)
		}
		if !errors.Is(err, bus.ErrNotListening) {
			return refusal(err, doc)
		} else if time.Now().After(deadline) {
			return exit.Errorf(exit.CannotStart, "%w; if it is suspended, let it go on, and try again", err)
		}
	}
}

// tryReview returns the run that was reviewed.
func (s *session) tryReview(ctx context.Context, doc Document, review workflow.Review) (*Record, error) {
	// Whoever has this lock is the one who may append.
	lock, err := storage.TryLock(s.liveLock(doc.Path))
	if err == nil {
		defer lock.Release() //nolint:errcheck // closing drops the lock whatever it returns
	} else if !isHeld(err) {
		return nil, err
	}
	history, record, err := s.load(ctx, doc)
	if err != nil {
		return nil, err
	}
	if record.Run().ID == "" {
		return nil, noRun(doc)
	}
	if review.PassedOn == "" {
		review.PassedOn = record.PassedOn(review.Task)
	}
	if lock == nil {
		return record, s.store.Review(ctx, record.Run().ID, review)
	}
	return record, s.appendReview(ctx, history, record, review)
}

// appendReview does for a run that is not live what its own process would.
func (s *session) appendReview(ctx context.Context, history *bus.History, record *Record, review workflow.Review) error {
	events, err := workflow.Decide(record.state, review, time.Now().UTC())
	if err != nil || len(events) == 0 {
		return err
	}
	if err := history.Append(ctx, events); err != nil {
		return err
	}
	for _, e := range events {
		record.Apply(e)
	}
	s.rebuildViews(ctx, record)
	if o := record.Run().Options; o.Bus != "" {
		if s.link, err = (Hub{o.Bus, o.Creds}).dial(ctx, bus.AsRun); err != nil {
			s.Warn("the hub will hear of this at the next run: %v", err)
			return nil
		}
		defer s.link.Close()
		s.publish(ctx, record)()
	}
	return nil
}

func (s *session) warnOfChanges(ctx context.Context, record *Record, review workflow.Review) {
	t := record.Run().Task(review.Task)
	if t == nil { // a live run has added it since its history was read
		return
	}
	paths, err := s.changedSincePass(ctx, t, record.PassedOn(t.ID), review.Tree)
	if err != nil {
		s.Warn("cannot tell whether the files of %s have changed since it passed: %v", t.ID, err)
	} else if len(paths) > 0 {
		s.Warn("%s of %s changed after it passed, so what you signed off is not what was checked: %s", term.Plural(len(paths), "file"), t.ID, term.Few(paths))
	}
}

// changedSincePass returns the files, of those that a task changed or that its
// hints name, which a tree has otherwise than the one that it passed on.
func (s *session) changedSincePass(ctx context.Context, t *report.Task, passedOn, now step.Tree) ([]string, error) {
	own := map[string]bool{}
	for _, name := range t.Paths() {
		own[path.Clean(name)] = true
	}
	for _, span := range t.Changes() {
		if span.From == span.To {
			continue
		}
		changes, err := s.repo.Changes(ctx, span.From, span.To)
		if err != nil {
			return nil, err
		}
		for _, c := range changes {
			own[c.Path] = true
		}
	}
	since, err := s.repo.Changes(ctx, passedOn, now)
	var paths []string
	for _, c := range since {
		if !own[c.Path] {
			continue
		}
		// A file that git has come to ignore leaves the tree, but not the disk.
		if _, err := os.Lstat(filepath.Join(s.Root, c.Path)); c.Kind != tree.Deleted || err != nil {
			paths = append(paths, c.Path)
		}
	}
	return paths, err
}

// PassedOn returns what a review of the task as it now stands has to name.
func (r *Record) PassedOn(task plan.TaskID) step.Tree { return r.state.PassedOn(task) }
