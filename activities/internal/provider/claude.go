package provider

import (
	"cmp"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

func init() {
	adapters[config.Anthropic] = adapter{
		args:        claudeArgs,
		newParser:   func() parser { return &claude{} },
		grants:      map[string]bool{"--tools": true, "--permission-mode": true, "--dangerously-skip-permissions": false},
		mcpArgs:     claudeMCPArgs,
		billing:     reportedCost,
		keyVariable: "ANTHROPIC_API_KEY",
		stateDirs:   inHome(".claude", "CLAUDE_CONFIG_DIR"), homeFiles: []string{".claude.json"},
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
	// interim says that background tasks were running at the latest result, so another may follow.
	interim bool
}

func claudeArgs(c Call) ([]string, error) {
	var access []string
	switch {
	case !c.edits():
		tools := ""
		if c.onlyReads() {
			tools = "Read,Grep,Glob"
		}
		// Without --setting-sources, the repository's hooks run even when there are no tools.
		access = []string{"--tools", tools, "--strict-mcp-config", "--no-session-persistence", "--setting-sources", "user"}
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
			Type    string    `json:"type"`
			Text    string    `json:"text"`
			ID      string    `json:"id"`
			Answers string    `json:"tool_use_id"`
			Name    string    `json:"name"`
			Input   toolInput `json:"input"`
		} `json:"content"`
	} `json:"message"`
	RateLimit   claudeLimit `json:"rate_limit_info"`
	ErrorParams struct {
		RateLimit claudeLimit `json:"rate_limit_info"`
	} `json:"api_error_params"`

	KeySource string `json:"apiKeySource"`
	Content   string `json:"content"`
	Prevents  bool   `json:"prevent_continuation"`
	claudeTask
	Patch claudeTask   `json:"patch"`
	Tasks []claudeTask `json:"tasks"`

	Turns    *int     `json:"num_turns"`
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

// claudeTask is a subagent or a command, which may go on after the turn that started it.
type claudeTask struct {
	TaskID       string `json:"task_id"`
	State        string `json:"status"`
	Backgrounded *bool  `json:"is_backgrounded"`
	// Ambient marks claude's own housekeeping, which it does not wait for.
	Ambient bool `json:"ambient"`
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
	"authentication_failed":  step.Login,
	"oauth_org_not_allowed":  step.Login,
	"verification_required":  step.Login,
	"cloud_credential_error": step.Login,
	"account_on_hold":        step.Billing,
	"billing_error":          step.Billing,
	"model_not_found":        step.ModelRefused,
	"overloaded":             step.Transient,
	"server_error":           step.Transient,
}

var claudeWordings = []wording{
	worded(step.Transient, `not your usage limit`),
	worded(step.UsageLimit, `(hit|reached) your .*limit|(spend(ing)?|session|weekly|hour) (limit|cap)|out of .*usage.*resets`),
	worded(step.Billing, `out of .*(usage|credits)|usage credits|extra usage|usage allocation|seat type|account.* on hold`),
	worded(step.Login, `(organization|account).* (disabled|suspended)|does not have access to claude|token.* (revoked|expired)|run /login`),
}

// errorKind classifies a failed result. claude's error code rate_limit may mean a brief limit or a spent
// allowance, so it is treated as HTTP 429 and the message decides.
func (c *claude) errorKind(status int, message string) step.FaultKind {
	if c.lastError == "rate_limit" {
		status = http.StatusTooManyRequests
	}
	return cmp.Or(claudeErrors[c.lastError], classify(claudeWordings, status, message))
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
		c.system(e, s)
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
				s.begin(block.ID, block.Name, block.Input)
			} else {
				s.say(block.Text)
			}
		}
	case "user":
		for _, block := range e.Message.Content {
			if block.Type == "tool_result" {
				delete(s.tools, block.Answers)
			}
		}
	case "result":
		c.result(e, s)
	}
}

func (*claude) system(e claudeEvent, s *stream) {
	if e.Prevents {
		s.refusal = e.Content
	}
	running := len(s.background)
	switch e.Subtype {
	case "init": // begins every turn
		if e.KeySource == adapters[config.Anthropic].keyVariable {
			s.warnOfKey(keyWarning(config.Anthropic))
		}
		s.open(e.Session)
		s.resume()
	case "api_retry":
		s.retrying = "claude was still retrying: " + e.Error
		if claudeErrors[e.Error] == step.Login && e.Attempt > 1 {
			// Claude's first retry may succeed by refreshing a token. Give up at the second, or claude keeps
			// retrying for three more minutes.
			s.fail(step.Fault{Kind: step.Login, Message: "the API refused claude's credentials"})
		}
	case "task_started":
		if !e.Ambient && (e.Backgrounded == nil || *e.Backgrounded) {
			s.background[e.TaskID] = true
		}
	case "task_updated":
		if slices.Contains([]string{"completed", "failed", "killed"}, e.Patch.State) {
			delete(s.background, e.TaskID)
		} else if e.Patch.Backgrounded != nil && *e.Patch.Backgrounded {
			s.background[e.TaskID] = true
		}
	case "task_notification":
		delete(s.background, e.TaskID)
	case "background_tasks_changed":
		clear(s.background)
		for _, task := range e.Tasks {
			if !task.Ambient {
				s.background[task.TaskID] = true
			}
		}
	}
	if len(s.background) < running {
		s.turnOver = false // claude starts a turn to tell the model that a background task has ended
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
	case !e.IsError && e.Turns != nil && *e.Turns == 0:
		// The model was not asked. On a resume, the real turn follows.
		s.unasked, s.refusal = true, cmp.Or(s.refusal, e.Result)
		s.turnOver = s.refusal != "" || s.acted
	case !e.IsError:
		c.interim, s.unasked = len(s.background) > 0, false
		s.outcome.Reply = cmp.Or(e.Result, s.outcome.Reply)
		s.finish()
	case e.APIError == "usage_limit_reached", c.limited && c.lastError == "rate_limit":
		s.fail(step.Fault{Kind: step.UsageLimit, Message: message, ResetsAt: c.resetsAt})
	case e.Terminal == "api_error", c.lastError != "", e.Status != 0:
		s.fail(step.Fault{Kind: c.errorKind(e.Status, message), Message: message})
	default:
		s.fail(step.Fault{Message: message})
	}
}

func (c *claude) end(s *stream) {
	if c.interim && (s.exit.Cut || s.exit.TimedOut) && s.silentFor == 0 {
		s.outcome.Finished = false
	}
}
