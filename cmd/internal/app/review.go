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
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// lockWait is how long to wait for a run to start listening for reviews, or for a review to release
// the run's lock.
const lockWait = 30 * time.Second

// refuseAgents returns an error if this process was started by an agent or a check.
func refuseAgents() error {
	if os.Getenv("TENAZ_TASK")+os.Getenv("TENAZ_ROLE") != "" || activities.InsideStep() {
		return exit.Errorf(exit.Usage, "only a person may sign off or reject, and this is running inside a step of a run; "+
			"use a terminal of your own")
	}
	return nil
}

// Review records a sign-off or a rejection. It fills in the reviewer and the trees. It warns if a
// sign-off is for files that have changed since the task passed.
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
	if review.Tree, err = s.repo.Snapshot(ctx, stored.Run().State().Scope()); err != nil {
		return err
	}
	for deadline := time.Now().Add(lockWait); ; time.Sleep(FollowEvery) {
		record, err := s.tryReview(ctx, doc, review)
		if err == nil && !review.Reject {
			s.warnOfChanges(ctx, record, review)
		}
		if !errors.Is(err, bus.ErrNoAnswer) {
			return refusal(err, doc)
		} else if time.Now().After(deadline) {
			return exit.Errorf(exit.CannotStart, "%w; if it is suspended, let it go on, and try again", err)
		}
	}
}

// tryReview sends the review to the run's process, or records it directly if the run is not live.
func (s *session) tryReview(ctx context.Context, doc Document, review workflow.Review) (*Record, error) {
	// Only the holder of this lock may append to the history.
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
	if t := record.Run().Task(review.Task); t != nil && review.PassedOn == "" {
		review.PassedOn = t.PassedOn
	}
	if lock == nil {
		return record, s.store.Review(ctx, record.Run().ID, review)
	}
	return record, s.reviewOffline(ctx, history, record, review)
}

// reviewOffline records a review of a run that is not live, and updates its views and its hub.
func (s *session) reviewOffline(ctx context.Context, history *bus.History, record *Record, review workflow.Review) error {
	events, err := workflow.SubmitOffline(ctx, record.Run().State(), history, review, time.Now())
	if err != nil || len(events) == 0 {
		return err
	}
	for _, e := range events {
		if _, err := record.Apply(e); err != nil {
			return err
		}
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
	paths, err := s.changedSincePass(ctx, t, review.Tree)
	if err != nil {
		s.Warn("cannot tell whether the files of %s have changed since it passed: %v", t.ID, err)
	} else if len(paths) > 0 {
		s.Warn("%s of %s changed after it passed, so what you signed off is not what was checked: %s",
			term.Plural(len(paths), "file"), t.ID, term.Few(paths))
	}
}

// changedSincePass returns the task's files that differ between now and the tree that it passed on.
// Its files are those that it changed and those that its hints name.
func (s *session) changedSincePass(ctx context.Context, t *report.Task, now step.Tree) ([]string, error) {
	own := map[string]bool{}
	for _, name := range t.Paths() {
		own[path.Clean(name)] = true
	}
	for _, span := range t.Changes() {
		changed, err := s.repo.ChangedPaths(ctx, span.From, span.To)
		if err != nil {
			return nil, err
		}
		for _, name := range changed {
			own[name] = true
		}
	}
	since, err := s.repo.Changes(ctx, t.PassedOn, now)
	var paths []string
	for _, c := range since {
		if !own[c.Path] {
			continue
		}
		// A file that git has started to ignore looks deleted in the tree, but is still on disk.
		if _, err := os.Lstat(filepath.Join(s.Root, c.Path)); c.Kind != tree.Deleted || err != nil {
			paths = append(paths, c.Path)
		}
	}
	return paths, err
}
