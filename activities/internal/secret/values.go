package secret

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The shortest values that are masked, since shorter ones turn up in output by chance.
// minNamed applies if the variable's name suggests a secret, and minUnnamed otherwise.
const (
	minNamed   = 6
	minUnnamed = 8
)

var (
	secretName = lazy(`(?i)(?:^|[_.-])(?:pw|pat|auth|salt|dsn|cookie)(?:$|[_.\d-])|(?:keys?|pass)(?:$|[_.\d-])|[_.-]pwd$|` +
		`(?:api|access|private|secret|license)key|token|secret|passw(?:or)?d|passphrase|credential`)
	// settingName matches a name that only configures a secret, such as TOKEN_TTL.
	settingName = lazy(`(?i)_(?:file|path|dir|sock|host|name|user|type|mode|method|provider|ttl|limit|length)$`)
	// eitherName matches a name that may hold a setting or a secret, such as MAX_TOKENS and
	// API_TOKENS.
	eitherName = lazy(`(?i)_(?:url|uri|header|tokens)$`)
	// ordinary matches a number, an address or a version, and a short word or phrase.
	ordinary = lazy(`^(?:[\d.:-]{1,15}|[A-Z]?[a-z ._/-]{1,14}|(?:localhost|[\d.]+):\d+)$`)
	// userInfo finds the password in a URL or DSN. pair finds each name=value in a connection string.
	userInfo = lazy(`^(?:[\w+.:-]+://)?[^\s:/@]*:([^\s/]\S*)@`)
	pair     = lazy(`(\w+)=([^\s&;]+)`)
	// separator matches what divides the words of a value, and the start of a reference to another variable.
	separator = lazy(`[\s,;#"'{}]|\$\{?\w+(?::?[-=])?`)
)

// placeholders are common dummy values. Masking them would only garble ordinary output.
var placeholders = []string{
	"password", "secret", "changeme", "example", "postgres", "default", "disabled", "enabled", "required", "development", "testing",
}

// inEnviron returns the secrets among NAME=value entries.
func inEnviron(environ []string) []string {
	var found []string
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		found = append(found, inVariable(name, value)...)
	}
	return found
}

// inVariable returns the value if its name says that it is secret, and any password within it.
func inVariable(name, value string) []string {
	var found []string
	if isSecret(name, value) {
		found = append(found, strings.TrimSpace(value))
		if !isPath(value) {
			found = append(found, keysWithin(value)...)
		}
	}
	if m := userInfo().FindStringSubmatch(value); m != nil {
		decoded, _ := url.PathUnescape(m[1])
		found = append(found, m[1], decoded)
	}
	for _, m := range pair().FindAllStringSubmatch(value, -1) {
		if isSecret(m[1], m[2]) {
			found = append(found, m[2])
		}
	}
	return slices.DeleteFunc(found, func(s string) bool {
		return len(s) < minNamed || slices.Contains(placeholders, strings.ToLower(s)) || isPath(s)
	})
}

// keysWithin returns the words of a secret value that look like keys. A program may print one alone, as from a
// list of keys, "Token KEY" or ${NAME:-KEY}.
func keysWithin(value string) []string {
	return slices.DeleteFunc(separator().Split(value, -1), func(word string) bool {
		isPair := strings.Contains(strings.TrimRight(word, "="), "=") // a name=value pair is judged by its own name
		return word == value || isPair || isPlain(word) || !strings.ContainsAny(word, "0123456789")
	})
}

func isSecret(name, value string) bool {
	if !secretName().MatchString(name) || settingName().MatchString(name) {
		return false
	}
	return !eitherName().MatchString(name) || !isPlain(value)
}

// isPlain reports whether a value in a dotenv file is too ordinary to be a secret.
func isPlain(value string) bool {
	if u, err := url.Parse(value); err == nil && u.Host != "" && u.User == nil && u.RawQuery == "" {
		return len(u.Path) <= 1 || u.Hostname() == "localhost" || u.Hostname() == "127.0.0.1"
	}
	return len(value) < minUnnamed || ordinary().MatchString(value) || isPath(value)
}

func isPath(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Lstat(value)
	return err == nil
}

// spellings returns the ways in which programs print a value. Output is often
// handled a line at a time, so each line of a value counts by itself too.
func spellings(value string) []string {
	all := []string{
		value, url.QueryEscape(value), url.PathEscape(value), html.EscapeString(value),
		base64.RawStdEncoding.EncodeToString([]byte(value)), unquoted(strconv.QuoteToASCII(value)),
	}
	for _, escapeHTML := range []bool{false, true} {
		// A transcript is JSON, and what a tool printed in it may be JSON too.
		once := inJSON(value, escapeHTML)
		all = append(all, once, inJSON(once, escapeHTML))
	}
	if strings.Contains(value, "\n") {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= minUnnamed && !strings.HasPrefix(line, "-----") {
				all = append(all, spellings(line)...)
			}
		}
	}
	return all
}

func inJSON(value string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(value) // any string can be encoded
	return unquoted(strings.TrimSpace(quoted.String()))
}

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }
