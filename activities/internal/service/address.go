package service

import (
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
)

// address is a host and port, in which every name for this machine is written as "localhost".
type address struct{ host, port string }

const thisMachine = "localhost"

func newAddress(host, port string) address {
	host = strings.ToLower(strings.Trim(host, "[]"))
	if slices.Contains([]string{"127.0.0.1", "::1", "0.0.0.0", "::"}, host) {
		host = thisMachine
	}
	return address{host: host, port: port}
}

func (a address) String() string { return net.JoinHostPort(a.host, a.port) }

var defaultPorts = map[string]string{"http": "80", "ws": "80", "https": "443", "wss": "443"}

// addressOf returns where a URL points, or the zero address.
func addressOf(rawURL string) address {
	u, err := url.Parse(rawURL)
	if err != nil {
		return address{}
	}
	if u.Port() == "" {
		return newAddress(u.Hostname(), defaultPorts[u.Scheme])
	}
	return newAddress(u.Hostname(), u.Port())
}

// mention matches a scheme, a host and a port. Only the host is required, and the port may be a "$" that
// starts a shell variable.
var mention = regexp.MustCompile(`(?:(\w+)://(?:[^/@\s]*@)?)?(\[[0-9A-Fa-f:]+\]|[\w.-]+)(?::(\d+|\$))?`)

// addressesIn returns every address that a hint might connect to. Most are false matches that no service has.
func addressesIn(h plan.Hint) []address {
	if h.Kind == plan.HTTP {
		return []address{addressOf(h.URL)}
	}
	words := shell.Parse(h.Command).Words
	fetches := slices.ContainsFunc(words, func(w string) bool { return path.Base(w) == "curl" || path.Base(w) == "wget" })
	var found []address
	for i, word := range words {
		if i > 0 { // as in "nc -z localhost 8080"
			found = append(found, newAddress(words[i-1], word))
		}
		for _, m := range mention.FindAllStringSubmatch(word, -1) {
			port := m[3]
			if port == "" {
				port = defaultPorts[strings.ToLower(m[1])]
			}
			if port == "" && fetches && strings.HasPrefix(word, m[2]) {
				port = defaultPorts["http"]
			}
			found = append(found, newAddress(m[2], port))
		}
	}
	return found
}
