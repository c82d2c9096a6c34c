package queue

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tenaz/tenaz/workflow/step"
)

// The presence bucket has a key for each worker and each live run. A key expires unless it is written again.
const (
	workerKeys = "worker."
	runKeys    = "run."
)

// WorkerStatus is what a worker says of itself.
type WorkerStatus struct {
	Name    step.Worker `json:"name"`
	Version string      `json:"version"`
	Labels  []string    `json:"labels"`
	State   WorkerState `json:"state"`
	// Load is how many tasks the worker has now. Jobs is the most that it takes at once.
	Load int `json:"load"`
	Jobs int `json:"jobs"`
	// LastError is the first line of the error from the worker's latest failed step.
	LastError   string    `json:"last_error,omitempty"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`
	// PRD, if set, is the only PRD that it takes steps from.
	PRD string `json:"prd,omitempty"`
	// Programs says, for each program that a run has asked about, whether it is on the worker's PATH.
	Programs map[string]bool `json:"programs,omitempty"`
}

// WorkerState says whether a worker takes new tasks.
type WorkerState string

const (
	ready    WorkerState = "ready"
	resting  WorkerState = "resting"
	draining WorkerState = "draining"
	// otherVersion appears only in a Listing. It marks a worker whose Tenaz version differs from this process's.
	otherVersion WorkerState = "other-version"
)

// meets reports whether the worker may take a step with these needs. A program that the worker has not looked for
// yet is assumed to be installed.
func (w WorkerStatus) meets(n needs) bool {
	has, looked := w.Programs[n.Program]
	lacksLabel := slices.ContainsFunc(n.Labels, func(l string) bool { return !slices.Contains(w.Labels, l) })
	return w.State != draining && (has || !looked) && !lacksLabel && !slices.Contains(n.Except, w.Name)
}

// takes reports whether the worker would start a step with these needs now.
func (w WorkerStatus) takes(n needs) bool {
	return w.meets(n) && w.State == ready && (w.Load < w.Jobs || n.Urgent)
}

// runStatus is what a run says of itself.
type runStatus struct {
	Run     string `json:"run"`
	Version string `json:"version"`
	PRD     string `json:"prd"`
	// WantsOutput asks workers to send the agent's raw output.
	WantsOutput bool `json:"wants_output,omitempty"`
	// Pools identify the shared subjects that the run has published steps to, each by what it requires of a
	// worker.
	Pools []needs `json:"pools,omitempty"`
	// Programs are the programs that workers should look for on their PATH.
	Programs []string `json:"programs,omitempty"`
	// Over lists the runs whose files workers may delete: one that --reset replaced, and this one once it has finished.
	Over []string `json:"over,omitempty"`
}

// presence keeps this process's key in the bucket from expiring, and watches the keys of the other side: a run
// watches the workers, and a worker watches the runs.
type presence[Other any] struct {
	server      Server
	key, others string
	// exclusive makes the presence wait while another process holds its key.
	exclusive bool
	// changed is signalled when the view may have changed. written is signalled to have value written to the
	// bucket.
	changed, written chan struct{}

	// revision is the key's revision after this process last wrote it.
	revision uint64

	mu    sync.Mutex
	value []byte
	view  view[Other]
}

// view is what a presence has learnt from the bucket.
type view[Other any] struct {
	others map[string]seen[Other]
	// loaded says that the bucket has been read once.
	loaded bool
	// followed is how long the bucket has been watched without losing the connection.
	followed time.Duration
	// unusable is why the queue could not be found or made at the last try.
	unusable error
	// holds says that this process has its key.
	holds bool
}

// settled reports whether a missing key means an absent owner, and not one that is still reconnecting.
func (v view[Other]) settled() bool { return v.followed > absentAfter/2 }

type seen[Other any] struct {
	status Other
	at     time.Time
}

func newPresence[Other any](s Server, key, others string) *presence[Other] {
	return &presence[Other]{
		server: s, key: key, others: others, written: make(chan struct{}, 1), changed: make(chan struct{}, 1),
		view: view[Other]{others: map[string]seen[Other]{}},
	}
}

