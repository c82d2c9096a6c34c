package provider

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

func init() {
	adapters[config.Anthropic] = adapter{
		args:      claudeArgs,
		newParser: func() parser { return &claude{} },
		grants:    map[string]bool{"--tools": true, "--permission-mode": true, "--dangerously-skip-permissions": false},
		mcpArgs:   claudeMCPArgs,
		billing:   reportedCost,
		home:      ".claude", homeVariable: "CLAUDE_CONFIG_DIR", homeFiles: []string{".claude.json"},
	}
}

func claudeMCPArgs(server Tools, configFile string) []string {
	args := []string{"--mcp-config=" + configFile, "--allowedTools=mcp__tenaz"}
	if server.Settings.StrictClaudeConfig {
		args = append(args, "--strict-mcp-config")
	}
	return args
}

type claude struct {
	// lastError is the error code of claude's latest message, which explains a failed result that follows it.
	lastError string
	limited   bool
	resetsAt  time.Time
}

func claudeArgs(c Call) ([]string, error) {
	var access []string
	switch {
	case !c.edits():
		// Without --setting-sources, the repository's hooks run even when there are no tools.
		access = []string{"--tools", "", "--strict-mcp-config", "--no-session-persistence", "--setting-sources", "user"}
	case c.sets("--permission-mode", "--dangerously-skip-permissions"):
	case os.Geteuid() == 0:
		// claude refuses --dangerously-skip-permissions when it runs as root.
		access = []string{"--allowedTools", "Bash", "--permission-mode", "acceptEdits"}
	default:
		access = []string{"--dangerously-skip-permissions"}
	}
	return slices.Concat([]string{"-p", "--output-format", "stream-json", "--verbose"}, access,
		option("--model", c.Model.Model), option("--resume", c.Session.ID), c.extraArgs()), nil
}

type claudeEvent struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Session string `json:"session_id"`
	Error   string `json:"error"`
	Message struct {
		Content []struct {
			Type  string    `json:"type"`
			Text  string    `json:"text"`
			Name  string    `json:"name"`
			Input toolInput `json:"input"`
		} `json:"content"`
	} `json:"message"`
	RateLimit   claudeLimit `json:"rate_limit_info"`
	ErrorParams struct {
		RateLimit claudeLimit `json:"rate_limit_info"`
	} `json:"api_error_params"`

	Attempt  int      `json:"attempt"`
	Result   string   `json:"result"`
	Errors   []string `json:"errors"`
	IsError  bool     `json:"is_error"`
	Terminal string   `json:"terminal_reason"`
	APIError string   `json:"api_error"`
	Status   int      `json:"api_error_status"`
	Cost     *float64 `json:"total_cost_usd"`
	Usage    *struct {
		In         int64 `json:"input_tokens"`
		Out        int64 `json:"output_tokens"`
		CacheRead  int64 `json:"cache_read_input_tokens"`
		CacheWrite int64 `json:"cache_creation_input_tokens"`
	} `json:"usage"`
	Models map[string]struct {
		In         int64 `json:"inputTokens"`
		Out        int64 `json:"outputTokens"`
		CacheRead  int64 `json:"cacheReadInputTokens"`
		CacheWrite int64 `json:"cacheCreationInputTokens"`
	} `json:"modelUsage"`
}

type claudeLimit struct {
	Status   string `json:"status"`
	ResetsAt int64  `json:"resetsAt"`
}

func (c *claude) limit(l claudeLimit) {
	c.limited = l.Status == "rejected"
	if c.limited && l.ResetsAt > 0 {
		c.resetsAt = time.Unix(l.ResetsAt, 0).UTC()
	}
}

var claudeErrors = map[string]step.FaultKind{
	"authentication_failed": step.Login,
	"billing_error":         step.Billing,
	"model_not_found":       step.ModelRefused,
	"rate_limit":            step.Transient,
	"overloaded":            step.Transient,
	"server_error":          step.Transient,
}

func (c *claude) event(line []byte, s *stream) {
	var e claudeEvent
	if !parse(line, &e) {
		return
	}
	// When a usage limit has only just reset, claude reports it inside the error and sends no
	// rate_limit_event.
	if l := e.ErrorParams.RateLimit; l.Status != "" {
		c.limit(l)
	}
	switch e.Type {
	case "system":
		switch {
		case e.Subtype == "init":
			s.open(e.Session)
		case e.Subtype != "api_retry":
		case claudeErrors[e.Error] == step.Login && e.Attempt > 1:
			// Claude's first retry may succeed by refreshing a token. Give up at the second, or claude keeps
			// retrying for three more minutes.
			s.fail(step.Fault{Kind: step.Login, Message: "the API refused claude's credentials"})
		default:
			s.retrying = "claude was still retrying: " + e.Error
		}
	case "rate_limit_event":
		c.limit(e.RateLimit)
	case "assistant":
		c.lastError = e.Error
		if e.Error != "" {
			return
		}
		s.outcome.Fault = nil // the model has answered, so any earlier error is over
		for _, block := range e.Message.Content {
			if block.Type == "tool_use" {
				s.use(block.Name, block.Input)
			} else {
				s.say(block.Text)
			}
		}
	case "result":
		c.result(e, s)
	}
}

func (c *claude) result(e claudeEvent, s *stream) {
	// Prefer the per-model totals: they include subagents and, like the cost, cover the whole session.
	var t tokens
	for _, m := range e.Models {
		t.in += m.In + m.CacheRead + m.CacheWrite
		t.out += m.Out
		t.cacheRead += m.CacheRead
		t.cacheWrite += m.CacheWrite
	}
	if u := e.Usage; len(e.Models) == 0 && u != nil {
		t = tokens{u.In + u.CacheRead + u.CacheWrite, u.Out, u.CacheRead, u.CacheWrite}
	}
	if e.Usage != nil || e.Models != nil {
		s.outcome.Usage = t.usage()
	}
	s.outcome.Usage.CostUSD, s.cumulative = e.Cost, true

	message := cmp.Or(e.Result, strings.Join(e.Errors, "; "))
	switch {
	case strings.HasPrefix(e.Terminal, "aborted"):
	case !e.IsError:
		s.outcome.Reply = cmp.Or(e.Result, s.outcome.Reply)
		s.finish()
	case e.APIError == "usage_limit_reached", c.limited && c.lastError == "rate_limit":
		s.fail(step.Fault{Kind: step.UsageLimit, Message: message, ResetsAt: c.resetsAt})
	case e.Terminal == "api_error", c.lastError != "":
		s.fail(step.Fault{Kind: cmp.Or(claudeErrors[c.lastError], classify(e.Status, message)), Message: message})
	default:
		s.fail(step.Fault{Message: message})
	}
}

func (*claude) end(*stream) {}
