package provider

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

func init() {
	adapters[config.Copilot] = adapter{
		args:        copilotArgs,
		newParser:   func() parser { return &copilot{} },
		grants:      map[string]bool{"--available-tools": true, "--yolo": false, "--allow-all": false},
		mcpArgs:     func(_ Tools, configFile string) []string { return []string{"--additional-mcp-config=@" + configFile} },
		billing:     byRequest,
		keyVariable: "COPILOT_PROVIDER_API_KEY",
		stateDirs:   inHome(".copilot", "COPILOT_HOME"),
	}
}

type copilot struct {
	// serverError is the body of the last failed request. Nothing else says when a limit resets.
	serverError string
	lastError   *step.Fault
	aborted     bool
}

// copilotSession returns the call's session id. Tenaz chooses it, because copilot prints its own only
// at the very end, too late to continue a call that is cut off.
func copilotSession(c Call) string {
	id := uuid.NewSHA1(uuid.NameSpaceOID, []byte(c.Step))
	return cmp.Or(c.Session.ID, id.String())
}

func copilotUsageFile(c Call) string { return filepath.Join(c.Scratch, "usage.json") }

func copilotArgs(c Call) ([]string, error) {
	// Paths and URLs have permissions of their own. Without them a command that names either is refused.
	access := []string{"--allow-all-tools", "--allow-all-paths", "--allow-all-urls"}
	if !c.edits() {
		// Name a tool that does not exist, since an empty list would leave every tool on.
		tools := "none"
		if c.onlyReads() {
			tools = "view,grep,glob"
		}
		access = []string{"--available-tools=" + tools, "--no-custom-instructions", "--disable-builtin-mcps"}
	}
	session := "--session-id"
	if c.Session.ID != "" {
		session = "--resume"
	}
	return slices.Concat(
		[]string{"--output-format", "json", "--no-ask-user", "--no-auto-update", "--usage-output-file", copilotUsageFile(c)},
		access, option("--model", c.Model.Model), option(session, copilotSession(c)), c.extraArgs()), nil
}

type copilotEvent struct {
	Type string `json:"type"`
	Data struct {
		Content     string    `json:"content"`
		Tool        string    `json:"toolName"`
		Arguments   toolInput `json:"arguments"`
		ToolCall    string    `json:"toolCallId"`
		ErrorCode   string    `json:"errorCode"`
		ErrorType   string    `json:"errorType"`
		Status      int       `json:"statusCode"`
		Message     string    `json:"message"`
		ServerError string    `json:"errorMessage"`
	} `json:"data"`
	ExitCode int `json:"exitCode"`
	Usage    struct {
		PremiumRequests *float64 `json:"premiumRequests"`
	} `json:"usage"`
}

// copilotErrors maps copilot's error codes, and its broader error types, to a kind of fault. Those that
// could mean several kinds are left out.
var copilotErrors = map[string]step.FaultKind{
	"user_weekly_rate_limited": step.UsageLimit,
	"user_global_rate_limited": step.UsageLimit,
	"session_quota_exceeded":   step.UsageLimit,
	"quota":                    step.Billing,
	"quota_exceeded":           step.Billing,
	"billing_not_configured":   step.Billing,
	"authentication":           step.Login,
	"authorization":            step.Login,
}

var copilotWordings = []wording{
	worded(step.UsageLimit, `(weekly|monthly|session|hour) (rate |usage )?limit|limit to reset`),
	worded(step.Billing, `premium request.*(allowance|limit)|out of .*credits`),
}

func (c *copilot) event(line []byte, s *stream) {
	var e copilotEvent
	if !parse(line, &e) {
		return
	}
	if !s.started {
		s.warnOfKey(KeyWarning(config.Copilot))
	}
	s.open(copilotSession(s.call))
	switch e.Type {
	case "assistant.message":
		c.lastError, c.serverError = nil, ""
		s.say(e.Data.Content)
	case "tool.execution_start":
		s.begin(e.Data.ToolCall, e.Data.Tool, e.Data.Arguments)
	case "tool.execution_complete":
		delete(s.tools, e.Data.ToolCall)
	case "model.call_failure":
		c.serverError, s.retrying = e.Data.ServerError, "copilot was still retrying: "+e.Data.ServerError
	case "session.error":
		var server struct {
			ResetsAt int64 `json:"resets_at"`
		}
		kind := cmp.Or(copilotErrors[e.Data.ErrorCode], copilotErrors[e.Data.ErrorType],
			classify(copilotWordings, e.Data.Status, e.Data.ErrorType+" "+e.Data.Message+" "+c.serverError))
		c.lastError = &step.Fault{Kind: kind, Message: e.Data.Message}
		if json.Unmarshal([]byte(c.serverError), &server) == nil && server.ResetsAt > 0 {
			c.lastError.ResetsAt = time.Unix(server.ResetsAt, 0).UTC()
		}
	case "abort":
		c.aborted = true
	case "result":
		s.outcome.Usage.PremiumRequests = e.Usage.PremiumRequests
		switch {
		case c.aborted: // an aborted turn is not finished, although its exit code is 0
		case c.lastError != nil && e.ExitCode != 0:
			s.fail(*c.lastError)
		default:
			s.finish()
		}
	}
}

// end reads the token counts from a file, since copilot does not print them.
func (*copilot) end(s *stream) {
	s.cumulative = true
	var file struct {
		Models map[string]struct {
			Usage struct {
				In         int64 `json:"inputTokens"`
				Out        int64 `json:"outputTokens"`
				CacheRead  int64 `json:"cacheReadTokens"`
				CacheWrite int64 `json:"cacheWriteTokens"`
			} `json:"usage"`
		} `json:"modelMetrics"`
	}
	content, err := os.ReadFile(copilotUsageFile(s.call))
	if err != nil || json.Unmarshal(content, &file) != nil {
		return
	}
	s.outcome.Usage = s.outcome.Usage.Plus(tokens{}.usage())
	for _, m := range file.Models {
		s.outcome.Usage = s.outcome.Usage.Plus(tokens{m.Usage.In, m.Usage.Out, m.Usage.CacheRead, m.Usage.CacheWrite}.usage())
	}
}
