package acpclient

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
)

// talk takes a turn with an agent that answers each method from a script, and exits at a method that is not
// in it. A line in braces is a session's update, and any other is the answer. It returns the client's output.
func talk(t *testing.T, o Options, script map[string][]string) string {
	t.Helper()
	script["initialize"] = []string{`"result":{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}`}
	script["session/new"] = []string{`"result":{"sessionId":"s"}`}
	requests, toAgent := io.Pipe()
	fromAgent, answers := io.Pipe()
	defer toAgent.Close()
	go func() {
		defer answers.Close()
		for lines := bufio.NewScanner(requests); lines.Scan(); {
			var r struct {
				ID     json.RawMessage
				Method string
			}
			_ = json.Unmarshal(lines.Bytes(), &r)
			if r.ID != nil && script[r.Method] == nil {
				return
			}
			for _, line := range script[r.Method] {
				if strings.HasPrefix(line, "{") {
					fmt.Fprintf(answers, `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":%s}}`+"\n", line)
				} else {
					fmt.Fprintf(answers, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", r.ID, line)
				}
			}
		}
	}()
	var out bytes.Buffer
	if err := converse(t.Context(), o, "Go.", toAgent, fromAgent, &out); err != nil {
		fmt.Fprintln(&out, err)
	}
	return out.String()
}

func TestTurns(t *testing.T) {
	const (
		prompt = "session/prompt"
		done   = `"result":{"stopReason":"end_turn"}`
		edited = `{"sessionUpdate":"tool_call","toolCallId":"1","title":"Edit","kind":"edit","status":"completed"}`
	)
	says := func(text string) string {
		return `{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"` + text + `"}}`
	}
	for name, tc := range map[string]struct {
		options      Options
		script       map[string][]string
		want, absent string
	}{
		"pieces make one message": {Options{}, map[string][]string{prompt: {says("sec"), says("ret"), done}}, `"text":"secret"`, "failed"},
		"the past is not replayed": {
			Options{Session: "s"}, map[string][]string{"session/load": {says("old"), `"result":{}`}, prompt: {says("new"), done}}, `"text":"new"`, "old",
		},
		"a lost session": {
			Options{Session: "s"}, map[string][]string{"session/load": {`"error":{"code":-32603,"message":"gone"}`}}, `"fault":"session_lost"`, "opened",
		},
		"no login": {Options{}, map[string][]string{prompt: {`"error":{"code":-32000,"message":"log in"}`}}, `"fault":"login"`, "result"},
		"no choice of model": {
			Options{Model: "m"}, map[string][]string{"session/set_model": {`"error":{"code":-32601,"message":"no"}`}}, `"fault":"model_refused"`, "opened",
		},
		"the executor edits":        {Options{Edits: true}, map[string][]string{prompt: {edited, done}}, `"type":"result"`, "failed"},
		"another role edits":        {Options{}, map[string][]string{prompt: {edited, done}}, "without asking", "result"},
		"the agent ends unanswered": {Options{}, map[string][]string{}, "without an answer", "failed"},
	} {
		if out := talk(t, tc.options, tc.script); !strings.Contains(out, tc.want) || strings.Contains(out, tc.absent) {
			t.Errorf("%s:\n%s", name, out)
		}
	}
}
