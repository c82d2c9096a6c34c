package service

import (
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tenaz/tenaz/workflow/plan"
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

// mention matches a scheme, a host and a port. Only the host is required, and
// the port may be a "$" that stands for an expansion.
var mention = regexp.MustCompile(`(?:(\w+)://(?:[^/@\s]*@)?)?(\[[0-9A-Fa-f:]+\]|[\w.-]+)(?::(\d+|\$))?`)

// addressesIn returns every address that a hint might connect to. Most are false matches that no service has.
func addressesIn(h plan.Hint) []address {
	if h.Kind == plan.HTTP {
		return []address{addressOf(h.URL)}
	}
	words := shellWords(h.Command)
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

// shellWords returns every word in a command, with "$" for each expansion.
func shellWords(command string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	var words []string
	syntax.Walk(file, func(node syntax.Node) bool {
		if word, ok := node.(*syntax.Word); ok {
			words = append(words, flatten(word.Parts))
		}
		return true
	})
	return words
}

func flatten(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(flatten(part.Parts))
		default:
			text.WriteString("$")
		}
	}
	return text.String()
}
