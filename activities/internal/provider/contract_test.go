package provider

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

const (
	claudeInit     = `{"type":"system","subtype":"init","session_id":"s"}`
	claudeSays     = `{"type":"assistant","message":{"content":[{"type":"text","text":"Working."}]}}`
	claudeResult   = `{"type":"result","num_turns":1,"result":"Done."}`
	claudeNoTurns  = `{"type":"result","num_turns":0,"result":""}`
	claudeTaskUp   = `{"type":"system","subtype":"task_started","task_id":"t","is_backgrounded":true}`
	claudeTaskDown = `{"type":"system","subtype":"task_notification","task_id":"t","status":"completed"}`
	claudeToolUp   = `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"u","name":"Bash"}]}}`
	claudeToolDown = `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"u"}]}}`
	codexToolUp    = `{"type":"item.started","item":{"id":"u","type":"command_execution"}}`
	copilotToolUp  = `{"type":"tool.execution_start","data":{"toolCallId":"u","toolName":"bash"}}`
	geminiToolUp   = `{"type":"tool_use","tool_id":"u","tool_name":"run_shell_command"}`
)

func readerOf(p config.Provider, onAct func(step.Action), lines ...string) *Reader {
	r := NewReader(Call{Model: config.Role{Provider: p}, Program: config.Program{CLI: "/bin/agent"}}, onAct)
	_, _ = r.Write([]byte(strings.Join(lines, "\n") + "\n"))
	return r
}

func TestWhenAQuietCLIIsStopped(t *testing.T) {
	const limit, never = 10 * time.Minute, time.Duration(0)
	for name, tc := range map[string]struct {
		provider config.Provider
		lines    []string
		after    time.Duration
	}{
		"after its result":         {config.Anthropic, []string{claudeInit, claudeSays, claudeResult}, lingerGrace},
		"before the model answers": {config.Anthropic, []string{claudeInit}, limit},
		"after an empty result":    {config.Anthropic, []string{claudeInit, claudeNoTurns}, limit},
		"in a further turn":        {config.Anthropic, []string{claudeInit, claudeResult, claudeInit}, limit},
		"with background work":     {config.Anthropic, []string{claudeTaskUp, claudeResult}, never},
		"after background work":    {config.Anthropic, []string{claudeTaskUp, claudeResult, claudeTaskDown}, limit},
		"after its last result":    {config.Anthropic, []string{claudeTaskUp, claudeResult, claudeTaskDown, claudeResult}, lingerGrace},
		"in claude's tool":         {config.Anthropic, []string{claudeToolUp}, never},
		"after claude's tool":      {config.Anthropic, []string{claudeToolUp, claudeToolDown}, limit},
		"in codex's tool":          {config.Codex, []string{codexToolUp}, never},
		"after codex's tool":       {config.Codex, []string{codexToolUp, `{"type":"item.completed","item":{"id":"u"}}`}, limit},
		"in copilot's tool":        {config.Copilot, []string{copilotToolUp}, never},
		"after copilot's tool":     {config.Copilot, []string{copilotToolUp, `{"type":"tool.execution_complete","data":{"toolCallId":"u"}}`}, limit},
		"in a tool over ACP":       {config.ACP, []string{`{"type":"tool_pending","tool":{"id":"u"}}`}, never},
		"in gemini's tool":         {config.Gemini, []string{geminiToolUp}, never},
		"after gemini's tool":      {config.Gemini, []string{geminiToolUp, `{"type":"tool_result","tool_id":"u"}`}, limit},
	} {
		r := readerOf(tc.provider, func(step.Action) {}, tc.lines...)
		got := never
		for _, quiet := range []time.Duration{time.Second, lingerGrace, time.Minute, limit, 24 * time.Hour} {
			if got == never && r.shouldStop(r.lastOutput.Add(quiet), limit) {
				got = quiet
			}
		}
		if got != tc.after {
			t.Errorf("%s: stopped after %v, want %v", name, got, tc.after)
		}
	}
}

