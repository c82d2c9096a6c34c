package provider

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

const (
	// lingerGrace is how long a CLI that has nothing left to do may take to exit.
	lingerGrace = 3 * time.Second
	// firstQuietNotice is how long an agent is silent before the user is told. The user is told again each
	// time that the length of the silence has doubled.
	firstQuietNotice = time.Minute
	watchInterval    = 250 * time.Millisecond
)

// Watch returns when ctx ends, or when the CLI should be stopped: it has nothing left to do and has not
// exited, or it has printed nothing for the silence limit while waiting for the model. A limit of zero
// is none. Call it while the CLI's output is being written to the Reader.
func (r *Reader) Watch(ctx context.Context, silenceLimit time.Duration) {
	if r.call.Model.Provider == config.Command {
		<-ctx.Done() // nothing tells what the user's own program is waiting for
		return
	}
	r.mu.Lock()
	r.lastOutput = time.Now()
	r.mu.Unlock()
	for ticks := time.Tick(watchInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			if r.shouldStop(time.Now(), silenceLimit) {
				return
			}
		}
	}
}

func (r *Reader) shouldStop(now time.Time, silenceLimit time.Duration) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	quiet, busy := now.Sub(r.lastOutput), len(r.tools)+len(r.background) > 0
	switch {
	case r.outcome.Fault != nil:
		// Not measured from the last output, since the CLI may go on printing retries that cannot succeed.
		return now.Sub(r.failedAt) >= lingerGrace
	case r.turnOver && !busy:
		return quiet >= lingerGrace
	case !busy && silenceLimit > 0 && quiet >= silenceLimit:
		r.silentFor = silenceLimit
		return true
	}
	first := firstQuietNotice
	if silenceLimit > 0 {
		first = min(first, silenceLimit/2)
	}
	if quiet >= max(first, 2*r.quietNoticed) {
		r.quietNoticed = quiet
		awaited := "the model"
		if busy {
			awaited = "a tool"
		}
		r.onAct(step.Action{
			Notice: step.Quiet,
			Detail: fmt.Sprintf("%s has been quiet for %s, waiting for %s", filepath.Base(r.call.Program.CLI), quiet.Round(time.Second), awaited),
		})
	}
	return false
}
