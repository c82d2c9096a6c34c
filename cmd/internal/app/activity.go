package app

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// KeptActions is how many of the latest actions are kept for a model call in progress. The run's history
// keeps the same number for a call that has ended.
const KeptActions = 60

const (
	heartbeatEvery = time.Second
	keptHeartbeats = 100
)

// Activity is the live detail of a run that its history does not record. The run's process saves it beside
// its lock file, for the dashboard. No decision depends on it, so it may be missing or out of date.
type Activity struct {
	// Heartbeats holds the last time at which each invocation of `tenaz run` was seen to be running, the latest last.
	Heartbeats []time.Time          `json:"heartbeats"`
	Calls      map[step.ID]OpenCall `json:"calls"`
}

// OpenCall is what a model call has done so far.
type OpenCall struct {
	// Actions are the call's latest actions, with secrets already masked. Count is how many it has made in all.
	Actions []step.Action `json:"actions"`
	Count   int           `json:"count"`
	// Heard is when the call last acted or printed anything.
	Heard time.Time `json:"heard"`
}

func (p *Project) activityFile(prd string) string { return p.liveLock(prd) + ".json" }

// Activity returns what the process of a PRD's run last saved, or the zero Activity.
func (p *Project) Activity(prd string) Activity {
	var a Activity
	if content, err := os.ReadFile(p.activityFile(prd)); err != nil || json.Unmarshal(content, &a) != nil {
		return Activity{}
	}
	return a
}

// activityWatcher is a Watcher that also keeps the run's Activity.
type activityWatcher struct {
	Watcher
	mu    sync.Mutex
	calls map[step.ID]OpenCall
}

func (w *activityWatcher) Acted(h step.Header, a step.Action) {
	if a.Notice == "" {
		w.heard(h.ID, a)
	}
	w.Watcher.Acted(h, a)
}

func (w *activityWatcher) Output(h step.Header, chunk []byte) {
	w.heard(h.ID)
	w.Watcher.Output(h, chunk)
}

func (w *activityWatcher) heard(id step.ID, actions ...step.Action) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := w.calls[id]
	c.Actions = append(c.Actions, actions...)
	w.calls[id] = OpenCall{c.Actions[max(len(c.Actions)-KeptActions, 0):], c.Count + len(actions), time.Now()}
}

// forget drops the call that an event ends, if there is one.
func (w *activityWatcher) forget(e workflow.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case e.Finished != nil:
		delete(w.calls, e.Finished.Step)
	case e.Released != nil:
		delete(w.calls, e.Released.Step)
	case e.Cancelled != nil:
		delete(w.calls, e.Cancelled.Step)
	}
}

// save writes the Activity at every heartbeat, until ctx ends.
func (w *activityWatcher) save(ctx context.Context, p *Project, prd string) {
	beats := p.Activity(prd).Heartbeats
	beats = append(beats[max(len(beats)-keptHeartbeats, 0):], time.Time{})
	write := func(file io.Writer) error {
		w.mu.Lock()
		content, _ := json.Marshal(Activity{beats, w.calls})
		w.mu.Unlock()
		_, err := file.Write(content)
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return
		case beats[len(beats)-1] = <-time.After(heartbeatEvery):
		}
		if p.CheckRoot() != nil {
			continue // writing would make a folder where the checkout used to be
		}
		if err := storage.PublishPrivate(p.activityFile(prd), write); err != nil {
			slog.Debug("cannot save the run's activity", "error", err)
		}
	}
}