func TestSilenceIsShownAndCostsNoAttempt(t *testing.T) {
	var notices []string
	r := readerOf(config.Anthropic, func(a step.Action) {
		if a.Notice == step.Quiet {
			notices = append(notices, a.Detail)
		}
	}, claudeInit, claudeSays)
	for quiet := time.Second; !r.shouldStop(r.lastOutput.Add(quiet), 3*time.Minute); {
		quiet += time.Second
	}
	if want := []string{"agent has been quiet for 1m0s, waiting for the model", "agent has been quiet for 2m0s, waiting for the model"}; !slices.Equal(notices, want) {
		t.Errorf("notices %q", notices)
	}
	if f := r.Outcome(proc.Exit{Cut: true, Code: 143}, "").Fault; f == nil || f.Kind != step.Transient {
		t.Errorf("fault %+v", f)
	}
}

func TestACallThatIsCutAfterAnEarlyResultIsNotFinished(t *testing.T) {
	for _, lines := range [][]string{
		{claudeInit, claudeNoTurns},
		{claudeInit, claudeTaskUp, claudeSays, claudeResult, claudeTaskDown},
		{claudeInit, claudeSays, claudeResult, claudeInit},
	} {
		if o := read(config.Anthropic, proc.Exit{Cut: true, Code: 143}, "", lines...); o.Finished || o.Fault != nil {
			t.Errorf("%s: %+v", lines, o)
		}
	}
}

func TestAModelThatWasNeverReachedCostsNoAttempt(t *testing.T) {
	const hook = `{"type":"system","subtype":"informational","prevent_continuation":true,"content":"not today"}`
	for _, tc := range []struct {
		provider config.Provider
		exit     proc.Exit
		lines    []string
		want     step.FaultKind
		says     string
	}{
		{config.Anthropic, proc.Exit{}, []string{claudeInit, hook, claudeNoTurns}, step.PromptBlocked, "not today"},
		{config.Anthropic, proc.Exit{}, []string{claudeInit, claudeNoTurns}, step.PromptBlocked, "hook"},
		{config.Anthropic, proc.Exit{TimedOut: true, Code: 143}, []string{claudeInit}, step.Transient, "no answer"},
		{config.Anthropic, proc.Exit{Code: 1}, []string{claudeInit}, step.CannotStart, "exited"},
		{config.Anthropic, proc.Exit{Code: 137}, []string{claudeInit}, step.Transient, "killed"},
		{config.Codex, proc.Exit{}, []string{`{"type":"turn.completed","usage":{"input_tokens":0}}`}, step.PromptBlocked, "hook"},
		{config.Gemini, proc.Exit{}, []string{`{"type":"error","message":"Agent execution blocked: not today"}`, `{"type":"result"}`}, step.PromptBlocked, "not today"},
	} {
		if f := read(tc.provider, tc.exit, "", tc.lines...).Fault; f == nil || f.Kind != tc.want || !strings.Contains(f.Message, tc.says) {
			t.Errorf("%s: fault %+v", tc.lines, f)
		}
	}
	if f := read(config.Anthropic, proc.Exit{}, "", claudeInit, claudeSays, hook, claudeResult).Fault; f != nil {
		t.Errorf("a hook that stops an agent at work gives %+v", f)
	}
}

