package config

import (
	_ "embed"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tenaz/tenaz/workflow/plan"
)

//go:embed testdata/zurdo.toml
var zurdo string

func mustParse(t *testing.T, source string) Config {
	t.Helper()
	c, problems := Parse([]byte(source), Tenaz)
	if len(problems) > 0 {
		t.Fatalf("problems %+v in:\n%s", problems, source)
	}
	return c
}

func TestZurdoConfig(t *testing.T) {
	want := Default()
	want.Roles = Roles{Executor{Provider: Anthropic}, Role{Codex, "gpt-5.4"}, Role{Anthropic, "opus"}, Role{}}
	want.EffortMap[Anthropic] = map[string]string{"low": "haiku", "medium": "sonnet", "high": "claude-opus-4-7", "max": "opus"}
	want.EffortMap[Codex] = map[string]string{"low": "gpt-5.4-mini", "medium": "gpt-5.4", "high": ""}
	want.Providers = map[Provider]Program{Anthropic: {CLI: "claude"}, Codex: {ExtraArgs: []string{"--add-dir", "vendor"}}}
	want.Defaults = Defaults{5, 40, true, 2, 1, 0, Keep, false, false}
	want.Timeouts = Timeouts{120, 2400, 600, 600, 0}
	want.Verification = Verification{plan.Globs{"Cargo.lock", "tests/**"}, "cargo test --workspace", []string{"DATABASE_URL"}, 131072, false, AnyShell, true}
	want.Coverage = Coverage{true, 75, plan.Globs{"src/bin/**"}, true, "make lcov", "target/lcov.info"}
	want.Reason = Reason{true, 3, 1, 10, 2048, false, 4, 50}
	want.Lumen = Lumen{false, []string{"rust"}, 1 << 20}
	want.MCP = MCP{true, true, map[Provider]Adapter{Codex: {Enabled: new(false)}}}
	want.Skills = Skills{[]string{"tools/skills"}}
	want.Pricing = map[string]Price{
		"gpt-5.4": {Input: 2.5, Output: 15, CacheRead: 0.25, CacheWrite: 3},
		"copilot": {RequestRate: 0.04, Multipliers: map[string]float64{"gpt-5.4": 1, "auto": 0.9}},
	}
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(zurdo)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(zurdo)
	for name, source := range map[string]string{
		"plain": zurdo, "BOM": "\ufeff" + zurdo, "CRLF": strings.ReplaceAll(zurdo, "\n", "\r\n"),
		"CR": strings.ReplaceAll(zurdo, "\n", "\r"), "UTF-16LE": little, "UTF-16BE": big, "rendered": string(Render(want)),
	} {
		if got := mustParse(t, source); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", name, got, want)
		}
	}
	if got := Inert([]byte(zurdo)); !slices.Equal(got, []string{"experimental", "lumen.gc_grace_minutes", "vela"}) {
		t.Errorf("inert: got %q", got)
	}
}

func TestEmptyFileIsTheDefaults(t *testing.T) {
	if got := mustParse(t, ""); !reflect.DeepEqual(got, Default()) {
		t.Errorf("got %+v", got)
	}
}

func TestUnknownKeys(t *testing.T) {
	for source, want := range map[string]string{
		"[defaults]\nmax_atempts = 1":                `defaults.max_atempts is not a setting; did you mean "max_attempts"?`,
		"[defaults]\nMax_Attempts = 1":               `did you mean "max_attempts"?`,
		"\n[timeout]\nagent_seconds = 1":             `did you mean "timeouts"?`,
		"\n[role.executor]\nprovider = 'codex'":      `did you mean "roles"?`,
		"\nmax_attempts = 1":                         "move it under [defaults]",
		"[guards]\ncolour = 1":                       "use one of enabled, strict, skip",
		"\n[effort_map.claude]\nlow = 'a'":           `did you mean "anthropic"?`,
		"[roles.executor]\nmodel = 'opus'":           "effort_map",
		"\n[pricing.gpt-5.4]\ninput = 1":             "in quotes",
		"\n\"\\u001b[2J\" = 1":                       `"\u001b[2J" is not`,
		"[mcp]\nadaptors.codex = { enabled = true }": "mcp.adaptors is not",
	} {
		for _, d := range []Dialect{Tenaz, Zurdo} {
			c, got := Parse([]byte(source), d)
			if len(got) != 1 || got[0].Line != 2 || got[0].Warning != (d == Zurdo) || !strings.Contains(got[0].Message, want) {
				t.Errorf("%q: got %+v, want %q", source, got, want)
			}
			if !reflect.DeepEqual(c, Default()) {
				t.Errorf("%q changed the settings to %+v", source, c)
			}
		}
	}
}

