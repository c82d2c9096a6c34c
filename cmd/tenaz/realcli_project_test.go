//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/cmd/internal/mockmodel"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// realCLI is how to point an agent's CLI at the mock, whose address stands in
// for MOCK. Every key is a dummy.
type realCLI struct {
	name     string
	provider config.Provider
	// model is the executor's, and otherModel is for another role.
	model, otherModel string
	// args start the CLI in the mode that the provider needs.
	args []string
	env  []string
	// settings are the content of settingsFile, and sessions is the folder of
	// conversations. Both paths are from the home folder.
	settingsFile, settings, sessions string
}

var (
	realClaude = realCLI{
		name: "claude", provider: config.Anthropic, model: "sonnet", otherModel: "haiku", sessions: ".claude/projects",
		env: []string{"ANTHROPIC_BASE_URL=MOCK", "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
	}
	realCodex = realCLI{
		name: "codex", provider: config.Codex, otherModel: "mock-model", sessions: ".codex/sessions",
		env:          []string{"MOCK_KEY=dummy"},
		settingsFile: ".codex/config.toml",
		settings: `model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
[model_providers.mock]
name = "mock"
base_url = "MOCK/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
`,
	}
	realCopilot = realCLI{
		name: "copilot", provider: config.Copilot, model: "mock-model", otherModel: "other-model", sessions: ".copilot/session-state",
		env: []string{"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=MOCK/v1", "COPILOT_PROVIDER_API_KEY=dummy"},
	}
	realGemini = realCLI{
		name: "gemini", provider: config.Gemini, model: "pro", otherModel: "flash", sessions: ".gemini/tmp",
		env:          []string{"GOOGLE_GEMINI_BASE_URL=MOCK", "GEMINI_API_KEY=dummy"},
		settingsFile: ".gemini/settings.json",
		settings: `{"security": {"auth": {"selectedType": "gemini-api-key"}},
"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false}}`,
	}
)

// realProject is a project whose executor is a real CLI that talks to model.
type realProject struct {
	*project
	cli   realCLI
	model *mockmodel.Server
}

// withRealCLIs runs body once for each CLI, offline, on a new project made of
// the archive. The CLI is the executor, and has the model for every effort. The
// archive's settings, if any, come after that.
func withRealCLIs(t *testing.T, archive string, clis []realCLI, body func(*testing.T, realProject)) {
	skipIfShort(t)
	t.Parallel()
	for _, cli := range clis {
		t.Run(cli.name, func(t *testing.T) {
			t.Parallel()
			// Never PATH, where a developer's own CLI is.
			dir := os.Getenv("TENAZ_TEST_CLIS")
			program := filepath.Join(dir, cli.name)
			if _, err := os.Stat(program); err != nil || !filepath.IsAbs(dir) {
				need.Missing(t, cli.name+" in the folder whose absolute path is $TENAZ_TEST_CLIS")
			}
			need.Program(t, "node")
			offline(t, func() { body(t, newRealProject(t, archive, cli, program)) })
		})
	}
}

func newRealProject(t *testing.T, archive string, cli realCLI, program string) realProject {
	p := realProject{model: mockmodel.Start(t), cli: cli, project: newProject(t, archive)}
	here := strings.NewReplacer("=MOCK", "="+p.model.URL, `"MOCK/`, `"`+p.model.URL+"/")
	for _, variable := range cli.env {
		p.env = append(p.env, here.Replace(variable))
	}
	if cli.settingsFile != "" {
		p.write("../home/"+cli.settingsFile, here.Replace(cli.settings))
	}
	p.write(".tenaz/config.toml", fmt.Sprintf(`roles.executor.provider = %[1]q
providers.%[1]s.cli = %[2]q
effort_map.%[1]s = {low = %[3]q, medium = %[3]q, high = %[3]q}
`, cli.provider, program, cli.model)+strings.TrimPrefix(p.read(".tenaz/config.toml"), standIn))
	p.sh("git commit -qam settings")
	if cli.args != nil {
		p.addArgs(cli.args...)
	}
	return p
}

// addArgs sets the CLI's extra_args.
func (p realProject) addArgs(args ...string) {
	list, _ := json.Marshal(args)
	p.write(".tenaz/config.toml", fmt.Sprintf("providers.%s.extra_args = %s\n", p.cli.provider, list)+p.read(".tenaz/config.toml"))
	p.sh("git commit -qam arguments")
}

// writes is the move that makes a file in the repository.
func (p realProject) writes(name, content string) mockmodel.Move {
	return mockmodel.Write(filepath.Join(p.root, name), content)
}

// killAfter runs prd.md, and kills tenaz once the agent has made the moves and
// is waiting for the model.
func (p realProject) killAfter(moves ...mockmodel.Move) {
	p.tb.Helper()
	p.killWhenAsked(p.model, moves...)
}

// killWhenAsked runs prd.md, and kills tenaz at the server's first request after the moves. It returns
// what the run printed.
func (p realProject) killWhenAsked(server *mockmodel.Server, moves ...mockmodel.Move) string {
	p.tb.Helper()
	hang, gate := mockmodel.Hang(mockmodel.Say("Too late."))
	server.Play(append(moves, hang)...)
	run := p.start("run", "prd.md")
	select {
	case <-gate.Reached:
		run.kill()
	case <-run.done:
		p.tb.Fatalf("the run ended early:\n%s", run.output())
	case <-time.After(patience):
		p.tb.Fatalf("the agent never got that far:\n%s", run.output())
	}
	return run.output()
}

// awaitNoAgent returns once all that a killed run started is dead.
func (p realProject) awaitNoAgent() {
	p.tb.Helper()
	lock, err := os.Open(filepath.Join(p.root, ".git", "tenaz", "children.lock"))
	if err != nil {
		p.tb.Fatal(err)
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		p.tb.Fatal(err)
	}
}

// spent returns the report's totals.
func (p realProject) spent() step.Usage {
	p.tb.Helper()
	var report struct{ Totals step.Usage }
	if out := p.tenaz(0, "report", "prd.md"); json.Unmarshal([]byte(out), &report) != nil {
		p.tb.Fatalf("the report is no JSON:\n%s", out)
	}
	return report.Totals
}

// waitsUntil returns the deadline of the last wait in progress.log.
func (p realProject) waitsUntil() (until time.Time) {
	p.tb.Helper()
	for line := range strings.Lines(p.view("progress.log")) {
		var fact struct {
			Event string
			Until time.Time
		}
		if err := json.Unmarshal([]byte(line), &fact); err != nil {
			p.tb.Fatal(err)
		}
		if fact.Event == "transient_retry" {
			until = fact.Until
		}
	}
	return until
}
