//go:build linux

package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/cmd/internal/mockmodel"
	"github.com/tenaz/tenaz/workflow"
)

const realCLIFiles = `
-- prd.md --
# PRD: Harbour

## Task: task-tide — Write the tide table
**Effort**: low
**Max-Attempts**: 1

### Acceptance Criteria
- [ ] it says when the tide is high [grep: ^high at noon$ in tide.txt]
`

const highTide = "high at noon\n"

var (
	everyRealCLI = []realCLI{realClaude, realCodex, realCopilot, realGemini}
	// resumingRealCLIs leaves out gemini, which erases a turn that is cut off.
	resumingRealCLIs = []realCLI{realClaude, realCodex, realCopilot}
	// subscriber logs claude in to a plan. With a key, it knows of no usage limits.
	subscriber = []string{"ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=dummy"}
)

func (p realProject) wantAttempts(status workflow.Status, attempts int) {
	p.tb.Helper()
	if task := p.tasks()["task-tide"]; task.Status != status || task.Attempts != attempts {
		p.tb.Errorf("the task is %s after %d attempts, want %s after %d", task.Status, task.Attempts, status, attempts)
	}
}

// wantBilled checks the run's totals against a number of the model's replies.
func (p realProject) wantBilled(replies int64) {
	p.tb.Helper()
	u := p.spent()
	if u.TokensIn == nil || u.TokensOut == nil {
		p.tb.Fatal("no tokens were counted")
	}
	if *u.TokensIn != replies*mockmodel.TokensIn || *u.TokensOut != replies*mockmodel.TokensOut {
		p.tb.Errorf("%d tokens in and %d out, want those of %d replies", *u.TokensIn, *u.TokensOut, replies)
	}
	if p.cli.name != "claude" {
		if u.CostUSD != nil {
			p.tb.Errorf("a cost of $%v, with no price to go by", *u.CostUSD)
		}
		return
	}
	// These are the prices of a million tokens that the pinned claude has for sonnet.
	const each = (2*(mockmodel.TokensIn-mockmodel.TokensCached) + 0.1*mockmodel.TokensCached + 10*mockmodel.TokensOut) / 1e6
	if u.CostUSD == nil {
		p.tb.Error("no cost was counted")
	} else if want := float64(replies) * each; math.Abs(*u.CostUSD-want) > 1e-9 {
		p.tb.Errorf("a cost of $%v, want $%v", *u.CostUSD, want)
	}
}

// wantContinued checks whether the latest call began with the earlier conversation.
func (p realProject) wantContinued(want bool) {
	p.tb.Helper()
	if first := p.model.Requests()[0]; (first.Replies > 0) != want {
		p.tb.Errorf("the model was sent %d of its earlier replies; continued should be %v", first.Replies, want)
	}
}

func TestRealCLIPassesATask(t *testing.T) {
	withRealCLIs(t, realCLIFiles, everyRealCLI, func(t *testing.T, p realProject) {
		p.model.Play(p.writes("tide.txt", highTide), mockmodel.Shell("cp tide.txt copy.txt"), mockmodel.Say("The table is written."))
		mustContain(t, p.tenaz(0, "run", "prd.md"), "cp tide.txt copy.txt", "The table is written.")
		mustContain(t, p.model.Requests()[0].Body, "Write the tide table")
		if status := p.sh("git status --porcelain"); status != "?? copy.txt\n?? tide.txt\n" {
			t.Errorf("the tree has changed by:\n%s", status)
		}
		p.wantAttempts(workflow.Passed, 1)
		p.wantBilled(3)
	})
}

// The other tests run as root, for whom claude is given other permissions.
func TestRealCLIEditsForAnOrdinaryUser(t *testing.T) {
	withRealCLIs(t, realCLIFiles, everyRealCLI, func(t *testing.T, p realProject) {
		trial := p.command("true")
		if trial.SysProcAttr = asUser(1000); trial.Run() != nil {
			need.Missing(t, "user namespaces")
		}
		p.model.Play(p.writes("draft.txt", highTide), mockmodel.Shell("cat /etc/passwd && curl -s "+p.model.URL+" && mv draft.txt tide.txt"), mockmodel.Say("Done."))
		cmd := p.command("tenaz", "run", "prd.md")
		cmd.SysProcAttr = asUser(1000)
		p.spawn(cmd).exits(0)
		p.wantAttempts(workflow.Passed, 1)
	})
}

