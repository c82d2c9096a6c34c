package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/workflow/config"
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
	// refusal is the reason that the CLI gave for not passing the prompt on, such as a hook's.
	refusal string
	// unasked says that the CLI reported an end without having asked the model.
	unasked bool

	// tools and background hold the ids of the tool calls and the background tasks that are running.
	tools, background map[string]bool
	// turnOver says that the CLI has printed a result, and shown no sign of another turn.
	turnOver bool
	// failedAt is when outcome.Fault was set.
	failedAt time.Time
	// silentFor is zero unless the CLI was stopped for printing nothing. It is then the time limit that was passed.
	silentFor time.Duration
}

// killedBySignal is the lowest exit code of a process that a signal ended.
const killedBySignal = 129

// inferFault classifies a failure that the CLI's events did not explain. It returns nil if the provider is not
// to blame, so that the call counts as one of the task's attempts.
func (s *stream) inferFault(stderr string) *step.Fault {
	cli, usage := s.call.Program.CLI, s.outcome.Usage
	fault := func(kind step.FaultKind, format string, args ...any) *step.Fault {
		return &step.Fault{Kind: kind, Message: strings.TrimSuffix(fmt.Sprintf(format, args...), ": ")}
	}
	answered := s.acted || s.outcome.Reply != "" || (usage.TokensOut != nil && *usage.TokensOut > 0)
	unasked := s.unasked || s.refusal != "" || (s.outcome.Finished && usage.TokensIn != nil && *usage.TokensIn == 0)
	crashed := s.exit.Code != 0 && !s.exit.Cut && !s.exit.TimedOut && !s.outcome.Finished
	switch {
	case s.call.Model.Provider == config.Command:
	case (s.exit.TimedOut || s.silentFor > 0) && s.retrying != "":
		return fault(step.Transient, "%s", s.retrying)
	case s.silentFor > 0 && s.exit.Cut && !s.outcome.Finished:
		return fault(step.Transient, "%s was silent for %s while waiting for the model (timeouts.agent_silence_seconds)", cli, s.silentFor)
	case answered:
		// The agent ran, so the task's checks decide the result.
	case s.refusal != "":
		return fault(step.PromptBlocked, "%s did not send the prompt to the model: %s", cli, s.refusal)
	case s.exit.TimedOut && !s.outcome.Finished:
		return fault(step.Transient, "%s ran out of time with no answer from the model", cli)
	case crashed && s.exit.Code == adapters[s.call.Model.Provider].noLoginExit:
		return fault(step.Login, "%s", stderr)
	case s.exit.Cut && !s.outcome.Finished:
	case s.call.Session.ID != "" && (s.failure != "" || crashed || unasked):
		return fault(step.SessionLost, "%s%s", s.failure, stderr)
	case s.failure != "":
		return fault(step.CannotStart, "%s", s.failure)
	case crashed && s.started && s.exit.Code >= killedBySignal:
		return fault(step.Transient, "%s was killed before the model answered: %s", cli, stderr)
	case crashed && (s.started || s.exit.StdoutBytes == 0):
		return fault(step.CannotStart, "%s exited before it began: %s", cli, stderr)
	case unasked:
		return fault(step.PromptBlocked, "%s ended without asking the model, as it does when a hook or a plugin refuses the prompt: %s", cli, stderr)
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

// begin records a tool call that runs until its id is deleted from s.tools.
func (s *stream) begin(id, tool string, in toolInput) {
	s.tools[id] = true
	s.use(tool, in)
}

// use records a tool call.
func (s *stream) use(tool string, in toolInput) {
	s.noteOutside(in)
	detail := cmp.Or(in.Command, in.FilePath, in.Pattern, in.Path, in.URL, in.Query, in.Description)
	s.act(tool, strings.TrimPrefix(detail, s.call.Dir+"/"))
}

func (s *stream) act(tool, detail string) {
	s.acted, s.retrying = true, ""
	s.resume()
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
	s.outcome.Finished, s.turnOver, s.retrying = true, true, ""
	clear(s.tools)
}

// resume records that a turn is under way, so that any earlier result was not the last.
func (s *stream) resume() { s.outcome.Finished, s.turnOver = false, false }

// fail records an error that ends the call. f.Kind is empty if the error was not recognised.
func (s *stream) fail(f step.Fault) {
	if f.Kind == "" {
		s.failure = f.Message
		s.finish()
		return
	}
	if s.outcome.Fault == nil {
		s.failedAt = time.Now()
	}
	s.outcome.Fault = &f
}
