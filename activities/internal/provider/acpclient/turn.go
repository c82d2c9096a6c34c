package acpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"

	"github.com/tenaz/tenaz/workflow/step"
)

// maxText is the limit in bytes on text from the agent. A longer message keeps only its end, and a block
// of a tool's output that would pass the limit is left out.
const maxText = 256 << 10

// turn answers the agent's requests, and prints its updates as events.
type turn struct {
	edits bool
	// abort ends the turn with an error.
	abort context.CancelCauseFunc

	mu  sync.Mutex
	out *json.Encoder
	// prompted is true while the turn is under way. Updates at other times are ignored, such as those with
	// which a loaded session replays its past.
	prompted      bool
	message       []byte
	tools         map[acp.ToolCallId]*toolCall
	lastStreaming time.Time
}

type toolCall struct {
	Tool
	started, refused bool
}

// writingKinds are the kinds of tool that can change something.
var writingKinds = []acp.ToolKind{acp.ToolKindEdit, acp.ToolKindDelete, acp.ToolKindMove, acp.ToolKindExecute}

func (t *turn) open(s session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.prompted = true
	if !s.resumable {
		s.id = ""
	}
	t.print(Event{Type: Opened, Session: s.id})
}

// end prints the rest of the agent's message, and then the last events.
func (t *turn) end(last ...Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.prompted = false
	t.flushMessage()
	for _, e := range last {
		t.print(e)
	}
}

// print ignores errors: if the supervisor has stopped reading, it is ending this process.
func (t *turn) print(e Event) { _ = t.out.Encode(e) }

func (t *turn) flushMessage() {
	if len(t.message) > 0 {
		t.print(Event{Type: Message, Text: string(t.message)})
		t.message = nil
	}
}

// handle is the connection's acp.MethodHandler.
func (t *turn) handle(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch method {
	case acp.ClientMethodSessionUpdate:
		var n acp.SessionNotification
		// An update of a kind that is newer than the SDK is skipped.
		if json.Unmarshal(params, &n) == nil && t.prompted {
			t.update(n.Update)
		}
		return nil, nil
	case acp.ClientMethodSessionRequestPermission:
		var r acp.RequestPermissionRequest
		if err := json.Unmarshal(params, &r); err != nil {
			return nil, acp.NewInvalidParams(err.Error())
		}
		return acp.RequestPermissionResponse{Outcome: t.permit(r)}, nil
	}
	return nil, acp.NewMethodNotFound(method)
}

func (t *turn) update(u acp.SessionUpdate) {
	switch {
	case u.AgentMessageChunk != nil:
		if text := u.AgentMessageChunk.Content.Text; text != nil {
			t.message = append(t.message[max(0, len(t.message)-maxText):], text.Text...)
		}
		t.streaming()
	case u.AgentThoughtChunk != nil:
		t.streaming()
	case u.ToolCall != nil:
		c := u.ToolCall
		t.updateTool(acp.ToolCallUpdate{
			ToolCallId: c.ToolCallId, Kind: acp.PatchSet(c.Kind), Title: acp.PatchSet(c.Title), Status: acp.PatchSet(c.Status),
			RawInput: acp.PatchSet(c.RawInput), Locations: acp.PatchSet(c.Locations), Content: acp.PatchSet(c.Content),
		})
	case u.ToolCallUpdate != nil:
		c := u.ToolCallUpdate
		t.updateTool(acp.ToolCallUpdate{
			ToolCallId: c.ToolCallId, Kind: c.Kind, Title: c.Title, Status: c.Status,
			RawInput: c.RawInput, Locations: c.Locations, Content: c.Content,
		})
	case u.UsageUpdate != nil && u.UsageUpdate.Cost != nil && u.UsageUpdate.Cost.Currency == "USD":
		t.print(Event{Type: Cost, CostUSD: u.UsageUpdate.Cost.Amount})
	}
}

// streaming prints a Streaming event, at most once a second, to show that the model is still at work.
func (t *turn) streaming() {
	if time.Since(t.lastStreaming) >= time.Second {
		t.lastStreaming = time.Now()
		t.print(Event{Type: Streaming})
	}
}

// permit answers a request for permission. It never picks "always", which an agent may save in the user's settings.
func (t *turn) permit(r acp.RequestPermissionRequest) acp.RequestPermissionOutcome {
	answer := acp.PermissionOptionKindAllowOnce
	r.ToolCall.Status = acp.PatchSet(acp.ToolCallStatusInProgress)
	if !t.edits {
		answer, r.ToolCall.Status = acp.PermissionOptionKindRejectOnce, acp.PatchSet(acp.ToolCallStatusFailed)
	}
	t.updateTool(r.ToolCall).refused = !t.edits
	for _, option := range r.Options {
		if option.Kind == answer {
			return acp.NewRequestPermissionOutcomeSelected(option.OptionId)
		}
	}
	return acp.NewRequestPermissionOutcomeCancelled()
}

// updateTool adds to what is known of a tool call, whose details may come in any of its updates.
func (t *turn) updateTool(u acp.ToolCallUpdate) *toolCall {
	t.flushMessage()
	c := t.tools[u.ToolCallId]
	if c == nil {
		c = &toolCall{Tool: Tool{ID: u.ToolCallId}}
		t.tools[c.ID] = c
	}
	var input struct{ Command string }
	_ = json.Unmarshal(valueOf(u.RawInput), &input) // each agent has its own shape
	c.Kind, c.Title, c.Command = cmp.Or(valueOf(u.Kind), c.Kind), cmp.Or(valueOf(u.Title), c.Title), cmp.Or(input.Command, c.Command)
	if locations := valueOf(u.Locations); len(locations) > 0 {
		c.Path = locations[0].Path
	}

	status := cmp.Or(valueOf(u.Status), acp.ToolCallStatusPending)
	if !c.started && status == acp.ToolCallStatusPending {
		t.print(Event{Type: ToolPending, Tool: Tool{ID: c.ID}})
	} else if !c.started {
		c.started = true
		t.print(Event{Type: ToolStarted, Tool: c.Tool})
	}
	if status == acp.ToolCallStatusCompleted || status == acp.ToolCallStatusFailed {
		t.print(Event{Type: ToolEnded, Tool: Tool{ID: c.ID, Output: textOf(valueOf(u.Content))}})
	}
	if status == acp.ToolCallStatusCompleted && !t.edits && !c.refused && slices.Contains(writingKinds, c.Kind) {
		t.abort(faultError{step.CannotStart, fmt.Errorf(
			"the agent used a tool (%s) without asking, in a role that may only answer; set it to ask first, or use another provider for this role", c.Kind)})
	}
	return c
}

func valueOf[T any](p acp.Patch[T]) T {
	value, _ := p.Value()
	return value
}

func textOf(content []acp.ToolCallContent) string {
	var all strings.Builder
	for _, c := range content {
		if c.Content != nil && c.Content.Content.Text != nil && all.Len()+len(c.Content.Content.Text.Text) <= maxText {
			all.WriteString(c.Content.Content.Text.Text)
		}
	}
	return all.String()
}
