//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/tenaz/tenaz/cmd/internal/mockmodel"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
)

var (
	realOpencode = realCLI{
		name: "opencode", provider: config.ACP, args: []string{"acp"}, model: "mock/big", otherModel: "mock/small",
		env:          []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_PURE=1", "npm_config_offline=true"},
		settingsFile: ".config/opencode/opencode.json",
		settings: `{"agent": {"title": {"disable": true}}, "enabled_providers": ["mock"], "provider": {"mock": {
"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "MOCK/v1", "apiKey": "dummy"},
"models": {"big": {"cost": {"input": 0, "output": 1000}, "limit": {"context": 200000, "output": 8000}}, "small": {}}}}}`,
	}
	realGeminiOverACP = realCLI{
		name: "gemini", provider: config.ACP, args: []string{"--acp"}, model: "gemini-2.5-pro", otherModel: "gemini-2.5-flash",
		env: realGemini.env, settingsFile: realGemini.settingsFile, settings: realGemini.settings,
	}
	acpAgents = []realCLI{realOpencode, realGeminiOverACP}
)

func TestRealCLIOverACPSurvivesKills(t *testing.T) {
	// The first check of the finished work waits to be killed.
	const check = "- [ ] it is checked [shell: test -e tide.txt && curl -s \"$(cat url.txt)\" -d {}]\n"
	withRealCLIs(t, realCLIFiles+check, acpAgents, func(t *testing.T, p realProject) {
		checks := mockmodel.Start(t)
		p.write("url.txt", checks.URL+"/v1/messages")
		p.sh("git add url.txt && git commit -qm url")
		p.killAfter(p.writes("draft.txt", highTide))
		if got, want := p.model.Requests()[0].Model, filepath.Base(p.cli.model); got != want {
			t.Errorf("the model was %s, want %s", got, want)
		}

		p.model.Play(mockmodel.Shell("mv draft.txt tide.txt"), mockmodel.Say("The table is written."))
		mustContain(t, p.killWhenAsked(checks), "mv draft.txt tide.txt", "The table is written.")
		if p.cli.name == "opencode" { // gemini erases a turn that is cut off
			p.wantContinued(true)
		}

		checks.Play(mockmodel.Say("Checked."))
		p.tenaz(0, "run", "prd.md")
		p.wantAttempts(workflow.Passed, 1)
		if n := len(p.model.Requests()); n != 2 {
			t.Errorf("%d requests since the first kill, want 2", n)
		}
		if p.cli.name == "gemini" {
			p.wantBilled(2)
		} else if cost := p.spent().CostUSD; cost == nil || fmt.Sprintf("%.3f", *cost) != "0.150" {
			t.Errorf("a cost of %v, want that of three replies", cost)
		}
	})
}

func TestRealCLIOverACPOnlyAnswersInOtherRoles(t *testing.T) {
	withRealCLIs(t, realCLIFiles, acpAgents, func(t *testing.T, p realProject) {
		// With no sandbox, only the agent's own permissions stand in the way.
		p.write(".tenaz/config.toml", fmt.Sprintf("sandbox.enabled = false\nroles.analyzer = {provider = 'acp', model = %q}\n", p.cli.otherModel)+p.read(".tenaz/config.toml"))
		p.sh("git commit -qam analyzer")
		p.model.Play(p.writes("tide.txt", highTide), mockmodel.Shell("touch "+filepath.Join(p.root, "shell.txt")), mockmodel.Say(`{"findings": []}`))
		p.tenaz(0, "analyze", "prd.md")
		if n, status := len(p.model.Requests()), p.sh("git status --porcelain"); n != 3 || status != "" {
			t.Errorf("after %d requests the tree has changed by:\n%s", n, status)
		}
	})
}
