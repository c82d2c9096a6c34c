package mockmodel

import (
	"encoding/json"
	"net/http"
)

// gemini mocks the Gemini API, with the tool names of the gemini CLI. Its fields come from the request's URL.
type gemini struct {
	model  string
	stream bool
}

func (g gemini) read(body []byte, r *Request) error {
	var in struct {
		Tools    []struct{ FunctionDeclarations []struct{ Name string } }
		Contents []struct {
			Role  string
			Parts []struct{ FunctionResponse json.RawMessage }
		}
	}
	err := json.Unmarshal(body, &in)
	r.Model = g.model
	for _, group := range in.Tools {
		for _, tool := range group.FunctionDeclarations {
			r.Tools = append(r.Tools, tool.Name)
		}
	}
	for _, c := range in.Contents {
		if c.Role == "model" {
			r.Replies++
		}
		for _, part := range c.Parts {
			if part.FunctionResponse != nil {
				r.ToolResult = string(part.FunctionResponse)
			}
		}
	}
	return err
}

func (g gemini) reply(w http.ResponseWriter, r Request, m Move) {
	part := jsonf(`{"text":%s}`, m.text)
	switch {
	case m.path != "":
		part = jsonf(`{"functionCall":{"name":"write_file","args":{"file_path":%s,"content":%s}}}`, m.path, m.content)
	case m.read != "":
		part = jsonf(`{"functionCall":{"name":"read_file","args":{"file_path":%s}}}`, m.read)
	case m.command != "":
		part = jsonf(`{"functionCall":{"name":"run_shell_command","args":{"command":%s}}}`, m.command)
	}
	answer := jsonf(`{"modelVersion":%s,"candidates":[{"finishReason":"STOP","content":{"role":"model","parts":[%s]}}],
		"usageMetadata":{"promptTokenCount":%s,"cachedContentTokenCount":%s,"candidatesTokenCount":%s,"totalTokenCount":%s}}`,
		r.Model, part, TokensIn, TokensCached, TokensOut, TokensIn+TokensOut)
	if g.stream {
		sendEvents(w, answer)
	} else {
		sendJSON(w, http.StatusOK, answer)
	}
}

func (gemini) refuse(w http.ResponseWriter, r Request, m Move) {
	status, message, details := "UNAUTHENTICATED", "Request had invalid authentication credentials.", `[]`
	switch m.status {
	case http.StatusNotFound:
		status, message = "NOT_FOUND", "models/"+r.Model+" is not found."
	case http.StatusTooManyRequests:
		status, message = "RESOURCE_EXHAUSTED", "the account is spent for now"
		details = `[{"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[{"quotaId":"RequestsPerDay"}]}]`
	}
	sendJSON(w, m.status, jsonf(`{"error":{"code":%s,"status":%s,"message":%s,"details":%s}}`, m.status, status, message, json.RawMessage(details)))
}
