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

// Reader reads a CLI's standard output, as it is printed or from the file in which it was saved.
type Reader struct {
	parser parser
	line   []byte
	// tooLong is set once the current line has passed maxLine.
	tooLong bool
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

// NewReader returns a Reader that calls onAct for each of the agent's messages and tool calls.
func NewReader(c Call, onAct func(step.Action)) *Reader {
	r := &Reader{parser: &command{}, stream: stream{call: c, onAct: onAct, over: make(chan struct{})}}
	// An unknown provider needs no parser, since func Command refuses to start one.
	if a, known := adapters[c.Model.Provider]; known {
		r.parser = a.newParser()
	}
	return r
}

// Over returns a channel that is closed when the CLI has printed its final result. The CLI may not
// have exited yet.
func (r *Reader) Over() <-chan struct{} { return r.over }

func (r *Reader) Write(p []byte) (int, error) {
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
	if len(r.line) > 0 {
		r.flush()
	}
	r.exit = exit
	r.parser.end(&r.stream)
	if r.outcome.Fault == nil {
		r.outcome.Fault = r.inferFault(strings.TrimSpace(stderr))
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
