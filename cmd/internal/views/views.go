// Package views writes a run's files under .tenaz/<slug>/. They are for people
// and scripts: Tenaz never reads one, and rebuilds any that is missing.
// Only their owner may read them.
package views

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// Views builds a run's report from its events, and writes it out as files.
type Views struct {
	// WithHeldOut keeps the output of held-out tests in the run. Set it before the first event, and only for
	// a run that is shown and not written out, since the files are in the checkout.
	WithHeldOut bool

	checkout    storage.Checkout
	repo        *tree.Repo
	blobs       step.Blobs
	changed     chan struct{}
	madePrivate sync.Once

	mu     sync.Mutex
	run    report.Run
	rules  step.Rules // the latest ignore rules, which decide the files that patches leave out
	log    []byte     // the content of progress.log
	ends   []int      // the offset in log at which each line ends
	logged int        // how many bytes of log have been written to progress.log
}

// New returns a Views for a run that has no events yet.
func New(checkout storage.Checkout, repo *tree.Repo, blobs step.Blobs) *Views {
	return &Views{checkout: checkout, repo: repo, blobs: blobs, changed: make(chan struct{}, 1)}
}

// Run returns the run as of the last event. Only the goroutine that calls Apply may read it.
func (v *Views) Run() *report.Run { return &v.run }

// Apply updates the run with an event, and returns the lines that it adds to progress.log.
func (v *Views) Apply(e workflow.Event) ([]byte, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.WithHeldOut {
		e = withoutHeldOut(e)
	}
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

// Event returns the event with the given sequence number, counted from 1, or false if there is none yet.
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

// Follow keeps the views of a live run up to date until ctx ends. It sleeps ten times as long as each
// write took, so that writing views does not slow a large run.
func (v *Views) Follow(ctx context.Context, warn func(error)) {
	// No write has been timed yet, so estimate the first sleep from the size of the log.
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
		rest = max(250*time.Millisecond, 10*time.Since(started))
	}
}

func (v *Views) path(name string) string {
	return filepath.Join(v.checkout.Views(plan.Slug(v.run.PRD.Path)), name)
}

// WriteLive writes the files that change while a run is going: prd.json, progress.log and the transcripts.
func (v *Views) WriteLive(ctx context.Context) error {
	transcripts, err := v.writeState()
	for path, t := range transcripts {
		err = errors.Join(err, unlessPruned(v.publishTranscript(ctx, path, t)))
	}
	return err
}

// writeState writes prd.json and progress.log. It returns the transcripts by path, for the caller to
// copy without holding the lock.
func (v *Views) writeState() (map[string]report.Transcript, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.run.ID == "" {
		return nil, nil
	}
	if err := v.checkout.CheckRoot(); err != nil {
		return nil, err
	}
	v.madePrivate.Do(func() { makePrivate(v.checkout.Views("")) })
	if err := v.claimFolder(); err != nil {
		return nil, err
	}
	transcripts := map[string]report.Transcript{}
	for _, t := range v.run.Transcripts() {
		transcripts[v.path(t.Name)] = t
	}
	return transcripts, errors.Join(storage.PublishPrivate(v.path("prd.json"), v.run.WriteState), v.writeLog())
}

// WriteAll writes all of the run's files. Call it only when the run is not in progress.
func (v *Views) WriteAll(ctx context.Context) error {
	if v.run.ID == "" {
		return nil
	}
	err, at := v.WriteLive(ctx), v.run.UpdatedAt
	if errors.Is(err, storage.ErrMoved) {
		return err
	}
	for _, t := range v.run.Tasks {
		for _, shelf := range t.Patches() {
			write := func(w io.Writer) error { return v.Patch(ctx, w, shelf.Span) }
			err = errors.Join(err, unlessPruned(storage.PublishPrivate(v.path(shelf.Name), write)))
		}
	}
	return errors.Join(err,
		storage.PublishPrivate(v.path("reports/report.json"), func(w io.Writer) error { return v.run.WriteJSON(w, at) }),
		storage.PublishPrivate(v.path("reports/report.md"), func(w io.Writer) error { return v.run.WriteMarkdown(w, at) }),
		storage.PublishPrivate(v.path("run-diff.patch"), func(w io.Writer) error { return v.Patch(ctx, w, v.run.Span) }),
	)
}

// unlessPruned returns err, or nil if it only says that `tenaz state prune` removed the content.
func unlessPruned(err error) error {
	if errors.Is(err, storage.ErrPruned) {
		return nil
	}
	return err
}

// RemoveTranscript deletes the copy of a transcript, from the run's folder or from its archive.
func (v *Views) RemoveTranscript(t report.Transcript) error {
	paths := []string{v.path(filepath.Join(".archive", string(v.run.ID), t.Name))}
	if owner, _ := os.ReadFile(v.path(".run")); string(owner) == string(v.run.ID) {
		paths = append(paths, v.path(t.Name))
	}
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Rules returns the run's latest ignore rules, which say what private files to leave out of patches.
func (v *Views) Rules() step.Rules {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.rules
}

// writeLog appends to progress.log, so that `tail -f` works. If something else has changed the file,
// it is rewritten.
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

// cutAbove is the size above which a stored transcript may have been truncated. A larger file is not
// rewritten just because its size differs from the recorded one.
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
		if errors.Is(err, fs.ErrNotExist) && v.checkout.WasPruned(string(id)) {
			return fmt.Errorf("%s: %w", t.Name, storage.ErrPruned)
		}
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

// claimFolder marks the folder as this run's. If it holds another run's views, from before a reset or
// of a PRD with the same slug, they are moved to .archive first.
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
	// The parent folder also holds the config file, so create it with the usual permissions.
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

// Kept returns the files that each failed task changed. A task whose trees cannot be read is left out.
func (v *Views) Kept(ctx context.Context) map[*report.Task][]string {
	kept := map[*report.Task][]string{}
	for _, t := range v.run.Tasks {
		if t.Status == workflow.Failed && !t.Regressed() {
			kept[t], _ = v.repo.ChangedPaths(ctx, t.Span.From, t.Span.To)
		}
	}
	return kept
}
