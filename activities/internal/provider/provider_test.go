package provider

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// The files in testdata are what the real CLIs printed against a mock model
// server that bills each reply 100 fresh, 20 cached and 30 output tokens.

var providers = map[string]config.Provider{
	"claude": config.Anthropic, "codex": config.Codex, "copilot": config.Copilot, "gemini": config.Gemini,
}

func replay(t *testing.T, name string, c Call) Outcome {
	t.Helper()
	read := func(suffix string) []byte {
		content, _ := os.ReadFile(filepath.Join("testdata", name+suffix))
		return content
	}
	code, err := strconv.Atoi(strings.TrimSpace(string(read(".exit"))))
	if err != nil {
		t.Fatal(err)
	}
	c.Model.Provider, c.Dir, c.Scratch, c.Step = providers[filepath.Dir(name)], "/repo", t.TempDir(), "run-3"
	if err := os.WriteFile(copilotUsageFile(c), read(".usage.json"), 0o600); err != nil {
		t.Fatal(err)
	}
	r := NewReader(c, func(step.Action) {})
	for chunk := range slices.Chunk(read(".stdout"), 97) {
		_, _ = r.Write(chunk)
	}
	exit := proc.Exit{Code: code, Cut: strings.Contains(name, "sigterm"), StdoutBytes: int64(len(read(".stdout"))), Ended: time.Now()}
	return r.Outcome(exit, string(read(".stderr")))
}

func TestSuccess(t *testing.T) {
	for cli := range providers {
		t.Run(cli, func(t *testing.T) {
			o := replay(t, cli+"/success", Call{})
			if !o.Finished || o.Fault != nil || o.Session == "" || o.Reply != "Created hello.txt." {
				t.Fatalf("outcome %+v", o)
			}
			if u := o.Usage; *u.TokensIn != 240 || *u.TokensOut != 60 || *u.CacheRead != 40 {
				t.Errorf("tokens %d in, %d out, %d cached", *u.TokensIn, *u.TokensOut, *u.CacheRead)
			}
			if known := o.Usage.CostUSD != nil; known != (cli == "claude") {
				t.Errorf("cost known: %v", known)
			}
			if len(o.Actions) != 3 || o.Actions[1].Tool == "" || o.Actions[1].Detail != "hello.txt" {
				t.Errorf("actions %+v", o.Actions)
			}
		})
	}
}

func TestFaults(t *testing.T) {
	for name, want := range map[string]step.FaultKind{
		"claude/401": step.Login, "claude/no-auth": step.Login, "claude/404-model": step.ModelRefused,
		"claude/429": step.Transient, "claude/529-noretry": step.Transient,
		"claude/429-usage-limit-subscription": step.UsageLimit,
		"codex/401":                           step.Login, "codex/404-model": step.ModelRefused,
		"codex/429": step.Transient, "codex/500": step.Transient, "codex/429-usage-limit": step.UsageLimit,
		"copilot/401": step.Login, "copilot/404-model": step.ModelRefused,
		"copilot/500": step.Transient, "copilot/429-usage-limit": step.UsageLimit,
		"gemini/401": step.Login, "gemini/404-model": step.ModelRefused, "gemini/429-usage-limit": step.UsageLimit,
	} {
		t.Run(name, func(t *testing.T) {
			o := replay(t, name, Call{})
			if o.Fault == nil || o.Fault.Kind != want || o.Fault.Message == "" || o.Finished {
				t.Fatalf("fault %+v, finished %v", o.Fault, o.Finished)
			}
			if stated := want == step.UsageLimit && !strings.HasPrefix(name, "gemini"); o.Fault.ResetsAt.IsZero() == stated {
				t.Errorf("resets at %v", o.Fault.ResetsAt)
			}
		})
	}
}

