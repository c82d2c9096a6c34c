package app

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// Pruned is what Prune did.
type Pruned struct {
	// Runs counts the runs that have finished, or that --reset has replaced.
	Runs  int
	Bytes int64
	// Unfinished names the runs that were left alone. If there is one, no snapshot was removed.
	Unfinished []string
}

// Prune frees the workspaces, transcripts and snapshots of finished and replaced runs. The histories stay.
func (p *Project) Prune(ctx context.Context) (Pruned, error) {
	if !p.hasStore() {
		return Pruned{}, nil
	}
	s, release, err := p.openAlone(ctx, Document{})
	if err != nil {
		return Pruned{}, err
	}
	defer release()
	runs, err := s.sortRuns(ctx)
	if err != nil {
		return Pruned{}, err
	}
	done := slices.Concat(runs.finished, runs.replaced)
	out := Pruned{Runs: len(done)}
	for _, r := range runs.unfinished {
		out.Unfinished = append(out.Unfinished, cmp.Or(r.Run().PRD.Path, "a damaged run"))
	}

	before := s.sizeOf(done)
	for _, r := range done {
		err = errors.Join(err, s.RemoveWorkspaces(string(r.Run().ID)))
	}
	err = errors.Join(err, s.pruneTranscripts(done, runs.unfinished))
	// All runs share the snapshots, and an unfinished run may need some that its history does not name yet.
	if err == nil && len(runs.unfinished) == 0 {
		err = errors.Join(activities.RemoveSpools(s.Checkout), s.pruneSnapshots(ctx, runs.finished))
	}
	out.Bytes = max(0, before-s.sizeOf(done))
	return out, p.explain(err)
}

// sortedRuns are all the runs of a checkout. A current run that cannot be read counts as unfinished.
type sortedRuns struct{ finished, unfinished, replaced []*Record }

func (s *session) sortRuns(ctx context.Context) (runs sortedRuns, err error) {
	histories, err := s.store.Histories(ctx)
	if err != nil {
		return runs, err
	}
	for _, h := range histories {
		r, _, err := s.read(ctx, h)
		switch ended := r.Run().Ended; {
		case err != nil && !unreadable(err):
			return runs, err
		case err == nil && ended != nil && ended.Outcome.Final():
			runs.finished = append(runs.finished, r)
		default:
			runs.unfinished = append(runs.unfinished, r)
		}
		for _, old := range h.Replaced() {
			// Damage may be why it was replaced, so use whatever can be read.
			if r, _, _ := s.read(ctx, old); r.Run().ID != "" {
				runs.replaced = append(runs.replaced, r)
			}
		}
	}
	return runs, ctx.Err()
}

// sizeOf returns the size of the store, the views and the runs' workspaces.
func (s *session) sizeOf(runs []*Record) int64 {
	size := storage.SizeOf(s.Views(""))
	if !strings.HasPrefix(s.Store, s.Views("")+"/") {
		size += storage.SizeOf(s.Store)
	}
	for _, r := range runs {
		size += s.WorkspacesSize(string(r.Run().ID))
	}
	return size
}

// pruneTranscripts removes the transcripts of runs, except any content that an unfinished run has too.
func (s *session) pruneTranscripts(runs, unfinished []*Record) error {
	shared := blobsOf(lo.FlatMap(unfinished, func(r *Record, _ int) []report.Transcript { return r.Run().Transcripts() }))
	for _, r := range runs {
		// A patch of reverted edits stays, since it may be the only copy of them.
		transcripts := slices.DeleteFunc(r.Run().Transcripts(), func(t report.Transcript) bool { return path.Ext(t.Name) == ".patch" })
		// Remove the stored blobs first. Otherwise another command could write the transcript files again from them.
		if err := s.PruneBlobs(lo.Without(blobsOf(transcripts), shared...)); err != nil {
			return err
		}
		for _, t := range transcripts {
			if err := r.RemoveTranscript(t); err != nil {
				return err
			}
		}
	}
	return nil
}

func blobsOf(transcripts []report.Transcript) []step.Blob {
	return lo.FlatMap(transcripts, func(t report.Transcript, _ int) []step.Blob { return t.Blobs })
}

func (s *session) pruneSnapshots(ctx context.Context, finished []*Record) error {
	var keep, known []step.Tree
	for _, r := range finished {
		needed, spare := r.Run().Trees()
		keep, known = append(keep, needed...), append(known, spare...)
	}
	return s.repo.Prune(ctx, keep, known)
}
