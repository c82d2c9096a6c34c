package config

import (
	"net/url"
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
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
			if slices.ContainsFunc(localAddress.FindAllStringSubmatch(h.URL+" "+h.Command, -1), isUsers) {
				hints = append(hints, h)
			}
		}
	}
	return hints
}
