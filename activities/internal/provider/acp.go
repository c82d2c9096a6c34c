package provider

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"
	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities/internal/provider/acpclient"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

func init() {
	adapters[config.ACP] = adapter{
		args:      func(c Call) ([]string, error) { return c.extraArgs(), nil },
		stateDirs: acpStateDirs,
		wrap:      acpCommand,
		newParser: func() parser { return acpParser{} },
		grants:    map[string]bool{"--approval-mode": true, "--allowed-tools": true, "--yolo": false, "-y": false, "--force": false},
	}
}

// acpAgent holds the facts about one agent that the protocol does not report. An agent that is missing
// from acpAgents still works, if the setting sandbox.write names the folders in which it keeps its state.
type acpAgent struct {
	// names are the names of the agent's program and of its package.
	names []string
	// state lists the folders, under the user's home, in which the agent keeps its login and its sessions.
	state []string
	// noTools is the environment that turns its tools off, for an agent that would not ask before using them.
	noTools []string
	// readTools, if set, is the environment that leaves on only the tools that read files.
	readTools []string
	// lastRequestOnly says that the agent reports the tokens of a turn's last request only, not of the whole turn.
	lastRequestOnly bool
}

var acpAgents = []acpAgent{
	{
		names: []string{"opencode", "opencode-ai"}, state: []string{".local/share/opencode", ".local/state/opencode", ".config/opencode"},
		noTools: []string{`OPENCODE_PERMISSION={"*":"deny","edit":"deny","bash":"deny"}`}, lastRequestOnly: true,
		readTools: []string{`OPENCODE_PERMISSION={"*":"deny","edit":"deny","bash":"deny","read":"allow","grep":"allow","glob":"allow"}`},
	},
	{names: []string{"goose"}, state: []string{".local/share/goose", ".local/state/goose", ".config/goose"}, noTools: []string{"GOOSE_MODE=chat"}},
	{names: []string{"gemini", "gemini-cli"}, state: []string{".gemini"}},
	{names: []string{"qwen", "qwen-code"}, state: []string{".qwen"}},
	{names: []string{"cursor-agent", "agent"}, state: []string{".cursor", ".config/cursor"}},
}

// acpAgentOf recognises an agent by the first word of its command line that names one. That need not
// be the program, as in `npx opencode`.
func acpAgentOf(p config.Program) acpAgent {
	for _, word := range append([]string{p.CLI}, p.ExtraArgs...) {
		name, _, _ := strings.Cut(filepath.Base(word), "@")
		if agent, ok := lo.Find(acpAgents, func(a acpAgent) bool { return slices.Contains(a.names, name) }); ok {
			return agent
		}
	}
	return acpAgent{}
}

// xdgVariables maps a folder under the user's home to the environment variable that overrides it.
var xdgVariables = map[string]string{".local/share": "XDG_DATA_HOME", ".local/state": "XDG_STATE_HOME", ".config": "XDG_CONFIG_HOME"}

func acpStateDirs(c Call, home string) []string {
	return lo.Map(acpAgentOf(c.Program).state, func(dir string, _ int) string {
		parent := filepath.Dir(dir)
		return filepath.Join(cmp.Or(os.Getenv(xdgVariables[parent]), filepath.Join(home, parent)), filepath.Base(dir))
	})
}

func acpCommand(c Call, agent []string) ([]string, error) {
	o := acpclient.Options{Edits: c.edits(), Model: c.Model.Model, Session: acp.SessionId(c.Session.ID), MCP: c.Tools.Argv}
	if known := acpAgentOf(c.Program); c.onlyReads() && known.readTools != nil {
		o.Env = known.readTools
	} else if !c.edits() {
		o.Env = known.noTools
	}
	return acpclient.Command(o, agent)
}

// acpWordings are the error patterns of claude, codex and gemini together, since the protocol has no error
// codes for limits and the agent may use any vendor.
var acpWordings = slices.Concat(claudeWordings, codexWordings, geminiWordings)

type acpParser struct{}

func (acpParser) event(line []byte, s *stream) {
	var e acpclient.Event
	if !parse(line, &e) {
		return
	}
	tool := e.Tool
	switch e.Type {
	case acpclient.Opened:
		s.open(string(e.Session))
	case acpclient.Streaming:
		s.acted = true
	case acpclient.Message:
		s.say(e.Text)
	case acpclient.ToolPending:
		s.acted, s.tools[string(tool.ID)] = true, true
	case acpclient.ToolStarted:
		s.begin(string(tool.ID), string(cmp.Or(tool.Kind, acp.ToolKindOther)), toolInput{Command: tool.Command, FilePath: tool.Path, Description: tool.Title})
	case acpclient.ToolEnded:
		delete(s.tools, string(tool.ID))
	case acpclient.Cost:
		if e.CostUSD > 0 { // zero is what an agent reports for a model whose price it does not know
			s.outcome.Usage.CostUSD = less(&e.CostUSD, s.call.Session.Counted.CostUSD)
		}
	case acpclient.Result:
		if e.Usage != nil && !acpAgentOf(s.call.Program).lastRequestOnly {
			s.outcome.Usage = s.outcome.Usage.Plus(acpTokens(*e.Usage).usage())
		}
		s.unasked = e.Stop == acp.StopReasonEndTurn && !s.acted
		if e.Stop != acp.StopReasonCancelled {
			s.finish()
		}
	case acpclient.Failed:
		s.fail(acpFault(e))
	}
}

func (acpParser) end(*stream) {}

func acpFault(e acpclient.Event) step.Fault {
	// "Internal error" is JSON-RPC's name for any failure, so it does not mean that a server is down.
	message := cmp.Or(strings.TrimLeft(strings.TrimPrefix(e.Text, "Internal error"), ": "), e.Text)
	kind := classify(acpWordings, e.Code, message)
	// Some agents give the HTTP status as the code, and 500 when they have none.
	if e.Code == http.StatusInternalServerError {
		kind = cmp.Or(classify(acpWordings, 0, message), kind)
	}
	return step.Fault{Kind: cmp.Or(e.Fault, kind), Message: message}
}

// acpTokens converts an agent's token counts. It derives the input from the total where that gives more,
// since some agents leave cached tokens out of their input count.
func acpTokens(u acp.Usage) tokens {
	t := tokens{out: u.OutputTokens + lo.FromPtr(u.ThoughtTokens), cacheRead: lo.FromPtr(u.CachedReadTokens), cacheWrite: lo.FromPtr(u.CachedWriteTokens)}
	t.in = max(u.InputTokens, u.TotalTokens-t.out, t.cacheRead+t.cacheWrite)
	return t
}