func TestProblems(t *testing.T) {
	const service = "[[services]]\nname = 'a'\ncommand = 'b'\nready = 'http://localhost:1'\n"
	for source, want := range map[string]string{
		"\n[defaults\n":                                 "2  not valid TOML",
		"[defaults]\njobs = 1\njobs = 2":                "3  not valid TOML",
		"a\x00":                                         "1  UTF-8",
		strings.Repeat(" ", MaxBytes+1):                 "1  1 MiB",
		"\ndefaults = 3":                                "2 defaults a table",
		"[defaults]\nmax_attempts = '3'":                "2 defaults.max_attempts whole number",
		"[defaults]\nmax_attempts = 2.5":                "2 defaults.max_attempts whole number",
		"[defaults]\nmax_attempts = 0":                  "2 defaults.max_attempts 1 or more",
		"[defaults]\nmax_cost_usd = nan":                "2 defaults.max_cost_usd 0 or more",
		"[defaults]\non_failure = 'shelf'":              "2 defaults.on_failure shelve",
		"timeouts.agent_seconds = 99999999999":          "1 timeouts.agent_seconds too large",
		"[coverage]\nenabled = 'no'":                    "2 coverage.enabled true or false",
		"[coverage]\nthreshold = 101":                   "2 coverage.threshold 100 or less",
		"[coverage]\nexclude = 'a'":                     "2 coverage.exclude a list",
		"[coverage]\nexclude = ['a', 1]":                "2 coverage.exclude a list",
		"[coverage]\ncommand = 'a'":                     "2 coverage.command coverage.report",
		"[coverage]\nreport = 'a'":                      "2 coverage.report coverage.command",
		"[verification]\nprotected_paths = [\n'!a',\n]": "2 verification.protected_paths negated",
		"[verification]\nenv_passthrough = ['A=1']":     "2 verification.env_passthrough bare names",
		"[verification]\npolicy = 'runners'":            "2 verification.policy runners-only",
		"[guards]\nskip = ['never-red']":                `2 guards.skip did you mean "never_red"?`,
		"[roles.executor]\nprovider = 'claude'":         `2 roles.executor.provider did you mean "anthropic"?`,
		"[roles.analyzer]\nprovider = 'command'":        "2 roles.analyzer.provider [providers.command]",
		"\n[roles.reasoner]\nmodel = 'opus'":            "2 roles.reasoner.provider is missing",
		"[reason]\nenabled = true":                      "2 reason.enabled [roles.reasoner]",
		"[effort_map]\ncodex = 'a'":                     "2 effort_map.codex a table",
		"[effort_map.codex]\nlow = 1":                   "2 effort_map.codex.low a text",
		"[pricing.'a.b']\ninput = -1":                   `2 pricing."a.b".input 0 or more`,
		"[pricing.copilot.multipliers]\na = -1":         "2 pricing.copilot.multipliers.a 0 or more",
		"\n[services]\nname = 'a'":                      "2 services [[services]]",
		"\nservices = ['a']":                            "2 services[1] a table",
		service + service:                               "5 services[2].name repeats",

		"[[services]]\nname = 'b'\nready = 'http://a'\n" + service: "1 services[1].command is missing",
		strings.Replace(service, "http://", "", 1):                 "1 services[1].ready URL",
	} {
		where := strings.SplitN(want, " ", 3)
		_, got := Parse([]byte(source), Zurdo)
		if len(got) != 1 || got[0].Warning || fmt.Sprint(got[0].Line) != where[0] || got[0].Key != where[1] || !strings.Contains(got[0].Message, where[2]) {
			t.Errorf("%.60q: got %+v, want %s", source, got, want)
		}
	}
}

func TestAllProblemsComeAtOnceInOrder(t *testing.T) {
	_, problems := Parse([]byte("[timeouts]\nagent_seconds = 0\n[defaults]\njobs = 'a'\nfoo = 1\n"), Tenaz)
	var lines []int
	for _, p := range problems {
		lines = append(lines, p.Line)
	}
	if !slices.Equal(lines, []int{2, 4, 5}) {
		t.Errorf("got %+v", problems)
	}
}

func TestWarningsDoNotCrowdOutAnError(t *testing.T) {
	source := "[defaults]\njobs = 0\n"
	for i := range 2 * maxProblems {
		source += fmt.Sprintf("a%d = 1\n", i)
	}
	if _, got := Parse([]byte(source), Zurdo); len(got) != maxProblems+1 || got[0].Warning {
		t.Errorf("got %d problems, from %+v", len(got), got[0])
	}
}

func TestAnAdapterMayBeTrueOrFalse(t *testing.T) {
	c := mustParse(t, "[mcp]\ninject_server = true\n[mcp.adapters]\nanthropic = true\ncopilot = false\ncodex.enabled = false\n")
	for _, m := range []MCP{c.MCP, mustParse(t, string(Render(c))).MCP} {
		if !m.Injects(Anthropic) || m.Injects(Copilot) || m.Injects(Codex) || !m.Injects(Gemini) {
			t.Errorf("got %+v", m)
		}
	}
	if _, problems := Parse([]byte("[mcp.adapters]\ncodex = 1\n"), Zurdo); len(problems) != 1 || !strings.Contains(problems[0].Message, "true or false") {
		t.Errorf("got %v", problems)
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	for _, source := range []string{
		"x = " + strings.Repeat("{a=", 200),
		"workspace.setup = '" + strings.Repeat("( ", 200) + "true" + strings.Repeat(" )", 200) + "'",
	} {
		if _, problems := Parse([]byte(source), Tenaz); len(problems) != 1 || !strings.Contains(problems[0].Message, "100 levels") {
			t.Errorf("%.20s: got %v", source, problems)
		}
	}
}
