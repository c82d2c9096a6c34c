package main

import (
	"encoding/json"
	"os/exec"
	"slices"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const ledgerFiles = `-- go.mod --
module m
-- ledger.go --
package m

func Post() {}

func Pay() { Post(); _ = Post }
-- lessons/post.md --
---
match: {hint_types: [symbol], path_prefixes: [ledger.go]}
---
Post before you pay.
`

func (p *project) connect(cmd *exec.Cmd) *sdk.ClientSession {
	p.tb.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(p.tb.Context(), &sdk.CommandTransport{Command: cmd}, nil)
	if err != nil {
		p.tb.Fatal(err)
	}
	p.tb.Cleanup(func() { _ = session.Close() })
	return session
}

func callTool(t *testing.T, session *sdk.ClientSession, name, arguments string, fails bool) string {
	t.Helper()
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	if err != nil {
		t.Fatal(name, err)
	}
	text := result.Content[0].(*sdk.TextContent).Text
	if result.IsError != fails {
		t.Fatalf("%s %s: %s", name, arguments, text)
	}
	return text
}

func TestAClientListsAndCallsEveryTool(t *testing.T) {
	t.Parallel()
	p := newProject(t, ledgerFiles+"-- prd.md --\n"+taskText("a", "[symbol: function Post in ledger.go]"))
	session := p.connect(p.command("tenaz", "mcp", "serve"))
	mustContain(t, callTool(t, session, "run_report", `{}`, true), "there is no run")
	p.tenaz(0, "run", "prd.md")
	p.sh("git clean -qfdx")

	calls := map[string][]string{
		"search_symbols":  {`{"name": "p", "limit": 1}`, `"more":1`, `"name":"Post"`},
		"file_outline":    {`{"file": "ledger.go"}`, `"name":"Pay"`, `"line":5`},
		"find_callers":    {`{"name": "Post", "limit": 1}`, `"more":0`, `"col":14`, `"name":"Pay"`},
		"find_references": {`{"name": "Post", "limit": 1}`, `"more":1`},
		"match_lessons":   {`{"task": "task-a"}`, "Post before you pay."},
		"run_report":      {`{"prd": "prd.md"}`, `"passed": 1`, `"file": "ledger.go"`},
	}
	listed, err := session.ListTools(t.Context(), nil)
	if err != nil || len(listed.Tools) != len(calls) {
		t.Fatal(listed, err)
	}
	for _, tool := range listed.Tools {
		if !tool.Annotations.ReadOnlyHint {
			t.Errorf("%s is not marked read-only", tool.Name)
		}
		mustContain(t, callTool(t, session, tool.Name, calls[tool.Name][0], false), calls[tool.Name][1:]...)
	}
	if changed := p.sh("git status --porcelain --ignored"); changed != "" {
		t.Errorf("the tools changed:\n%s", changed)
	}

	p.write("../secret.go", "package secret\n")
	callTool(t, session, "file_outline", `{"file": "../secret.go"}`, true)
	mustContain(t, callTool(t, session, "match_lessons", `{"prd": "../agent.sh"}`, true), "outside the repository")
	mustContain(t, callTool(t, session, "find_callers", `{"name": "Nothing"}`, true), "no definition")
	p.write("more.go", "package m\nfunc Refund() {}\n")
	mustContain(t, callTool(t, session, "search_symbols", `{"name": "Refund"}`, false), "more.go")
}

func TestAnInjectedServerAnswersForTheAgentsWorkspace(t *testing.T) {
	t.Parallel()
	f := newFleet(forWorkers(t, taskText("a", "[symbol: function Refund in more.go]"), ledgerFiles, "[mcp]\ninject_server = true\n[coverage]\nenabled = false\n",
		`printf 'package m\nfunc Refund() {}\n' >more.go; cp "$TENAZ_MCP_CONFIG" $OUT/mcp.json; gate`))
	run := f.start("run", "prd.md", "--jobs", "2")
	call := f.next("task-a")
	var given struct {
		Servers map[string]struct {
			Command string
			Args    []string
		} `json:"mcpServers"`
	}
	if err := json.Unmarshal([]byte(f.read("../mcp.json")), &given); err != nil || !slices.Contains(given.Servers["tenaz"].Args, "mcp") {
		t.Fatal(given, err)
	}
	session := f.connect(f.command(given.Servers["tenaz"].Command, given.Servers["tenaz"].Args...))
	mustContain(t, callTool(t, session, "search_symbols", `{"name": "Refund"}`, false), "more.go")
	mustContain(t, callTool(t, session, "run_report", `{}`, false), `"in-progress"`)
	call.release()
	run.exits(0)
}
