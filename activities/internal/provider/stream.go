package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/workflow/step"
)

// stream collects what a parser has found in a CLI's output so far.
type stream struct {
	call  Call
	onAct func(step.Action)
	exit  proc.Exit // set before end is called

	outcome Outcome
	// cumulative says that the usage covers the session rather than the call.
	cumulative bool
	// started says that the CLI got as far as opening a conversation.
	started bool
	acted   bool
	// failure is the message of a final error that was not recognised.
	failure string
	// retrying is the error that the CLI is still retrying, if any.
	retrying string

	// over is closed, by stop, when the CLI has printed its final result.
	over     chan struct{}
	overOnce sync.Once
}

// inferFault classifies a failure that the CLI's events did not explain. It returns nil if the provider is not
// to blame, so that the call counts as one of the task's attempts.
func (s *stream) inferFault(stderr string) *step.Fault {
	neverStarted := !s.started && s.exit.Code != 0 && !s.exit.Cut && !s.exit.TimedOut
	switch {
	case s.exit.TimedOut && s.retrying != "":
		return &step.Fault{Kind: step.Transient, Message: s.retrying}
	case neverStarted && s.exit.Code == adapters[s.call.Model.Provider].noLoginExit:
		return &step.Fault{Kind: step.Login, Message: stderr}
	case s.acted, s.failure == "" && !neverStarted:
		// The agent ran, so the task's checks decide the result.
		return nil
	case s.call.Session.ID != "":
		return &step.Fault{Kind: step.SessionLost, Message: s.failure + stderr}
	case s.failure != "":
		return &step.Fault{Kind: step.CannotStart, Message: s.failure}
	case s.exit.StdoutBytes == 0:
		return &step.Fault{Kind: step.CannotStart, Message: s.call.Program.CLI + " exited before it began: " + stderr}
	}
	return nil
}

// parse decodes a line of JSON into event, and reports whether it was JSON. It tolerates a field of an
// unexpected type, since the CLIs change often.
func parse(line []byte, event any) bool {
	if !bytes.HasPrefix(line, []byte("{")) {
		return false
	}
	_, malformed := errors.AsType[*json.SyntaxError](json.Unmarshal(line, event))
	return !malformed
}

var sessionID = regexp.MustCompile(`^\w[\w-]{0,127}$`)

// open records that the CLI has started a conversation, and its id.
func (s *stream) open(session string) {
	s.started = true
	if sessionID.MatchString(session) {
		s.outcome.Session = session
	}
}

// say records a message from the agent. The last one is its reply.
func (s *stream) say(text string) {
	if strings.TrimSpace(text) != "" {
		s.outcome.Reply = text
		s.act("", text)
	}
}

// toolInput holds the arguments that best say what a tool was asked to do.
type toolInput struct {
	Command     string `json:"command"`
	FilePath    string `json:"file_path"`
	Notebook    string `json:"notebook_path"`
	Path        string `json:"path"`
	Pattern     string `json:"pattern"`
	URL         string `json:"url"`
	Query       string `json:"query"`
	Description string `json:"description"`
}

// use records a tool call.
func (s *stream) use(tool string, in toolInput) {
	s.noteOutside(in)
	detail := cmp.Or(in.Command, in.FilePath, in.Pattern, in.Path, in.URL, in.Query, in.Description)
	s.act(tool, strings.TrimPrefix(detail, s.call.Dir+"/"))
}

func (s *stream) act(tool, detail string) {
	s.acted, s.retrying = true, ""
	a := step.Action{Tool: tool, Detail: oneLine(detail)}
	s.outcome.Actions = append(s.outcome.Actions[max(0, len(s.outcome.Actions)-maxActions+1):], a)
	s.onAct(a)
}

func oneLine(text string) string {
	text = strings.TrimSpace(text)
	line, _, more := strings.Cut(secret.MaskRange(text, 0, min(len(text), maxDetail)), "\n")
	if more || len(text) > maxDetail {
		line = strings.ToValidUTF8(line, "") + " …"
	}
	return strings.Clone(line)
}

// finish records that the agent has ended its turn.
func (s *stream) finish() {
	s.outcome.Finished, s.retrying = true, ""
	s.stop()
}

// fail records an error that ends the call. f.Kind is empty if the error was not recognised.
func (s *stream) fail(f step.Fault) {
	if f.Kind == "" {
		s.failure = f.Message
		s.finish()
		return
	}
	s.outcome.Fault = &f
	s.stop()
}

func (s *stream) stop() { s.overOnce.Do(func() { close(s.over) }) }
