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
	})
}
