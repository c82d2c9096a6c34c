package acpclient

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/coder/acp-go-sdk"

	"github.com/tenaz/tenaz/workflow/step"
)

// session is a conversation that is ready for a prompt.
type session struct {
	conn      *acp.Connection
	id        acp.SessionId
	resumable bool
}

// cautiousModes are the agents' names for a mode that has no tools or asks before using one, best first.
var cautiousModes = []acp.SessionModeId{"chat", "ask", "default"}

// openSession starts or continues a session, and sets its model and mode.
func openSession(ctx context.Context, conn *acp.Connection, o Options) (session, error) {
	s := session{conn: conn, id: o.Session}
	dir, err := os.Getwd()
	if err != nil {
		return s, err
	}
	// The client offers no file system or terminal, so the agent uses its own.
	agent, err := acp.SendRequest[acp.InitializeResponse](conn, ctx, acp.AgentMethodInitialize, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber})
	if err != nil {
		return s, err
	}
	if agent.ProtocolVersion != acp.ProtocolVersionNumber {
		return s, fmt.Errorf("the agent speaks version %d of ACP, and Tenaz version %d", agent.ProtocolVersion, acp.ProtocolVersionNumber)
	}
	canResume := agent.AgentCapabilities.SessionCapabilities.Resume != nil
	s.resumable = canResume || agent.AgentCapabilities.LoadSession

	servers := []acp.McpServer{}
	if len(o.MCP) > 0 {
		servers = append(servers, acp.McpServer{Stdio: &acp.McpServerStdio{Name: "tenaz", Command: o.MCP[0], Args: o.MCP[1:], Env: []acp.EnvVariable{}}})
	}
	var opened acp.LoadSessionResponse
	if o.Session == "" {
		created, err := acp.SendRequest[acp.NewSessionResponse](conn, ctx, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: dir, McpServers: servers})
		if err != nil {
			return s, err
		}
		s.id, opened.ConfigOptions, opened.Modes = created.SessionId, created.ConfigOptions, created.Modes
	} else {
		// Both methods take the same arguments. Loading also replays the conversation, which is of no use here.
		method := acp.AgentMethodSessionLoad
		if canResume {
			method = acp.AgentMethodSessionResume
		}
		opened, err = acp.SendRequest[acp.LoadSessionResponse](conn, ctx, method, acp.LoadSessionRequest{SessionId: s.id, Cwd: dir, McpServers: servers})
		if err != nil {
			return s, faultError{step.SessionLost, err}
		}
	}
	if o.Model != "" {
		if err := s.setModel(ctx, opened.ConfigOptions, o.Model); err != nil {
			return s, faultError{step.ModelRefused, fmt.Errorf("choose the model %s: %s", o.Model, failure(err).Text)}
		}
	}
	if !o.Edits && opened.Modes != nil {
		err = s.setCautiousMode(ctx, *opened.Modes)
	}
	return s, err
}

func (s session) setModel(ctx context.Context, options []acp.SessionConfigOption, model string) error {
	for _, option := range options {
		if o := option.Select; o != nil && o.Category != nil && *o.Category == acp.SessionConfigOptionCategoryModel {
			return s.conn.SendRequestNoResult(ctx, acp.AgentMethodSessionSetConfigOption, acp.SetSessionConfigOptionRequest{
				ValueId: &acp.SetSessionConfigOptionValueId{SessionId: s.id, ConfigId: o.Id, Value: acp.SessionConfigValueId(model)},
			})
		}
	}
	// Agents that have no such option use this earlier method, which the SDK has dropped.
	err := s.conn.SendRequestNoResult(ctx, "session/set_model", map[string]string{"sessionId": string(s.id), "modelId": model})
	if answer, ok := errors.AsType[*acp.RequestError](err); ok && answer.Code == acp.NewMethodNotFound("").Code {
		return errors.New("this agent offers no choice of model; leave the model empty, and name it in the agent's own settings")
	}
	return err
}

func (s session) setCautiousMode(ctx context.Context, modes acp.SessionModeState) error {
	for _, id := range cautiousModes {
		if slices.ContainsFunc(modes.AvailableModes, func(m acp.SessionMode) bool { return m.Id == id }) {
			return s.conn.SendRequestNoResult(ctx, acp.AgentMethodSessionSetMode, acp.SetSessionModeRequest{SessionId: s.id, ModeId: id})
		}
	}
	return nil
}
