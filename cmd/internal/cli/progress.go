package cli

import (
	"os"
	"strings"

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

// logsIn returns the files under root to which this process's output is redirected, such as nohup.out. It
// reads /proc, so it finds them only on Linux.
func logsIn(root string) (paths []string) {
	for _, stream := range []string{"/proc/self/fd/1", "/proc/self/fd/2"} {
		target, _ := os.Readlink(stream)
		if path, inside := strings.CutPrefix(target, root+"/"); inside {
			paths = append(paths, path)
		}
	}
	return paths
}
