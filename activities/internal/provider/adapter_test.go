package provider

import (
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestEveryProviderIsComplete(t *testing.T) {
	t.Setenv("GOCACHE", t.TempDir())
	if len(adapters) != len(config.Providers()) {
		t.Errorf("there are %d adapters for the providers %v", len(adapters), config.Providers())
	}
	for _, p := range config.Providers() {
		a, profile := adapters[p], p.Profile()
		if a.args == nil || a.newParser == nil || profile.SkillDir == "" || profile.SkillPrefix == "" {
			t.Fatalf("%s needs args and newParser in its adapter, and SkillDir and SkillPrefix in its profile", p)
		}
		if p != config.Command && p != config.ACP && (a.mcpArgs == nil) == (profile.MCPSetup == "") {
			t.Errorf("%s needs either mcpArgs in its adapter or MCPSetup in its profile", p)
		}
		for _, role := range []step.Purpose{step.Executing, step.Diagnosing} {
			program := config.Program{ExtraArgs: []string{"--mine"}}
			argv, _, err := Command(Call{Role: role, Model: config.Role{Provider: p}, Program: program, Scratch: t.TempDir()}, nil)
			if err != nil || !slices.Contains(argv, "--mine") {
				t.Errorf("%s as %s drops the extra arguments: %q, %v", p, role, argv, err)
			}
		}
	}
}

func TestAnUnknownProviderIsNotStarted(t *testing.T) {
	if argv, _, err := Command(Call{Model: config.Role{Provider: "newer"}}, nil); err == nil {
		t.Errorf("it would run %q", argv)
	}
}

func TestTheMCPServerIsPassed(t *testing.T) {
	t.Setenv("GOCACHE", t.TempDir())
	dir := t.TempDir()
	own := config.MCP{Adapters: map[config.Provider]config.Adapter{config.Codex: {Args: []string{"--mcp", "{config}"}}}}
	for _, tc := range []struct {
		provider config.Provider
		settings config.MCP
		want     string
	}{
		{config.Anthropic, config.MCP{StrictClaudeConfig: true}, "--mcp-config=FILE --allowedTools=mcp__tenaz --strict-mcp-config"},
		{config.Codex, config.MCP{}, `--config mcp_servers.tenaz.command="/tenaz" --config mcp_servers.tenaz.args=["mcp"]`},
		{config.Codex, own, "--mcp FILE -"},
		{config.Copilot, config.MCP{}, "--additional-mcp-config=@FILE"},
		{config.Command, config.MCP{}, "TENAZ_MCP_CONFIG=FILE"},
	} {
		tools := Tools{Argv: []string{"/tenaz", "mcp"}, Settings: tc.settings}
		argv, env, err := Command(Call{Role: step.Executing, Model: config.Role{Provider: tc.provider}, Tools: tools, Scratch: dir}, nil)
		got := strings.ReplaceAll(strings.Join(slices.Concat(argv, env), " "), dir+"/mcp.json", "FILE")
		if err != nil || !strings.Contains(got, tc.want) {
			t.Errorf("%s: %s, %v", tc.provider, got, err)
		}
	}
}

func TestReportsCost(t *testing.T) {
	for _, tc := range []struct {
		pricing map[string]config.Price
		want    []config.Provider
	}{
		{nil, []config.Provider{config.Anthropic}},
		{map[string]config.Price{"copilot": {RequestRate: 1}}, []config.Provider{config.Anthropic, config.Copilot}},
		{map[string]config.Price{"m": {}}, []config.Provider{config.Anthropic, config.Codex, config.Copilot, config.Gemini}},
	} {
		for _, p := range []config.Provider{config.Anthropic, config.Codex, config.Copilot, config.Gemini, config.Command} {
			if got := ReportsCost(config.Role{Provider: p, Model: "m"}, tc.pricing); got != slices.Contains(tc.want, p) {
				t.Errorf("%s with %v: %v", p, tc.pricing, got)
			}
		}
	}
}