func TestWordings(t *testing.T) {
	for message, want := range map[string]step.FaultKind{
		"Quota exceeded. Check your plan and billing details.":         step.Billing,
		"Missing environment variable: `KEY`.":                         step.Login,
		"Selected model is at capacity. Please try a different model.": step.Transient,
		"unexpected status 529 <unknown status code>: Overloaded":      step.Transient,
		"Could not connect to local model provider":                    step.Transient,
		"[API Error: Resource has been exhausted (e.g. check quota).]": step.Transient,
		"Your input exceeds the context window":                        "",
	} {
		if got := classify(codexWordings, 0, message); got != want {
			t.Errorf("%q is %q, want %q", message, got, want)
		}
	}
}

func TestALostSessionIsNoAttempt(t *testing.T) {
	for _, name := range []string{"claude/resume-missing", "codex/resume-missing"} {
		if f := replay(t, name, Call{Session: step.Session{ID: "gone"}}).Fault; f == nil || f.Kind != step.SessionLost {
			t.Errorf("%s: fault %+v", name, f)
		}
	}
}

func TestACutCallHasASessionAndNoResult(t *testing.T) {
	for _, name := range []string{"claude/sigterm", "codex/sigterm", "copilot/sigterm-group"} {
		if o := replay(t, name, Call{}); o.Finished || o.Fault != nil || o.Session == "" {
			t.Errorf("%s: %+v", name, o)
		}
	}
}

func TestACapOfTheUsersOwnIsAnAttempt(t *testing.T) {
	if o := replay(t, "claude/max-budget", Call{}); !o.Finished || o.Fault != nil || *o.Usage.TokensIn != 120 {
		t.Errorf("%+v", o)
	}
}

func TestAContinuedSessionIsCountedOnce(t *testing.T) {
	for _, cli := range []string{"claude", "codex", "gemini"} {
		call := Call{Model: config.Role{Model: "m"}, Pricing: map[string]config.Price{"m": {Input: 2, Output: 10, CacheRead: 0.1}}}
		first := replay(t, cli+"/success", call)
		call.Session = step.Session{ID: first.Session, Counted: first.Usage}
		u := replay(t, cli+"/resume", call).Usage
		if *u.TokensIn != 120 || *u.TokensOut != 30 || math.Abs(*u.CostUSD-0.000502) > 1e-9 {
			t.Errorf("%s: %d in, %d out, $%v", cli, *u.TokensIn, *u.TokensOut, *u.CostUSD)
		}
	}
}

func TestPremiumRequestsArePriced(t *testing.T) {
	c := Call{Model: config.Role{Provider: config.Copilot, Model: "big"}, Pricing: map[string]config.Price{
		"copilot": {RequestRate: 0.04, Multipliers: map[string]float64{"big": 10}},
	}}
	if cost := estimate(c, step.Usage{PremiumRequests: new(2.0)}); cost == nil || *cost != 0.08 {
		t.Errorf("cost %v", cost)
	}
}

func read(p config.Provider, exit proc.Exit, stderr string, lines ...string) Outcome {
	r := NewReader(Call{Model: config.Role{Provider: p}}, func(step.Action) {})
	for _, line := range lines {
		_, _ = r.Write([]byte(line + "\n"))
	}
	return r.Outcome(exit, stderr)
}

func TestProseIsNeverAFault(t *testing.T) {
	const prose = "429 rate limit exceeded. You've hit your usage limit. 401 Unauthorized"
	for p, lines := range map[config.Provider][]string{
		config.Anthropic: {`{"type":"assistant","message":{"content":[{"type":"text","text":"` + prose + `"}]}}`, `{"type":"result","result":"` + prose + `"}`},
		config.Codex:     {`{"type":"error","message":"` + prose + `"}`, `{"type":"item.completed","item":{"type":"agent_message","text":"` + prose + `"}}`, `{"type":"turn.completed"}`},
		config.Copilot:   {`{"type":"assistant.message","data":{"content":"` + prose + `"}}`, `{"type":"result","exitCode":0}`},
		config.Gemini:    {`{"type":"message","role":"assistant","content":"` + prose + `"}`, `{"type":"result","status":"success"}`},
		config.Command:   {prose},
	} {
		if o := read(p, proc.Exit{Code: 1, StdoutBytes: 1}, prose, lines...); o.Fault != nil || !strings.Contains(o.Reply, prose) {
			t.Errorf("%s: %+v", p, o)
		}
	}
}

