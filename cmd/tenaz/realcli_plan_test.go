//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/cmd/internal/mockmodel"
)

func TestRealCLIPlansWithEditingOff(t *testing.T) {
	readTools := map[string][]string{
		"claude":   {"DeferredToolPlaceholder", "Glob", "Grep", "Read"},
		"copilot":  {"glob", "grep", "view"},
		"gemini":   {"glob", "grep_search", "list_directory", "read_file"},
		"opencode": {"glob", "grep", "read"},
	}
	withRealCLIs(t, "-- harbour.txt --\nfour berths\n", append([]realCLI{realOpencode}, everyRealCLI...), func(t *testing.T, p realProject) {
		p.write(".tenaz/config.toml", fmt.Sprintf("roles.analyzer = {provider = %q, model = %q}\n", p.cli.provider, p.cli.otherModel)+p.read(".tenaz/config.toml"))
		p.sh("git commit -qam analyzer")
		p.model.Play(p.writes("tide.txt", highTide), mockmodel.Shell("cat harbour.txt; echo x >made.txt; ls"),
			mockmodel.Say(drafted("[grep: high in tide.txt]")))
		mustContain(t, p.tenaz(0, "plan", "Tell the tides", "--out", "tides.md"), "draft 1: 1 task, 0 faults")
		requests := p.model.Requests()
		if p.cli.name == "codex" { // reads through its shell, and the sandbox refuses writes
			mustContain(t, requests[2].ToolResult, "four berths", "Read-only file system")
			if strings.Contains(requests[2].ToolResult, "tide.txt") {
				t.Errorf("it wrote a file: %s", requests[2].ToolResult)
			}
		} else if tools := slices.Sorted(slices.Values(requests[0].Tools)); !slices.Equal(tools, readTools[p.cli.name]) {
			t.Errorf("offered %q", tools)
		}
		if status := p.sh("git status --porcelain"); status != "?? tides.md\n" {
			t.Errorf("the tree has changed by:\n%s", status)
		}
		if p.cli.name == "codex" {
			return
		}
		needSandbox(t) // only there is the copy at the checkout's path
		p.write(".gitignore", "private.txt\n")
		p.write("private.txt", "salary\n")
		p.model.Play(p.writes("tide.txt", highTide), mockmodel.Read(p.root+"/tide.txt"), mockmodel.Read(p.root+"/private.txt"),
			mockmodel.Read(p.root+"/harbour.txt"), mockmodel.Say(drafted("[grep: high in tide.txt]")))
		p.tenaz(0, "plan", "Tell the tides")
		requests = p.model.Requests()
		mustContain(t, requests[4].ToolResult, "four berths")
		if read := requests[2].ToolResult + requests[3].ToolResult; strings.Contains(read, "high at noon") || strings.Contains(read, "salary") {
			t.Errorf("it read its own edit or an ignored file: %s", read)
		}
	})
}