func TestErrorsOfEachProvider(t *testing.T) {
	formats := map[config.Provider]string{
		config.Anthropic: `{"type":"assistant","error":%[1]q}` + "\n" + `{"type":"result","is_error":true,"result":%[2]q}`,
		config.Codex:     `{"type":"turn.failed","error":{"message":%[2]q}}`,
		config.Copilot:   `{"type":"session.error","data":{"statusCode":429,"errorCode":%q,"message":%q}}` + "\n" + `{"type":"result","exitCode":1}`,
		config.ACP:       `{"type":"failed","code":%s,"text":%q}`,
		config.Gemini:    `{"type":"result","status":"error","error":{"message":%[2]q}}`,
	}
	const overQuota = "You exceeded your current quota, please check your plan and billing details."
	now := time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
	for _, tc := range []struct {
		provider      config.Provider
		code, message string
		want          step.FaultKind
		wait          time.Duration
	}{
		{config.Anthropic, "rate_limit", "You've hit your monthly spend limit", step.UsageLimit, 0},
		{config.Anthropic, "rate_limit", "You've hit your session limit · resets 3pm (UTC)", step.UsageLimit, 181 * time.Minute},
		{config.Anthropic, "rate_limit", "You're out of usage credits", step.Billing, 0},
		{config.Anthropic, "rate_limit", "Server is temporarily limiting requests (not your usage limit)", step.Transient, 0},
		{config.Anthropic, "oauth_org_not_allowed", "Ask your admin", step.Login, 0},
		{config.Anthropic, "account_on_hold", "Appeal", step.Billing, 0},
		{config.Anthropic, "invalid_request", "This organization has been disabled.", step.Login, 0},
		{config.Codex, "", "Your workspace is out of credits. Add credits to continue.", step.Billing, 0},
		{config.Codex, "", "You hit your spend cap set in your workspace.", step.Billing, 0},
		{config.Codex, "", "You've hit your usage limit. Try again in 4 days 2 hours 1 minute.", step.UsageLimit, 98*time.Hour + time.Minute},
		{config.Copilot, "user_weekly_rate_limited", "Sorry.", step.UsageLimit, 0},
		{config.Copilot, "", "You have reached your weekly rate limit.", step.UsageLimit, 0},
		{config.Copilot, "rate_limited", "Please wait 9 hours 44 minutes before trying again", step.UsageLimit, 584 * time.Minute},
		{config.Copilot, "user_global_rate_limited", "Please try again in 20 seconds.", step.Transient, 20 * time.Second},
		{config.ACP, "500", "models/m is not found.", step.ModelRefused, 0},
		{config.ACP, "429", "Slow down.", step.Transient, 0},
		{config.ACP, "-32603", "Internal error: You've hit your weekly limit", step.UsageLimit, 0},
		{config.Copilot, "quota_exceeded", "Sorry.", step.Billing, 0},
		{config.Gemini, "", overQuota + "\nPlease retry in 2.5s.", step.Transient, 2500 * time.Millisecond},
		{config.Gemini, "", overQuota + " RequestsPerDay. Please retry in 2.5s.", step.UsageLimit, 0},
		{config.Gemini, "", overQuota + " limit: 0. Please retry in 2.5s.", step.Billing, 0},
		{config.Gemini, "", "No capacity available for model m on the server", step.Transient, 0},
		{config.Gemini, "", "Your quota will reset after 2s.", step.Transient, 2 * time.Second},
		{config.Gemini, "", "Your quota will reset after 3h5m7s.", step.UsageLimit, 185*time.Minute + 7*time.Second},
	} {
		var resets time.Time
		if tc.wait > 0 {
			resets = now.Add(tc.wait)
		}
		f := read(tc.provider, proc.Exit{Code: 1, Ended: now}, "", fmt.Sprintf(formats[tc.provider], tc.code, tc.message)).Fault
		if f == nil || f.Kind != tc.want || !f.ResetsAt.Equal(resets) {
			t.Errorf("%s %s %q: fault %+v, want %s until %v", tc.provider, tc.code, tc.message, f, tc.want, resets)
		}
	}
}

func TestGeminisThinkingIsOutput(t *testing.T) {
	o := read(config.Gemini, proc.Exit{}, "", `{"type":"result","stats":{"total_tokens":50,"input_tokens":10,"output_tokens":10}}`)
	if *o.Usage.TokensOut != 40 {
		t.Errorf("%d tokens out", *o.Usage.TokensOut)
	}
}

func TestAnEnclosingAgentsMarkersAreNotPassedOn(t *testing.T) {
	_, env, err := Command(Call{Model: config.Role{Provider: config.Anthropic}}, []string{"CLAUDECODE=1", "CODEX_SANDBOX=x", "CLAUDE_CODE_USE_BEDROCK=1"})
	if err != nil || env[0] != "CLAUDE_CODE_USE_BEDROCK=1" {
		t.Errorf("%q, %v", env, err)
	}
}
