package mockmodel

import (
	"encoding/json"
	"net/http"
	"strconv"
)

// anthropic mocks Anthropic's Messages API, with the tool names of the claude CLI.
type anthropic struct{}

func (anthropic) read(body []byte, r *Request) error {
	var in struct {
		Model    string
		Tools    []struct{ Name string }
		Messages []struct {
			Role    string
			Content json.RawMessage
		}
	}
	err := json.Unmarshal(body, &in)
	r.Model = in.Model
	for _, tool := range in.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}
	for _, m := range in.Messages {
		if m.Role == "assistant" {
			r.Replies++
		}
		var blocks []struct {
			Type    string
			Content json.RawMessage
		}
		_ = json.Unmarshal(m.Content, &blocks) // Content may be a plain string, which has no blocks
		for _, b := range blocks {
			if b.Type == "tool_result" {
				r.ToolResult = string(b.Content)
			}
		}
	}
	return err
}

func (anthropic) reply(w http.ResponseWriter, r Request, m Move) {
	block, delta := jsonf(`{"type":"text","text":""}`), jsonf(`{"type":"text_delta","text":%s}`, m.text)
	stop := "end_turn"
	if m.text == "" {
		tool, input := "Bash", jsonf(`{"command":%s,"run_in_background":%s}`, m.command, m.background)
		if m.path != "" {
			tool, input = "Write", jsonf(`{"file_path":%s,"content":%s}`, m.path, m.content)
		} else if m.read != "" {
			tool, input = "Read", jsonf(`{"file_path":%s}`, m.read)
		}
		block = jsonf(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, "toolu_"+r.id, tool)
		delta, stop = jsonf(`{"type":"input_json_delta","partial_json":%s}`, string(input)), "tool_use"
	}
	sendEvents(w,
		jsonf(`{"type":"message_start","message":{"type":"message","role":"assistant","id":%s,"model":%s,"content":[],
			"usage":{"input_tokens":%s,"cache_read_input_tokens":%s,"cache_creation_input_tokens":0,"output_tokens":1}}}`,
			"msg_"+r.id, r.Model, TokensIn-TokensCached, TokensCached),
		jsonf(`{"type":"content_block_start","index":0,"content_block":%s}`, block),
		jsonf(`{"type":"content_block_delta","index":0,"delta":%s}`, delta),
		jsonf(`{"type":"content_block_stop","index":0}`),
		jsonf(`{"type":"message_delta","delta":{"stop_reason":%s},"usage":{"output_tokens":%s}}`, stop, TokensOut),
		jsonf(`{"type":"message_stop"}`))
}

func (anthropic) refuse(w http.ResponseWriter, r Request, m Move) {
	kind, message := "authentication_error", "that key is not known"
	switch m.status {
	case http.StatusNotFound:
		kind, message = "not_found_error", "model: "+r.Model
	case http.StatusTooManyRequests:
		kind, message = "rate_limit_error", "the account is spent for now"
		w.Header().Set("Retry-After", strconv.Itoa(m.retryAfter()))
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(m.resets.Unix(), 10))
	}
	sendJSON(w, m.status, jsonf(`{"type":"error","error":{"type":%s,"message":%s}}`, kind, message))
}
