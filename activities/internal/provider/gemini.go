package provider

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

func init() {
	adapters[config.Gemini] = adapter{
		args:        geminiArgs,
		newParser:   func() parser { return &gemini{} },
		grants:      map[string]bool{"--approval-mode": true, "--yolo": false, "-y": false},
		noLoginExit: 41,
		stateDirs:   inHome(".gemini", ""),
	}
}

type gemini struct {
	// message collects the agent's current message, which arrives in pieces.
	message strings.Builder
}

// The policies for calls that may not edit. Of two rules, the higher priority wins.
const (
	denyAllTools     = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n"
	allowOnlyReading = `[[rule]]
toolName = "*"
decision = "deny"
priority = 998
[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
`
)

func geminiArgs(c Call) ([]string, error) {
	var access []string
	switch {
	case !c.edits():
		policy, rules := filepath.Join(c.Scratch, "deny.toml"), denyAllTools
		if c.onlyReads() {
			rules = allowOnlyReading
		}
		if err := os.WriteFile(policy, []byte(rules), 0o600); err != nil {
			return nil, err
		}
		access = []string{"--policy", policy}
	case !c.sets("--approval-mode", "--yolo", "-y"):
		access = []string{"--approval-mode", "yolo"}
	}
	return slices.Concat([]string{"--output-format", "stream-json", "--skip-trust"}, access,
		option("--model", c.Model.Model), option("--resume", c.Session.ID), c.extraArgs()), nil
}

type geminiEvent struct {
	Type       string    `json:"type"`
	Session    string    `json:"session_id"`
	Role       string    `json:"role"`
	Content    string    `json:"content"`
	Tool       string    `json:"tool_name"`
	ToolID     string    `json:"tool_id"`
	Message    string    `json:"message"`
	Parameters toolInput `json:"parameters"`
	Status     string    `json:"status"`
	Error      struct {
		Message string `json:"message"`
	} `json:"error"`
	Stats *struct {
		Total  int64 `json:"total_tokens"`
		In     int64 `json:"input_tokens"`
		Out    int64 `json:"output_tokens"`
		Cached int64 `json:"cached"`
	} `json:"stats"`
}

// geminiWordings classify gemini's errors by their messages, since gemini prints no error codes. The word
// "billing" alone proves nothing: Google puts it in every quota error, even one that clears in seconds.
var geminiWordings = []wording{
	worded(step.Billing, `limit: 0\b|spend(ing)? cap|credits are depleted|enable billing`),
	worded(step.UsageLimit, `daily|per.?day|quota will reset`),
	worded(step.Transient, `retry (in|after) \d|per.?minute|no capacity|capacity.(exceeded|exhausted)|exhausted your capacity`),
	worded(step.UsageLimit, `exceeded your current quota`),
	worded(step.Login, `permission.denied|verify your account|invalid_grant`),
	worded(step.ModelRefused, `requested entity was not found`),
}

func (g *gemini) event(line []byte, s *stream) {
	var e geminiEvent
	if !parse(line, &e) {
		return
	}
	switch e.Type {
	case "init":
		s.open(e.Session)
	case "message":
		if e.Role == "assistant" && g.message.Len() < maxReply {
			g.message.WriteString(e.Content)
		}
	case "tool_use":
		g.end(s)
		s.begin(e.ToolID, e.Tool, e.Parameters)
	case "tool_result":
		delete(s.tools, e.ToolID)
	case "error":
		if strings.HasPrefix(e.Message, "Agent execution ") { // "blocked" or "stopped", by a hook
			s.refusal = e.Message
		}
	case "result":
		g.end(s)
		if e.Stats != nil {
			// Thinking is billed as output, and shows only in the total.
			s.outcome.Usage = tokens{in: e.Stats.In, out: max(e.Stats.Out, e.Stats.Total-e.Stats.In), cacheRead: e.Stats.Cached}.usage()
		}
		if e.Status == "error" {
			s.fail(step.Fault{Kind: classify(geminiWordings, 0, e.Error.Message), Message: e.Error.Message})
		} else {
			s.finish()
		}
	}
}

func (g *gemini) end(s *stream) {
	s.say(g.message.String())
	g.message.Reset()
}
