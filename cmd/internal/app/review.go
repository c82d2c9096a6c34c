package app

import (
	"context"
	"os"
	"path"
	"path/filepath"

	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// Review records a sign-off or a rejection. It fills in who is reviewing, the checkout's present tree and the tree on
// which the task passed. It warns if a sign-off is for files that have changed since the task passed.
func (p *Project) Review(ctx context.Context, doc Document, review workflow.Review) error {
	return p.withStoredRun(ctx, doc, func(s *session, stored *Record) (err error) {
		review.By = p.Person(ctx)
		if review.Tree, err = s.repo.Snapshot(ctx, stored.Run().State().Scope()); err != nil {
			return err
		}
		if t := stored.Run().Task(review.Task); t != nil && review.PassedOn == "" {
			review.PassedOn = t.PassedOn
		}
		err = s.submit(ctx, doc, workflow.Request{Review: &review})
		if err == nil && !review.Reject {
			s.warnOfChanges(ctx, stored, review)
		}
		return err
	})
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