// set changes this process's status. The keep method writes it to the bucket.
func (p *presence[Other]) set(status any) {
	data, _ := json.Marshal(status)
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Equal(data, p.value) {
		p.value = data
		signal(p.written)
	}
}

// look returns the present view.
func (p *presence[Other]) look() view[Other] {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.view
}

// keep writes this process's key and watches the others until ctx ends. It calls prepared after each
// (re)connection, since the server may have lost the queue meanwhile.
func (p *presence[Other]) keep(ctx context.Context, prepared func()) {
	for {
		bucket, err := p.server.Prepare(ctx)
		p.mu.Lock()
		p.view.followed, p.view.unusable = 0, err
		p.mu.Unlock()
		if err == nil {
			prepared()
			err = p.follow(ctx, bucket)
		}
		if !sleep(ctx, retryAfter) {
			return
		}
		slog.Debug("joining the queue again", "error", err)
	}
}

var errWatchLost = errors.New("the watch on the presence bucket was lost")

func (p *presence[Other]) follow(ctx context.Context, bucket jetstream.KeyValue) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The watch includes this presence's own key, so on a sound connection it is never silent.
	silent := time.AfterFunc(absentAfter, cancel)
	defer silent.Stop()
	began, reconnects := time.Now(), p.server.conn.Stats().Reconnects
	watch, err := bucket.WatchFiltered(ctx, []string{p.key, p.others + "*"})
	if err != nil {
		return err
	}
	defer func() {
		go func() {
			for range watch.Updates() { //nolint:revive // drained, since the watch cannot end while it is blocked on a send
			}
		}()
	}()
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for signal(p.written); err == nil && reconnects == p.server.conn.Stats().Reconnects; {
		select {
		case entry, open := <-watch.Updates():
			if !open {
				return errWatchLost
			}
			silent.Reset(absentAfter)
			p.note(entry, began)
		case <-p.written:
			err = p.write(ctx, bucket)
		case <-ticker.C:
			signal(p.written)
		case <-ctx.Done():
			return errWatchLost
		}
	}
	return err
}

// note records an entry of the watch. A nil one marks the end of the bucket's first reading.
func (p *presence[Other]) note(entry jetstream.KeyValueEntry, began time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer signal(p.changed)
	var other Other
	p.view.others = maps.Clone(p.view.others) // views that were handed out must not change
	switch {
	case entry == nil:
		p.view.loaded = true
	case entry.Key() == p.key:
		// A watch does not report expired keys, so drop the old ones here. Our own write has just come back, which
		// shows that their silence is not due to a lost connection.
		if p.view.followed = time.Since(began); p.view.settled() {
			maps.DeleteFunc(p.view.others, func(_ string, s seen[Other]) bool { return time.Since(s.at) > absentAfter })
		}
	case entry.Operation() != jetstream.KeyValuePut:
		delete(p.view.others, entry.Key())
	case json.Unmarshal(entry.Value(), &other) == nil:
		p.view.others[entry.Key()] = seen[Other]{other, time.Now()}
	}
}

func (p *presence[Other]) write(ctx context.Context, bucket jetstream.KeyValue) (err error) {
	p.mu.Lock()
	value := p.value
	p.mu.Unlock()
	if !p.exclusive {
		_, err = bucket.Put(ctx, p.key, value)
	} else if p.revision, err = bucket.Update(ctx, p.key, value, p.revision); err != nil {
		p.revision, err = bucket.Create(ctx, p.key, value)
	}
	if err != nil && !errors.Is(err, jetstream.ErrKeyExists) {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.view.holds = err == nil
	signal(p.changed)
	return nil
}

// leave deletes the key, or with lastWord writes the status once more and leaves it to expire. Call it
// after keep has returned.
func (p *presence[Other]) leave(lastWord bool) {
	ctx, cancel := context.WithTimeout(context.Background(), heartbeat)
	defer cancel()
	bucket, err := p.server.js.KeyValue(ctx, bucketName)
	switch {
	case err != nil:
	case lastWord:
		_ = p.write(ctx, bucket)
	case p.view.holds || !p.exclusive:
		_ = bucket.Delete(ctx, p.key)
	}
}
