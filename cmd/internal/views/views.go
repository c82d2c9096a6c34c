// Package views writes a run's files under .tenaz/<slug>/. They are for people
// and scripts: Tenaz never reads one, and rebuilds any that is missing.
// Only their owner may read them.
package views

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// Views folds one run's events and writes them out.
type Views struct {
	checkout storage.Checkout
	repo     *tree.Repo
	blobs    step.Blobs
	changed  chan struct{}
	closed   sync.Once

	mu     sync.Mutex
	run    report.Run
	rules  step.Rules // those of the last reconcile step, which withhold the most
	log    []byte
	ends   []int // where each line of log does
	logged int   // how much of log is in the file
}

// New returns the views of a run that has no events yet.
func New(checkout storage.Checkout, repo *tree.Repo, blobs step.Blobs) *Views {
	return &Views{checkout: checkout, repo: repo, blobs: blobs, changed: make(chan struct{}, 1)}
}

// Run returns the fold. Only the goroutine that calls Apply may read it.
func (v *Views) Run() *report.Run { return &v.run }

// Apply folds an event in, and returns its lines of progress.log.
func (v *Views) Apply(e workflow.Event) ([]byte, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	lines, err := v.run.Apply(e)
	if err != nil {
		return nil, err
	}
	before := len(v.log)
	for _, l := range lines {
		if line, err := json.Marshal(l); err == nil {
			v.log = append(append(v.log, line...), '\n')
			v.ends = append(v.ends, len(v.log))
		}
	}
	if e.Finished != nil && e.Finished.Reconciled != nil {
		v.rules = e.Finished.Reconciled.Rules
	}
	select {
	case v.changed <- struct{}{}:
	default:
	}
	return v.log[before:], nil
}

// Event returns the one with the sequence number, if it has happened.
func (v *Views) Event(sequence int) (report.CloudEvent, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if sequence < 1 || sequence > len(v.ends) {
		return report.CloudEvent{}, false
	}
	start := 0
	if sequence > 1 {
		start = v.ends[sequence-2]
	}
	event, err := report.NewCloudEvent(v.run.ID, v.run.PRD.Path, sequence, v.log[start:v.ends[sequence-1]-1])
	return event, err == nil
}

// Follow keeps the views of a live run current until ctx ends. It rests ten
// times as long as it writes, so that a large plan is not slowed by its views.
func (v *Views) Follow(ctx context.Context, warn func(error)) {
	// Until a write has been timed, the size of the log stands in.
	v.mu.Lock()
	rest := time.Duration(len(v.ends)) * 20 * time.Microsecond
	v.mu.Unlock()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
		select {
		case <-ctx.Done():
			return
		case <-v.changed:
		}
		started := time.Now()
		if err := v.WriteLive(ctx); err != nil && ctx.Err() == nil {
			warn(err)
		}
		rest = max(100*time.Millisecond, 10*time.Since(started))
	}
}

func (v *Views) path(name string) string {
	return filepath.Join(v.checkout.Views(plan.Slug(v.run.PRD.Path)), name)
}

// WriteLive writes the views that change as a run goes.
func (v *Views) WriteLive(ctx context.Context) error {
	transcripts, err := v.writeState()
	for path, t := range transcripts {
		err = errors.Join(err, v.publishTranscript(ctx, path, t))
	}
	return err
}

// writeState returns the transcripts by path, to be copied without the lock.
func (v *Views) writeState() (map[string]report.Transcript, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.run.ID == "" {
		return nil, nil
	}
	v.closed.Do(func() { closeViews(v.checkout.Views("")) })
	if err := v.claimFolder(); err != nil {
		return nil, err
	}
	transcripts := map[string]report.Transcript{}
	for _, t := range v.run.Transcripts() {
		transcripts[v.path(t.Name)] = t
	}
	return transcripts, errors.Join(storage.PublishPrivate(v.path("prd.json"), v.run.WriteState), v.writeLog())
}

// WriteAll writes every view. It is for a run that is not live.
func (v *Views) WriteAll(ctx context.Context) error {
	if v.run.ID == "" {
		return nil
	}
	err, at := v.WriteLive(ctx), v.run.UpdatedAt
	for _, t := range v.run.Tasks {
		for _, shelf := range t.Patches() {
			err = errors.Join(err, storage.PublishPrivate(v.path(shelf.Name), func(w io.Writer) error { return v.Patch(ctx, w, shelf.Span) }))
		}
	}
	return errors.Join(err,
		storage.PublishPrivate(v.path("reports/report.json"), func(w io.Writer) error { return v.run.WriteJSON(w, at) }),
		storage.PublishPrivate(v.path("reports/report.md"), func(w io.Writer) error { return v.run.WriteMarkdown(w, at) }),
		storage.PublishPrivate(v.path("run-diff.patch"), func(w io.Writer) error { return v.Patch(ctx, w, v.run.Span) }),
	)
}

