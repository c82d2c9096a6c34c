package acpclient

import (
	"github.com/coder/acp-go-sdk"

	"github.com/tenaz/tenaz/workflow/step"
)

// EventType says what an Event reports.
type EventType string

// The types of event.
const (
	// Opened says that the session is ready. Its Session is empty if the agent cannot resume sessions.
	Opened EventType = "opened"
	// Streaming says that the model is thinking or writing.
	Streaming EventType = "streaming"
	// Message has the Text of a whole message, so that no secret is split between two events, where
	// masking would miss it.
	Message EventType = "message"
	// ToolPending, ToolStarted and ToolEnded have a Tool, whose details are known once it has started.
	ToolPending EventType = "tool_pending"
	ToolStarted EventType = "tool_started"
	ToolEnded   EventType = "tool_ended"
	// Cost has the session's CostUSD so far.
	Cost EventType = "cost"
	// Result ends the turn. It has the Stop reason and perhaps the Usage.
	Result EventType = "result"
	// Failed ends the call. It has the error's Text and Code, and the Fault if that is certain.
	Failed EventType = "failed"
)

// Event is one line of the client's output.
type Event struct {
	Type    EventType      `json:"type"`
	Session acp.SessionId  `json:"session,omitempty"`
	Text    string         `json:"text,omitempty"`
	Tool    Tool           `json:"tool,omitzero"`
	CostUSD float64        `json:"cost_usd,omitempty"`
	Stop    acp.StopReason `json:"stop,omitempty"`
	Usage   *acp.Usage     `json:"usage,omitempty"`
	Code    int            `json:"code,omitempty"`
	Fault   step.FaultKind `json:"fault,omitempty"`
}

// Tool is one call of an agent's tool.
type Tool struct {
	ID      acp.ToolCallId `json:"id"`
	Kind    acp.ToolKind   `json:"kind,omitempty"`
	Title   string         `json:"title,omitempty"`
	Command string         `json:"command,omitempty"`
	Path    string         `json:"path,omitempty"`
	// Output is the text of the tool's result, for the transcript.
	Output string `json:"output,omitempty"`
}
