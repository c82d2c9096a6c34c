package mockmodel

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// responses mocks OpenAI's Responses API, with the tool names of the codex CLI.
type responses struct{ openAIErrors }

// chat mocks OpenAI's Chat Completions API. It uses opencode's tool names if the request is from opencode,
// and otherwise the copilot CLI's.
type chat struct{ openAIErrors }

// openAITool is a tool, or a namespace of tools, in a Responses or Chat Completions request.
type openAITool struct {
	Type, Name       string
	Function, Custom struct{ Name string }
	Tools            []openAITool
}

func toolNames(tools []openAITool) []string {
	var names []string
	for _, t := range tools {
		if t.Type == "namespace" {
			names = append(names, toolNames(t.Tools)...)
		} else {
			names = append(names, cmp.Or(t.Name, t.Function.Name, t.Custom.Name, t.Type))
		}
	}
	return names
}

func (responses) read(body []byte, r *Request) error {
	var in struct {
		Model string
		Tools []openAITool
		Input []struct {
			Type, Role string
			Tools      []openAITool
			Output     json.RawMessage
		}
	}
	err := json.Unmarshal(body, &in)
	r.Model, r.Tools = in.Model, toolNames(in.Tools)
	for _, item := range in.Input {
		r.Tools = append(r.Tools, toolNames(item.Tools)...)
		if item.Role == "assistant" || strings.HasSuffix(item.Type, "_call") {
			r.Replies++
		}
		if item.Output != nil {
			r.ToolResult = string(item.Output)
		}
	}
	return err
}

func (responses) reply(w http.ResponseWriter, r Request, m Move) {
	item := jsonf(`{"type":"message","role":"assistant","id":%s,"content":[{"type":"output_text","text":%s}]}`, "msg_"+r.id, m.text)
	if m.text == "" {
		item = codexCall(r, m)
	}
	sendEvents(w,
		jsonf(`{"type":"response.created","response":{"id":%s}}`, "resp_"+r.id),
		jsonf(`{"type":"response.output_item.done","output_index":0,"item":%s}`, item),
		jsonf(`{"type":"response.completed","response":{"id":%s,
			"usage":{"input_tokens":%s,"input_tokens_details":{"cached_tokens":%s},"output_tokens":%s,"total_tokens":%s}}}`,
			"resp_"+r.id, TokensIn, TokensCached, TokensOut, TokensIn+TokensOut))
}

// codexCall returns a tool call for codex. With a model that codex knows, tools are called through a
// JavaScript script. With any other, the call is a plain function call.
func codexCall(r Request, m Move) json.RawMessage {
	const wait = 120_000 // milliseconds; long enough for the command to finish before codex returns its output
	tool, input := "exec_command", jsonf(`{"cmd":%s,"yield_time_ms":%s}`, m.command, wait)
	if m.path != "" {
		lines := strings.ReplaceAll(strings.TrimSuffix(m.content, "\n"), "\n", "\n+")
		patch := "*** Begin Patch\n*** Add File: " + m.path + "\n+" + lines + "\n*** End Patch\n"
		if slices.Contains(r.Tools, "exec") {
			tool, input = "apply_patch", jsonf(`%s`, patch)
		} else {
			input = jsonf(`{"cmd":%s}`, "apply_patch <<'PATCH'\n"+patch+"PATCH\n")
		}
	}
	if !slices.Contains(r.Tools, "exec") {
		return jsonf(`{"type":"function_call","call_id":%s,"name":%s,"arguments":%s}`, "call_"+r.id, tool, string(input))
	}
	script := "// @exec: " + string(jsonf(`{"yield_time_ms":%s}`, wait)) + "\ntext(await tools." + tool + "(" + string(input) + "))"
	return jsonf(`{"type":"custom_tool_call","call_id":%s,"name":"exec","input":%s}`, "call_"+r.id, script)
}

func (chat) read(body []byte, r *Request) error {
	var in struct {
		Model    string
		Tools    []openAITool
		Messages []struct {
			Role    string
			Content json.RawMessage
		}
	}
	err := json.Unmarshal(body, &in)
	r.Model, r.Tools = in.Model, toolNames(in.Tools)
	for _, m := range in.Messages {
		switch m.Role {
		case "assistant":
			r.Replies++
		case "tool":
			r.ToolResult = string(m.Content)
		}
	}
	return err
}

func (chat) reply(w http.ResponseWriter, r Request, m Move) {
	delta, stop := jsonf(`{"role":"assistant","content":%s}`, m.text), "stop"
	if m.text == "" {
		tool, input := "bash", jsonf(`{"command":%s,"description":"as scripted"}`, m.command)
		isOpencode := strings.Contains(r.Body, "You are opencode")
		switch {
		case m.path != "" && isOpencode:
			tool, input = "write", jsonf(`{"filePath":%s,"content":%s}`, m.path, m.content)
		case m.path != "":
			tool, input = "create", jsonf(`{"path":%s,"file_text":%s}`, m.path, m.content)
		case m.read != "" && isOpencode:
			tool, input = "read", jsonf(`{"filePath":%s}`, m.read)
		case m.read != "":
			tool, input = "view", jsonf(`{"path":%s}`, m.read)
		}
		delta = jsonf(`{"role":"assistant","tool_calls":[{"index":0,"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}]}`,
			"call_"+r.id, tool, string(input))
		stop = "tool_calls"
	}
	const head = `{"object":"chat.completion.chunk","created":0,"id":%s,"model":%s,`
	sendEvents(w,
		jsonf(head+`"choices":[{"index":0,"delta":%s}]}`, r.id, r.Model, delta),
		jsonf(head+`"choices":[{"index":0,"delta":{},"finish_reason":%s}],
			"usage":{"prompt_tokens":%s,"prompt_tokens_details":{"cached_tokens":%s},"completion_tokens":%s,"total_tokens":%s}}`,
			r.id, r.Model, stop, TokensIn, TokensCached, TokensOut, TokensIn+TokensOut),
		json.RawMessage("[DONE]"))
}

type openAIErrors struct{}

func (openAIErrors) refuse(w http.ResponseWriter, r Request, m Move) {
	detail := jsonf(`{"type":"invalid_request_error","code":"invalid_api_key","message":"that key is not known"}`)
	switch m.status {
	case http.StatusNotFound:
		detail = jsonf(`{"type":"invalid_request_error","code":"model_not_found","message":%s}`, "The model "+r.Model+" does not exist.")
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", strconv.Itoa(m.retryAfter()))
		detail = jsonf(`{"type":"usage_limit_reached","message":"the account is spent for now","plan_type":"plus","resets_at":%s}`, m.resets.Unix())
	}
	sendJSON(w, m.status, jsonf(`{"error":%s}`, detail))
}