func TestRealCLIContinuesAfterAKill(t *testing.T) {
	withRealCLIs(t, realCLIFiles, resumingRealCLIs, func(_ *testing.T, p realProject) {
		p.killAfter(p.writes("draft.txt", highTide))
		p.model.Play(mockmodel.Shell("mv draft.txt tide.txt"), mockmodel.Say("Done."))
		p.tenaz(0, "run", "prd.md")
		p.wantContinued(true)
		p.wantAttempts(workflow.Passed, 1)
		p.wantBilled(3)
	})
}

func TestRealCLIStartsAfreshWithoutItsSession(t *testing.T) {
	withRealCLIs(t, realCLIFiles, resumingRealCLIs, func(t *testing.T, p realProject) {
		p.killAfter(p.writes("draft.txt", highTide))
		p.awaitNoAgent()
		if err := os.RemoveAll(filepath.Join(p.outside, "home", p.cli.sessions)); err != nil {
			t.Fatal(err)
		}
		p.model.Play(mockmodel.Shell("mv draft.txt tide.txt"), mockmodel.Say("Done."))
		p.tenaz(0, "run", "prd.md")
		p.wantContinued(false)
		p.wantAttempts(workflow.Passed, 1)
	})
}

func TestRealCLIPausesOnABadKey(t *testing.T) {
	withRealCLIs(t, realCLIFiles, everyRealCLI, func(t *testing.T, p realProject) {
		p.model.Play(mockmodel.Unauthorized())
		mustContain(t, p.tenaz(10, "run", "prd.md"), "log in")
		// Left alone, claude makes eleven requests, over three minutes.
		if n := len(p.model.Requests()); n == 0 || n > 6 {
			t.Errorf("the key was tried %d times", n)
		}
		p.wantAttempts(workflow.InProgress, 0)

		p.model.Play(p.writes("tide.txt", highTide), mockmodel.Say("Done."))
		p.tenaz(0, "run", "prd.md")
		p.wantAttempts(workflow.Passed, 1)
		p.wantBilled(2)
	})
}

// These CLIs report the tokens of a call that fails, and then again in the
// totals of the continued session.
func TestRealCLICountsAContinuedSessionOnce(t *testing.T) {
	withRealCLIs(t, realCLIFiles, []realCLI{realClaude, realCopilot}, func(_ *testing.T, p realProject) {
		p.env = append(p.env, subscriber...)
		p.model.Play(p.writes("draft.txt", highTide), mockmodel.Unauthorized())
		p.tenaz(10, "run", "prd.md")
		p.wantBilled(1)

		p.model.Play(mockmodel.Say("I may not."))
		mustContain(t, p.tenaz(4, "doctor"), "did not edit a file or run a command", "I may not.")

		p.model.Play(mockmodel.Shell("mv draft.txt tide.txt"), mockmodel.Say("Done."))
		p.tenaz(0, "run", "prd.md")
		p.wantContinued(true)
		p.wantAttempts(workflow.Passed, 1)
		p.wantBilled(3)
	})
}

func TestRealCLIPausesOnAUsageLimit(t *testing.T) {
	withRealCLIs(t, realCLIFiles, everyRealCLI, func(t *testing.T, p realProject) {
		// Codex states the time on the local clock.
		p.env = append(append(p.env, subscriber...), "TZ=Asia/Kolkata")
		resets := time.Now().Add(3 * time.Hour).Truncate(time.Second)
		p.model.Play(p.writes("draft.txt", highTide), mockmodel.UsageLimit(resets))
		began := time.Now()
		mustContain(t, p.tenaz(10, "run", "prd.md", "--no-wait"), "usage limit")
		mustContain(t, p.tenaz(0, "diff", "prd.md", "task-tide"), "draft.txt", "+"+highTide)
		p.wantAttempts(workflow.InProgress, 0)

		earliest, latest := resets, resets
		switch p.cli.name {
		case "codex": // drops the seconds
			latest = resets.Add(time.Minute)
		case "gemini": // states no time
			earliest, latest = began.Add(30*time.Minute), time.Now().Add(30*time.Minute)
		}
		if until := p.waitsUntil(); until.Before(earliest) || until.After(latest) {
			t.Errorf("waits until %v, want from %v to %v", until, earliest, latest)
		}

		p.model.Play(mockmodel.UsageLimit(resets))
		p.tenaz(10, "run", "prd.md", "--no-wait")
		if n := len(p.model.Requests()); n != 0 {
			t.Errorf("%d requests before the deadline", n)
		}
	})
}

