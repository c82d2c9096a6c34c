package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// stream is what a CLI has said so far.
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
	// failure is a final error from the provider that is of no known kind.
	failure string
	// retrying is the error that the CLI is still retrying, if any.
	retrying string

	over     chan struct{}
	overOnce sync.Once
}

// geminiNoLogin is gemini's exit code when it has no way to authenticate.
const geminiNoLogin = 41

// unnamedFault sorts out the failures that no event puts a name to.
func (s *stream) unnamedFault(stderr string) *step.Fault {
	silent := !s.started && s.exit.Code != 0 && !s.exit.Cut && !s.exit.TimedOut
	switch {
	case s.exit.TimedOut && s.retrying != "":
		return &step.Fault{Kind: step.Transient, Message: s.retrying}
	case silent && s.call.Model.Provider == config.Gemini && s.exit.Code == geminiNoLogin:
		return &step.Fault{Kind: step.Login, Message: stderr}
	case s.acted, s.failure == "" && !silent:
		// The agent worked, so the checks decide what that was worth.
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

// parse tolerates a field of an unexpected type, since the CLIs change often.
func parse(line []byte, event any) bool {
	if !bytes.HasPrefix(line, []byte("{")) {
		return false
	}
	_, syntax := json.Unmarshal(line, event).(*json.SyntaxError) //nolint:errorlint // Unmarshal does not wrap it
	return !syntax
}

var sessionID = regexp.MustCompile(`^\w[\w-]{0,127}$`)

func (s *stream) open(session string) {
	s.started = true
	if sessionID.MatchString(session) {
		s.outcome.Session = session
	}
}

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

func (s *stream) finish() {
	s.outcome.Finished, s.retrying = true, ""
	s.stop()
}

// fail takes a final error. Its kind is empty if it is of none that is known.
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