// Rules returns the ignore rules that say which files the run withholds.
func (v *Views) Rules() step.Rules {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.rules
}

// MaskedPatch is Patch for people to read: its secrets are masked, so it may not apply.
func (v *Views) MaskedPatch(ctx context.Context, w io.Writer, spans ...report.Span) error {
	return activities.WriteMasked(ctx, w, v.repo, v.Rules(), func(w io.Writer) error { return v.Patch(ctx, w, spans...) })
}

// Patch writes changes of the run's as one patch after another, less any withheld file.
func (v *Views) Patch(ctx context.Context, w io.Writer, spans ...report.Span) error {
	for _, span := range spans {
		if span.From == span.To {
			continue
		}
		to, err := v.repo.Conceal(ctx, v.Rules(), span.From, span.To)
		if err != nil {
			return err
		}
		if err := v.repo.Patch(ctx, w, span.From, to); err != nil {
			return err
		}
	}
	return nil
}

// writeLog appends, so that `tail -f` works, unless the file is not as we left it.
func (v *Views) writeLog() error {
	path := v.path("progress.log")
	if info, err := os.Lstat(path); err != nil || v.logged == 0 || !info.Mode().IsRegular() || info.Size() != int64(v.logged) {
		v.logged = len(v.log)
		return publish(path, v.log)
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	n, err := f.Write(v.log[v.logged:])
	v.logged += n
	return errors.Join(err, f.Close())
}

// cutAbove is a size past which a stream may have been cut, so that its file's
// size says nothing.
const cutAbove = 200 << 20

func (v *Views) publishTranscript(ctx context.Context, path string, t report.Transcript) error {
	if info, err := os.Lstat(path); err == nil && (info.Size() == t.Bytes || info.Size() > cutAbove) {
		return nil
	}
	return storage.PublishPrivate(path, func(w io.Writer) error { return v.WriteTranscript(ctx, w, t) })
}

// WriteTranscript copies a transcript out of the store.
func (v *Views) WriteTranscript(ctx context.Context, w io.Writer, t report.Transcript) error {
	for _, id := range t.Blobs {
		r, err := v.blobs.Open(ctx, id)
		if err != nil {
			return err
		}
		_, err = io.Copy(w, r)
		if err := errors.Join(err, r.Close()); err != nil {
			return err
		}
	}
	return nil
}

var viewNames = []string{"prd.json", "progress.log", "iterations", "reports", "run-diff.patch"}

// claimFolder moves another run's views to the archive: those from before a
// reset, or of a PRD with the same slug.
func (v *Views) claimFolder() error {
	owner, _ := os.ReadFile(v.path(".run"))
	if string(owner) == string(v.run.ID) {
		return nil
	}
	if name := string(owner); filepath.IsLocal(name) && name == filepath.Base(name) && name != "." {
		archive := v.path(filepath.Join(".archive", name))
		if err := os.MkdirAll(archive, 0o700); err != nil {
			return err
		}
		for _, name := range viewNames {
			if _, err := os.Lstat(v.path(name)); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			to := filepath.Join(archive, name)
			if err := errors.Join(os.RemoveAll(to), os.Rename(v.path(name), to)); err != nil {
				return err
			}
		}
	}
	// The settings are beside the views, and are not private.
	if err := os.MkdirAll(v.checkout.Views(""), 0o777); err != nil {
		return err
	}
	return errors.Join(publish(v.path(".gitignore"), []byte("*\n")), publish(v.path(".run"), []byte(v.run.ID)))
}

func publish(path string, content []byte) error {
	return storage.PublishPrivate(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Kept returns the files that each failed task changed, as far as can be told.
func (v *Views) Kept(ctx context.Context) map[*report.Task][]string {
	kept := map[*report.Task][]string{}
	for _, t := range v.run.Tasks {
		if t.Status == workflow.Failed && !t.Regressed() {
			changes, _ := v.repo.Changes(ctx, t.Span.From, t.Span.To)
			for _, c := range changes {
				kept[t] = append(kept[t], c.Path)
			}
		}
	}
	return kept
}
