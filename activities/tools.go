package activities

import (
	"os"

	"github.com/tenaz/tenaz/activities/internal/provider"
	"github.com/tenaz/tenaz/workflow/step"
)

// tools returns the MCP server for an agent, which answers for the tree that it works in.
func (j job) tools(role step.Purpose) provider.Tools {
	self, err := os.Executable()
	if err != nil || role != step.Executing || !j.Settings.MCP.Injects(j.Model.Provider) {
		return provider.Tools{}
	}
	argv := []string{self, "mcp", "serve", "--repo-root", j.checkout.Root}
	if home := j.usersRoot(); home != "" && home != j.checkout.Root {
		argv = append(argv, "--runs-in", home)
	}
	return provider.Tools{Argv: argv, Settings: j.Settings.MCP}
}

// usersRoot returns the user's own tree, unless that is on another machine.
func (j job) usersRoot() string {
	if j.Origin != nil {
		return j.Origin.Root
	}
	return j.checkout.Root
}