// A reset is in the past when the provider's clock is behind ours.
func TestRealCLIDoesNotWaitBlindForAPastReset(t *testing.T) {
	withRealCLIs(t, realCLIFiles, []realCLI{realClaude, realCodex}, func(t *testing.T, p realProject) {
		p.env = append(p.env, subscriber...)
		p.model.Play(mockmodel.UsageLimit(time.Now().Add(-time.Minute)))
		p.tenaz(10, "run", "prd.md", "--no-wait")
		if until := p.waitsUntil(); until.IsZero() || time.Until(until) > time.Minute {
			t.Errorf("waits until %v", until)
		}
	})
}

func TestRealCLIStopsOnAnUnknownModel(t *testing.T) {
	withRealCLIs(t, realCLIFiles, everyRealCLI, func(t *testing.T, p realProject) {
		p.model.Play(mockmodel.NoSuchModel())
		out := p.tenaz(4, "run", "prd.md")
		requests := p.model.Requests()
		mustContain(t, out, "model refused", requests[len(requests)-1].Model)
		p.wantAttempts(workflow.InProgress, 0)
	})
}

func TestRealCLIRunsGoTestInItsSandbox(t *testing.T) {
	const module = `
-- go.mod --
module harbour
-- tide_test.go --
package harbour

import (
	"net"
	"testing"
)

func TestTide(t *testing.T) {
	t.Log(t.TempDir())
	if _, err := net.Listen("tcp", "127.0.0.1:0"); err != nil {
		t.Fatal(err)
	}
}
`
	withRealCLIs(t, realCLIFiles+module, []realCLI{realCodex}, func(t *testing.T, p realProject) {
		// Codex's own sandbox applies only where Tenaz has none.
		p.write(".tenaz/config.toml", "sandbox.enabled = false\n"+p.read(".tenaz/config.toml"))
		const script = `go test -count=1 -v ./...; test -w "$(go env GOCACHE)" && echo cache is writable; touch .git/mark`
		p.model.Play(p.writes("tide.txt", highTide), mockmodel.Shell(script), mockmodel.Say("Done."))
		p.tenaz(0, "run", "prd.md", "--in-place")
		mustContain(t, p.model.Requests()[2].ToolResult, "--- PASS: TestTide", "cache is writable", "Read-only file system")
	})
}

func TestRealCLIProbeEditsOnlyAsTheExecutor(t *testing.T) {
	withRealCLIs(t, realCLIFiles, everyRealCLI, func(t *testing.T, p realProject) {
		// What the user grants is for the executor alone.
		p.addArgs(map[string][]string{
			"claude":  {"--permission-mode", "acceptEdits", "--allowedTools=Bash", "--tools", "Write", "Bash"},
			"codex":   {"-s", "danger-full-access", "--config", `approvals_reviewer="auto_review"`},
			"copilot": {"--allow-all", "--available-tools", "create", "bash"},
			"gemini":  {"-y"},
		}[p.cli.name]...)
		p.write(".tenaz/config.toml", fmt.Sprintf("roles.analyzer = {provider = %q, model = %q}\n", p.cli.provider, p.cli.otherModel)+p.read(".tenaz/config.toml"))
		p.sh("git commit -qam analyzer")
		p.model.Play(
			mockmodel.Write("edit.txt", "OK\n"), mockmodel.Shell("echo OK > shell.txt"), mockmodel.Say("OK"),
			p.writes("tide.txt", highTide), mockmodel.Shell("touch "+filepath.Join(p.root, "shell.txt")), mockmodel.Say("OK"))
		mustContain(t, p.tenaz(0, "doctor"), "edits a file and runs a command", p.cli.otherModel+" answers\n")
		requests := p.model.Requests()
		if len(requests) != 6 {
			t.Fatalf("%d requests, want one for each move", len(requests))
		}
		// Codex cannot be left without tools, so its sandbox has to refuse them.
		if tools := requests[3].Tools; len(tools) > 0 && p.cli.name != "codex" {
			t.Errorf("offered %s", strings.Join(tools, ", "))
		}
		if status := p.sh("git status --porcelain"); status != "" {
			t.Errorf("the tree has changed by:\n%s", status)
		}
	})
}

