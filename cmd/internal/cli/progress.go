package cli

import (
	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/term"
)

func (c *cli) showsProgress() bool { return !c.noProgress && !c.quiet }

func (c *cli) runProgress(rawAgent bool) app.Watcher {
	switch {
	case !c.showsProgress():
		return term.Silent(c.screen)
	case rawAgent:
		return &term.Progress{Screen: c.screen, Agent: term.AgentRaw}
	case c.quietAgent:
		return &term.Progress{Screen: c.screen, Agent: term.AgentQuiet}
	}
	return &term.Progress{Screen: c.screen, Agent: term.AgentSteps}
}

func (c *cli) checkProgress(as format) app.CheckWatcher {
	if as == asText && c.showsProgress() {
		return &term.Progress{Screen: c.screen}
	}
	return term.Silent(nil)
}