func TestACLIThatRejectsItsArgumentsCannotStart(t *testing.T) {
	if f := read(config.Codex, proc.Exit{Code: 2}, "unexpected argument").Fault; f == nil || f.Kind != step.CannotStart || !strings.Contains(f.Message, "unexpected argument") {
		t.Errorf("fault %+v", f)
	}
}

func TestTimingOutWhileReconnectingIsNoAttempt(t *testing.T) {
	o := read(config.Codex, proc.Exit{Code: 1, TimedOut: true}, "", `{"type":"thread.started","thread_id":"a"}`, `{"type":"error","message":"Reconnecting... waiting for network"}`)
	if o.Fault == nil || o.Fault.Kind != step.Transient {
		t.Errorf("fault %+v", o.Fault)
	}
}

func TestAnOverlongLineHidesNothingAfterIt(t *testing.T) {
	o := read(config.Anthropic, proc.Exit{}, "", `{"type":"user","x":"`+strings.Repeat("x", 2*maxLine)+`"}`, `{"type":"result","result":"done"}`)
	if !o.Finished || o.Reply != "done" {
		t.Errorf("%+v", o)
	}
}

func TestStatedTime(t *testing.T) {
	zone := time.FixedZone("", -5*3600)
	now := time.Date(2026, 3, 9, 22, 10, 0, 0, zone)
	for message, want := range map[string]time.Time{
		"or try again at 11:39 PM.":                      time.Date(2026, 3, 9, 23, 40, 0, 0, zone),
		"or try again at 10:10 PM.":                      time.Date(2026, 3, 9, 22, 11, 0, 0, zone),
		"or try again at 1:05 AM.":                       time.Date(2026, 3, 10, 1, 6, 0, 0, zone),
		"Try again at Mar 12th, 2026 9:00 AM.":           time.Date(2026, 3, 12, 9, 1, 0, 0, zone),
		"limit to reset on April 20, 2030 at 2:00 AM or": time.Date(2030, 4, 20, 2, 1, 0, 0, zone),
		"resets 1:39pm (UTC)":                            time.Date(2026, 3, 10, 13, 40, 0, 0, time.UTC),
		"resets Jan 5, 3pm":                              time.Date(2027, 1, 5, 15, 1, 0, 0, zone),
		"You’ve hit your usage limit. Try again. ":       {},
	} {
		if got := statedTime(message, now); !got.Equal(want) {
			t.Errorf("%q: %v, want %v", message, got, want)
		}
	}
}

func TestOnlyTheExecutorMayEdit(t *testing.T) {
	t.Setenv("GOCACHE", t.TempDir())
	for p, tc := range map[config.Provider]struct{ readOnly, grant, mine string }{
		config.Anthropic: {"--no-session-persistence", "--tools Read Edit", "--effort low"},
		config.Codex:     {"read-only", "-s danger-full-access", "--profile work"},
		config.Copilot:   {"--available-tools=none", "--available-tools=bash", "--effort low"},
		config.Gemini:    {"--policy", "-y", "--sandbox --debug"},
	} {
		c := Call{Model: config.Role{Provider: p}, Scratch: t.TempDir(), Program: config.Program{ExtraArgs: strings.Fields(tc.grant + " " + tc.mine)}}
		for _, c.Role = range []step.Purpose{step.Executing, step.Diagnosing} {
			argv, env, err := Command(c, nil)
			if err != nil {
				t.Fatal(err)
			}
			granted := slices.Contains(argv, tc.grant[strings.LastIndex(tc.grant, " ")+1:])
			if slices.Contains(argv, tc.readOnly) == c.edits() || granted != c.edits() ||
				!strings.Contains(strings.Join(argv, " "), tc.mine) || !slices.Contains(env, "TENAZ_ROLE="+string(c.Role)) {
				t.Errorf("%s as %s: %q", p, c.Role, argv)
			}
		}
	}
}
