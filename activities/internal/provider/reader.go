package provider

import (
	"bytes"
	"strings"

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

// Reader reads a CLI's standard output, live or from a spool.
type Reader struct {
	cli  cli
	line []byte
	long bool
	stream
}

// Outcome is what came of a call.
type Outcome struct {
	// Finished says that the agent got to the end of its turn.
	Finished bool
	Session  string
	Reply    string
	// Usage is this call's alone.
	Usage step.Usage
	Fault *step.Fault
	// Actions are the last of the agent's steps.
	Actions []step.Action
	// Outside are the paths outside the tree that its tool calls named.
	Outside []string
}

// NewReader returns a reader that tells onAct of each of the agent's steps.
func NewReader(c Call, onAct func(step.Action)) *Reader {
	return &Reader{cli: cliFor(c.Model.Provider), stream: stream{call: c, onAct: onAct, over: make(chan struct{})}}
}

// Over is closed once nothing more can come of the call, whether or not the CLI exits.
func (r *Reader) Over() <-chan struct{} { return r.over }

func (r *Reader) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		var part []byte
		var ended bool
		part, rest, ended = bytes.Cut(rest, []byte("\n"))
		if r.long = r.long || len(r.line)+len(part) > maxLine; !r.long {
			r.line = append(r.line, part...)
		}
		if ended {
			r.flush()
		}
	}
	return len(p), nil
}

func (r *Reader) flush() {
	if !r.long {
		r.cli.event(r.line, &r.stream)
	}
	r.line, r.long = r.line[:0], false
}

// Outcome ends the reading. stderr matters only if the CLI never got started.
func (r *Reader) Outcome(exit proc.Exit, stderr string) Outcome {
	if len(r.line) > 0 {
		r.flush()
	}
	r.exit = exit
	r.cli.end(&r.stream)
	if r.outcome.Fault == nil {
		r.outcome.Fault = r.unnamedFault(strings.TrimSpace(stderr))
	}
	if r.outcome.Fault != nil {
		r.outcome.Finished = false
	}
	if r.outcome.Usage.CostUSD == nil {
		r.outcome.Usage.CostUSD = estimate(r.call, r.outcome.Usage)
	}
	if r.cumulative {
		r.outcome.Usage = since(r.outcome.Usage, r.call.Session.Counted)
	}
	return r.outcome
}
