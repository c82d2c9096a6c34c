package provider

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// agentMarkers are the variables that an agent sets for the commands that it runs. If an agent started
// Tenaz, a CLI that inherited them would behave as if it were inside that agent's session or sandbox.
var agentMarkers = []string{
	"AGENT", "AI_AGENT",
	"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_EXECPATH",
	"CLAUDE_CODE_SSE_PORT", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_PID", "CLAUDE_EFFORT",
	"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_SESSION_ATTENDED",
	"CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
	"CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_CI",
	"COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_LOADER_PID", "COPILOT_CLI_RESOLVED_DIST_DIR", "COPILOT_CLI_BINARY_VERSION",
	"GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NO_RELAUNCH",
	"OPENCODE", "OPENCODE_PID", "CURSOR_AGENT", "GOOSE_TERMINAL", "QWEN_CODE",
}

func withoutMarkers(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(agentMarkers, name)
	})
}

// KeyWarning says that an API key in the environment is billed in place of the provider's login. It
// returns "" if there is no such key.
func KeyWarning(p config.Provider) string {
	if os.Getenv(adapters[p].keyVariable) == "" {
		return ""
	}
	return keyWarning(p)
}

func keyWarning(p config.Provider) string {
	return fmt.Sprintf("%s is billing the API key in %s, not a login; unset it to use your plan", p.Profile().CLI, adapters[p].keyVariable)
}

// warnOfKey shows the user a warning about an API key, unless it is empty.
func (s *stream) warnOfKey(warning string) {
	if warning != "" {
		s.onAct(step.Action{Notice: step.KeyBilled, Detail: warning})
	}
}