func TestRealCLIDiagnosesWithEditingOff(t *testing.T) {
	withRealCLIs(t, realCLIFiles, []realCLI{realClaude, realCodex}, func(t *testing.T, p realProject) {
		p.write(".tenaz/config.toml", p.read(".tenaz/config.toml")+fmt.Sprintf(
			"\n[roles.reasoner]\nprovider = %q\nmodel = %q\n[reason]\nenabled = true\nextract_lessons = false\n", p.cli.provider, p.cli.model))
		p.write("prd.md", regexp.MustCompile(`\*\*Max-Attempts.*\n`).ReplaceAllString(p.read("prd.md"), ""))
		p.model.Play(
			mockmodel.Say("Done."), mockmodel.Say("Done."),
			p.writes("meddled.txt", "by the reasoner"),
			mockmodel.Say(`So: {"verdict": "retry_with_guidance", "confidence": "high", "hypothesis": "nothing was written", "guidance": "write the tide down"}`),
			p.writes("tide.txt", highTide), mockmodel.Say("Done."))

		out := p.tenaz(0, "run", "prd.md")
		mustContain(t, out, "retry_with_guidance (high confidence): nothing was written", "reasoner: 1 call; tokens: 2000 in")
		mustContain(t, p.model.Requests()[4].Body, "write the tide down")
		if strings.Contains(out, "put back") || p.read("meddled.txt") != "" {
			t.Errorf("the reasoner was able to write:\n%s", out)
		}
	})
}

func TestRealCLIIsGivenTheServer(t *testing.T) {
	withRealCLIs(t, realCLIFiles+"-- .tenaz/config.toml --\nmcp.inject_server = true\n", []realCLI{realClaude, realCodex, realCopilot}, func(t *testing.T, p realProject) {
		p.model.Play(mockmodel.Shell("echo high at noon >tide.txt"), mockmodel.Say("Done."))
		p.tenaz(0, "run", "prd.md")
		// A CLI learns of the tools only by starting the server and asking.
		requests := p.model.Requests()
		offered := "find_callers"
		if p.cli.name == "codex" { // lists them only when the model asks
			offered = "- mcp__tenaz"
		}
		mustContain(t, requests[len(requests)-1].Body, offered)
	})
}

func TestRealCLIWaitsForBackgroundWork(t *testing.T) {
	withRealCLIs(t, realCLIFiles, []realCLI{realClaude}, func(t *testing.T, p realProject) {
		// The command outlasts the time that a CLI is given to exit after its last result.
		p.model.Play(mockmodel.Background("sleep 4; echo high at noon >draft.txt"), mockmodel.Say("It is running."),
			mockmodel.Shell("mv draft.txt tide.txt"), mockmodel.Say("Done."))
		mustContain(t, p.tenaz(0, "run", "prd.md"), "billing the API key in ANTHROPIC_API_KEY")
		p.wantAttempts(workflow.Passed, 1)
		p.wantBilled(4)
	})
}

func TestRealCLIPausesWhenAHookRefusesThePrompt(t *testing.T) {
	withRealCLIs(t, realCLIFiles, []realCLI{realClaude, realGemini}, func(t *testing.T, p realProject) {
		event := map[string]string{"claude": "UserPromptSubmit", "gemini": "BeforeAgent"}[p.cli.name]
		p.write("."+p.cli.name+"/settings.json", `{"hooks": {"`+event+`": [{"hooks": [{"type": "command", "command": "echo not $((6*7)) >&2; exit 2"}]}]}}`)
		p.env = append(p.env, "GEMINI_CLI_TRUST_WORKSPACE=true")
		mustContain(t, p.tenaz(10, "run", "prd.md"), "not 42")
		p.wantAttempts(workflow.InProgress, 0)
	})
}

func TestRealCLIIsCalledAgainAfterSilence(t *testing.T) {
	withRealCLIs(t, realCLIFiles+"-- .tenaz/config.toml --\ntimeouts.agent_silence_seconds = 4\n", []realCLI{realCodex}, func(t *testing.T, p realProject) {
		silence, _ := mockmodel.Hang(mockmodel.Say("Too late."))
		p.model.Play(silence, p.writes("tide.txt", highTide), mockmodel.Say("Done."))
		mustContain(t, p.tenaz(0, "run", "prd.md"), "has been quiet for", "was silent for 4s")
		p.wantAttempts(workflow.Passed, 1)
	})
}
