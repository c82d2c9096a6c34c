package provider

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

func init() {
	adapters[config.Codex] = adapter{
		args:        codexArgs,
		newParser:   func() parser { return codex{} },
		grants:      codexGrants,
		mcpArgs:     codexMCPArgs,
		keyVariable: "CODEX_API_KEY",
		stateDirs:   inHome(".codex", "CODEX_HOME"),
	}
}

var codexGrants = map[string]bool{
	"--sandbox": true, "-s": true,
	"--approve-for-me": false, "--dangerously-bypass-approvals-and-sandbox": false, "--yolo": false,
}

func codexMCPArgs(server Tools, _ string) []string {
	// codex wants TOML. A JSON string, or a list of them, is valid TOML.
	command, _ := json.Marshal(server.Argv[0])
	args, _ := json.Marshal(server.Argv[1:])
	return []string{"--config", "mcp_servers.tenaz.command=" + string(command), "--config", "mcp_servers.tenaz.args=" + string(args)}
}

type codex struct{}

func codexArgs(c Call) ([]string, error) {
	var access []string
	switch {
	case c.onlyReads() && c.Sandboxed:
		// Codex's sandbox cannot start inside Tenaz's, which has made the tree read-only already.
		access = []string{"--sandbox", "danger-full-access", "--ephemeral"}
	case !c.edits():
		// Approvals are turned off, since codex's automatic reviewer could approve an edit in spite of
		// the read-only sandbox.
		access = []string{"--sandbox", "read-only", "--config", `approval_policy="never"`, "--ephemeral"}
		if !c.onlyReads() { // the shell is codex's only way to read
			access = append(access, "--disable", "shell_tool")
		}
	case c.sets(slices.Collect(maps.Keys(codexGrants))...):
	case c.Sandboxed:
		access = []string{"--sandbox", "danger-full-access"}
	default:
		// Without network access, a test cannot even listen on loopback.
		access = slices.Concat([]string{"--sandbox", "workspace-write", "--config", "sandbox_workspace_write.network_access=true"},
			option("--add-dir", goCache()))
	}
	// A login shell may reset PATH, and the agent must have the tools that the checks have.
	args := slices.Concat([]string{"exec", "--json", "--skip-git-repo-check", "--config", "allow_login_shell=false"},
		access, option("--model", c.Model.Model), c.extraArgs())
	if c.Session.ID != "" {
		args = append(args, "resume", c.Session.ID)
	}
	return append(args, "-"), nil
}

// goCache returns the folder of Go's build cache. `go test` fails in codex's sandbox unless it is writable.
func goCache() string {
	dir := os.Getenv("GOCACHE")
	if dir == "" {
		cache, _ := os.UserCacheDir()
		dir = filepath.Join(cache, "go-build")
	}
	if !filepath.IsAbs(dir) || os.MkdirAll(dir, 0o755) != nil {
		return ""
	}
	return dir
}

type codexEvent struct {
	Type    string `json:"type"`
	Thread  string `json:"thread_id"`
	Message string `json:"message"`
	Item    struct {
		toolInput
		ID      string      `json:"id"`
		Type    string      `json:"type"`
		Text    string      `json:"text"`
		Tool    string      `json:"tool"`
		Changes []toolInput `json:"changes"`
	} `json:"item"`
	Usage *struct {
		In         int64 `json:"input_tokens"`
		Out        int64 `json:"output_tokens"`
		CacheRead  int64 `json:"cached_input_tokens"`
		CacheWrite int64 `json:"cache_write_input_tokens"`
	} `json:"usage"`
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
}

func (codex) event(line []byte, s *stream) {
	var e codexEvent
	if !parse(line, &e) {
		return
	}
	if e.Type == "item.completed" {
		delete(s.tools, e.Item.ID)
	}
	switch e.Type + " " + e.Item.Type {
	case "thread.started ":
		s.warnOfKey(KeyWarning(config.Codex))
		s.open(e.Thread)
	case "item.completed agent_message":
		s.say(e.Item.Text)
	case "item.started command_execution":
		s.begin(e.Item.ID, "shell", e.Item.toolInput)
	case "item.started mcp_tool_call", "item.started collab_tool_call":
		s.begin(e.Item.ID, cmp.Or(e.Item.Tool, e.Item.Type), e.Item.toolInput)
	case "item.completed web_search":
		s.use(e.Item.Type, e.Item.toolInput)
	case "item.completed file_change":
		for _, change := range e.Item.Changes {
			s.use("edit", change)
		}
	case "error ":
		// A call that succeeds may also print error events. Only turn.failed is final.
		s.retrying = e.Message
	case "turn.completed ":
		if u := e.Usage; u != nil {
			s.outcome.Usage, s.cumulative = tokens{u.In, u.Out, u.CacheRead, u.CacheWrite}.usage(), true
		}
		s.finish()
	case "turn.failed ":
		s.fail(step.Fault{Kind: classify(codexWordings, 0, e.Error.Message), Message: e.Error.Message})
	}
}

func (codex) end(*stream) {}

// codexWordings classify codex's errors by their messages, since codex prints no error codes.
var codexWordings = []wording{
	worded(step.UsageLimit, `usage limit`),
	worded(step.Billing, `out of credits|spend(ing)? cap|credit limit|quota exceeded|upgrade to (plus|pro)`),
	worded(step.Login, `missing environment variable|token could not be refreshed|refresh token`),
	worded(step.Transient, `stream disconnected|exceeded retry limit`),
}
