package provider

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenaz/tenaz/workflow/config"
)

// Tools is Tenaz's own MCP server, for an agent to start.
type Tools struct {
	// Argv starts the server. It is empty if the agent does not get one.
	Argv     []string
	Settings config.MCP
}

type mcpServer struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// injectMCP returns the arguments and variables that give the agent Tenaz's MCP
// server. It changes no settings file of the user's or the repository's.
func (a adapter) injectMCP(c Call) (args, env []string, err error) {
	if len(c.Tools.Argv) == 0 {
		return nil, nil, nil
	}
	server := mcpServer{c.Tools.Argv[0], c.Tools.Argv[1:]}
	file := filepath.Join(c.Scratch, "mcp.json")
	content, _ := json.Marshal(map[string]map[string]mcpServer{"mcpServers": {"tenaz": server}})
	if err := os.WriteFile(file, content, 0o600); err != nil {
		return nil, nil, err
	}
	for _, arg := range c.Tools.Settings.Adapters[c.Model.Provider].Args {
		args = append(args, strings.ReplaceAll(arg, "{config}", file))
	}
	if args == nil && a.mcpArgs != nil {
		args = a.mcpArgs(c.Tools, file)
	}
	return args, []string{"TENAZ_MCP_CONFIG=" + file}, nil
}
