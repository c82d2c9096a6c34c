package provider

import (
	"bytes"
	"cmp"
	"strings"
	"sync"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/workflow/step"
)

const (
	// maxLine bounds memory. A longer event is a tool's input or output, and is skipped.
	maxLine    = 4 << 20
	maxReply   = 1 << 20
	maxDetail  = 200
	maxActions = 200
)

// Reader reads a CLI's standard output, as it is printed or from the file in which it was saved.
type Reader struct {
	// mu guards everything below, since Watch runs beside Write.
	mu     sync.Mutex
	parser parser
	line   []byte
	// tooLong is set once the current line has passed maxLine.
	tooLong    bool
	lastOutput time.Time
	// quietNoticed is how long the present silence had lasted when the user was last told of it.
	quietNoticed time.Duration
	stream
}

// Outcome is the result of a call.
type Outcome struct {
	// Finished says that the agent got to the end of its turn.
	Finished bool
	Session  string
	Reply    string
	// Usage covers this call only, even if it continued a session.
	Usage step.Usage
	Fault *step.Fault
	// Actions are the agent's most recent messages and tool calls.
	Actions []step.Action
	// Outside are the paths outside the repository that the agent's tool calls named.
	Outside []string
}

// NewReader returns a Reader that calls onAct for each of the agent's messages and tool calls, and for
// each notice.
func NewReader(c Call, onAct func(step.Action)) *Reader {
	r := &Reader{parser: &command{}, stream: stream{
		call: c, onAct: onAct, tools: map[string]bool{}, background: map[string]bool{},
	}}
	// An unknown provider needs no parser, since func Command refuses to start one.
	if a, known := adapters[c.Model.Provider]; known {
		r.parser = a.newParser()
	}
	return r
}

func (r *Reader) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastOutput, r.quietNoticed = time.Now(), 0
	for rest := p; len(rest) > 0; {
		var part []byte
		var ended bool
		part, rest, ended = bytes.Cut(rest, []byte("\n"))
		r.tooLong = r.tooLong || len(r.line)+len(part) > maxLine
		if !r.tooLong {
			r.line = append(r.line, part...)
		}
		if ended {
			r.flush()
		}
	}
	return len(p), nil
}

func (r *Reader) flush() {
	if !r.tooLong {
		r.parser.event(r.line, &r.stream)
	}
	r.line, r.tooLong = r.line[:0], false
}

// Outcome is called after the last Write, and returns the call's result. stderr is used only to
// explain a CLI that failed to start.
func (r *Reader) Outcome(exit proc.Exit, stderr string) Outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.line) > 0 {
		r.flush()
	}
	r.exit = exit
	r.parser.end(&r.stream)
	if r.outcome.Usage.CostUSD == nil {
		r.outcome.Usage.CostUSD = estimate(r.call, r.outcome.Usage)
	}
	if r.cumulative {
		r.outcome.Usage = since(r.outcome.Usage, r.call.Session.Counted)
	}
	if f := cmp.Or(r.outcome.Fault, r.inferFault(strings.TrimSpace(stderr))); f != nil {
		r.outcome.Fault, r.outcome.Finished = new(withReset(*f, exit.Ended.Local())), false
	}
	return r.outcome
}
