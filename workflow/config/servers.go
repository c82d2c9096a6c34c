package config

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
)

var localAddress = regexp.MustCompile(`(?i)(?:\blocalhost\b|\b127(?:\.\d+){3}|\b0\.0\.0\.0|\[::1\])(?::(\d+))?`)

// OnUsersServer returns the task's hints that name a local server which Tenaz does not start.
// Such a server runs the code in the user's checkout, not the code in a workspace.
func (c Config) OnUsersServer(t plan.Task) []plan.Hint {
	isUsers := func(address []string) bool {
		return !slices.ContainsFunc(c.Services, func(service Service) bool {
			ready, err := url.Parse(service.Ready)
			return err == nil && ready.Port() == address[1] && localAddress.MatchString(ready.Host)
		})
	}
	var hints []plan.Hint
	for _, criterion := range t.Criteria {
		for _, h := range criterion.Hints {
			if slices.ContainsFunc(localAddress.FindAllStringSubmatch(h.URL+" "+withoutText(h.Command), -1), isUsers) {
				hints = append(hints, h)
			}
		}
	}
	return hints
}

// withoutText returns a command without its calls that only search or print text, which reach no server.
func withoutText(command string) string {
	for _, call := range shell.Parse(command).Calls {
		if call.OnlyReads() && !strings.Contains(call.Source, "$(") {
			command = strings.Replace(command, call.Source, "", 1)
		}
	}
	return command
}
