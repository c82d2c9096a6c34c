// Package mockmodel stands in for the model behind a real agent CLI, for tests
// alone. It speaks enough of the Anthropic Messages, OpenAI Responses, Chat
// Completions and Gemini APIs, on loopback, to play a script.
//
// Its errors imitate the vendors' and are not captures of them.
package mockmodel

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The token counts that each reply reports. TokensIn includes TokensCached.
const (
	TokensIn     = 1000
	TokensCached = 400
	TokensOut    = 50
)

// Server is a mock model API that sends scripted responses and records the requests.
type Server struct {
	// URL is the server's address, with no path.
	URL string

	tb       testing.TB
	mu       sync.Mutex
	script   []Move
	requests []Request
}

// Request is one call to the model.
type Request struct {
	Model string
	// Tools are the names of the tools that the CLI offered.
	Tools []string
	// Replies counts the model's earlier messages and tool calls in the request. It is zero in a new
	// conversation.
	Replies int
	// ToolResult is the JSON of the last tool result in the conversation.
	ToolResult string
	// Body is the whole request, as JSON.
	Body string

	id string
}

// api is one vendor's wire format.
type api interface {
	read(body []byte, r *Request) error
	reply(w http.ResponseWriter, r Request, m Move)
	refuse(w http.ResponseWriter, r Request, m Move)
}

// Start returns a server that lasts as long as the test.
func Start(tb testing.TB) *Server {
	s := &Server{tb: tb}
	listener := httptest.NewServer(http.HandlerFunc(s.serve))
	tb.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	s.URL = listener.URL
	return s
}

// Play replaces the script and forgets the requests so far. Each request takes
// the next move, and the last move answers all the rest.
func (s *Server) Play(script ...Move) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.requests = script, nil
}

// Requests returns the requests received since Play was last called.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, req *http.Request) {
	vendor := apiAt(req.URL.Path)
	body, err := io.ReadAll(req.Body)
	if vendor == nil || err != nil {
		http.NotFound(w, req)
		return
	}
	r := Request{Body: string(body), id: rand.Text()}
	if err := vendor.read(body, &r); err != nil {
		s.tb.Errorf("cannot read the request to %s: %v", req.URL.Path, err)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	m := s.take(r)
	switch {
	case m.gate != nil && !m.gate.pass(req.Context()):
	case m.status != 0:
		vendor.refuse(w, r, m)
	default:
		vendor.reply(w, r, m)
	}
}

func apiAt(path string) api {
	resource, method, _ := strings.Cut(path, ":")
	switch {
	case path == "/v1/messages":
		return anthropic{}
	case path == "/v1/responses":
		return responses{}
	case path == "/v1/chat/completions":
		return chat{}
	case method == "generateContent", method == "streamGenerateContent":
		return gemini{model: strings.TrimPrefix(resource, "/v1beta/models/"), stream: method != "generateContent"}
	}
	return nil
}

func (s *Server) take(r Request) Move {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	if len(s.script) == 0 {
		s.tb.Error("the model was called with no script to play")
		return Unauthorized()
	}
	return s.script[min(len(s.requests), len(s.script))-1]
}

// jsonf is Sprintf that puts each argument in as JSON.
func jsonf(format string, args ...any) json.RawMessage {
	encoded := make([]any, len(args))
	for i, arg := range args {
		text, err := json.Marshal(arg)
		if err != nil {
			panic(err) // a mistake in one of this package's formats
		}
		encoded[i] = text
	}
	// An event must be one line.
	return json.RawMessage(strings.ReplaceAll(fmt.Sprintf(format, encoded...), "\n", ""))
}

func sendJSON(w http.ResponseWriter, status int, body json.RawMessage) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// sendEvents streams server-sent events, each named by its type if it has one.
func sendEvents(w http.ResponseWriter, events ...json.RawMessage) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, data := range events {
		var e struct{ Type string }
		if json.Unmarshal(data, &e) == nil && e.Type != "" {
			fmt.Fprintf(w, "event: %s\n", e.Type)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
}
