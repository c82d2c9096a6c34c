// Package acpclient has an agent take one turn over the Agent Client Protocol.
//
// The client is Tenaz's own executable, started as a call's supervised command (see RunIfAsked). It reads
// the prompt on standard input and prints an Event a line, as a CLI would. The call is therefore spooled,
// and replayed after a crash, like any other.
package acpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"

	"github.com/tenaz/tenaz/workflow/step"
)

const (
	// subcommand, as the first argument, turns this executable into the client.
	subcommand = "acp-client"
	// exitGrace is how long the agent has to save its session and exit. The supervisor ends it after that.
	exitGrace = time.Second
)

// Options describe a turn.
type Options struct {
	// Edits lets the agent use its tools. Otherwise every request for permission is refused.
	Edits bool
	// Model and Session may be empty, for the agent's default and for a new session.
	Model   string
	Session acp.SessionId
	// MCP is the command line of an MCP server to give to the agent, if any.
	MCP []string
	// Env is added to the agent's environment.
	Env []string
}

// Command returns the command line of a client that starts the agent.
func Command(o Options, agent []string) ([]string, error) {
	self, err := os.Executable()
	options, _ := json.Marshal(o)
	return append([]string{self, subcommand, string(options)}, agent...), err
}

// RunIfAsked runs this process as the client and exits, if its command line is from Command.
func RunIfAsked() {
	var o Options
	if len(os.Args) < 4 || os.Args[1] != subcommand || json.Unmarshal([]byte(os.Args[2]), &o) != nil {
		return
	}
	if err := run(o, os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func run(o Options, agent []string) error {
	prompt, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	fromAgent, output := io.Pipe()
	cmd := exec.Command(agent[0], agent[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), o.Env...), output, os.Stderr, exitGrace
	toAgent, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() {
		exited <- cmd.Wait()
		output.Close()
	}()

	err = converse(context.Background(), o, string(prompt), toAgent, fromAgent, os.Stdout)
	toAgent.Close()
	select {
	case exit := <-exited:
		if err != nil {
			return errors.Join(err, exit)
		}
	case <-time.After(exitGrace):
	}
	return err
}

// faultError is an error whose kind is certain.
type faultError struct {
	kind step.FaultKind
	error
}

// converse takes one turn with an agent and prints its events to out. An error that the agent answered with
// is printed too; the loss of the agent is only returned.
func converse(ctx context.Context, o Options, prompt string, toAgent io.Writer, fromAgent io.Reader, out io.Writer) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	t := &turn{edits: o.Edits, abort: abort, out: json.NewEncoder(out), tools: map[acp.ToolCallId]*toolCall{}}
	conn := acp.NewConnection(t.handle, toAgent, fromAgent)
	conn.SetLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))

	var answer acp.PromptResponse
	s, err := openSession(ctx, conn, o)
	if err == nil {
		t.open(s)
		request := acp.PromptRequest{SessionId: s.id, Prompt: []acp.ContentBlock{acp.TextBlock(prompt)}}
		answer, err = acp.SendRequest[acp.PromptResponse](conn, ctx, acp.AgentMethodSessionPrompt, request)
	}
	if err = cmp.Or(context.Cause(ctx), err); err == nil {
		t.end(Event{Type: Result, Stop: answer.StopReason, Usage: answer.Usage})
		return nil
	}
	// The SDK has no error value for this.
	if e := failure(err); strings.Contains(e.Text, "peer disconnected") || strings.Contains(e.Text, "broken pipe") {
		t.end()
		return errors.New("the agent ended without an answer; check that its arguments start it in ACP mode")
	}
	t.end(failure(err))
	return err
}

func failure(err error) Event {
	e := Event{Type: Failed, Text: err.Error()}
	if f, ok := errors.AsType[faultError](err); ok {
		e.Fault, err = f.kind, f.error
	}
	if answer, ok := errors.AsType[*acp.RequestError](err); ok {
		e.Code, e.Text = answer.Code, strings.TrimSpace(answer.Message+" "+string(answer.Data))
		if answer.Code == acp.NewAuthRequired(nil).Code {
			e.Fault = step.Login
		}
	}
	return e
}
