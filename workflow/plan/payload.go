package plan

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tenaz/tenaz/workflow/shell"
	"github.com/tenaz/tenaz/workflow/text"
)

func parseHint(g group) (Hint, error) {
	h := Hint{Kind: g.kind, Text: string(g.kind) + ": " + g.payload}
	var err error
	switch g.kind {
	case Manual:
		h.Text = string(Manual)
		if g.payload != "" {
			err = errors.New("it takes no text; write [manual], and say what to check before it")
		}
	case Shell:
		err = h.readShell(g.payload)
	case HTTP:
		err = h.readHTTP(g.payload)
	case FileExists, FileAbsent:
		h.Path, err = h.target(g.payload)
		if g.kind == FileAbsent && notOnePath.MatchString(h.Path) {
			err = fmt.Errorf("%s would be one file's name, and so always absent; "+
				"give each path a hint of its own, and put any remark before the hints, or check a file of that very name in a shell hint", quote(h.Path))
		}
	case Grep, NoGrep:
		err = h.readGrep(g.payload)
	case Symbol, References, Callers:
		err = h.readStructural(g.payload)
	case proves: // not a real hint, so parseCriterion reads it
	}
	return h, err
}

// readShell reads a command and its modifiers. Backticks around the command are markdown, and not the shell's.
func (h *Hint) readShell(payload string) error {
	command, err := h.cutModifiers(withoutCodeSpan(payload))
	if err != nil {
		return err
	}
	h.Command = withoutCodeSpan(command)
	switch {
	case h.Command == "", h.Command[0] == '#': // a shell comment would always pass
		return errors.New(`no command is given; write "[shell: command]"`)
	case strings.Contains(h.Command, "`") && slices.ContainsFunc(shell.Parse(h.Command).Calls, inBackticks):
		return errors.New("a command is in backticks, so the shell would run what it prints; remove them, or write $(…) if you mean that")
	}
	return shell.CheckLimits(h.Command)
}

// inBackticks reports whether a call has a backtick substitution in place of its program's name. One that gives
// only the program's folder, as in `go env GOPATH`/bin/check, does not count.
func inBackticks(c shell.Call) bool {
	after := c.Program[strings.LastIndex(c.Program, ")")+1:]
	return strings.HasPrefix(c.Source, "`") && !strings.Contains(after, "/")
}

// withoutCodeSpan returns what is inside the backticks, if all of the payload is one code span.
func withoutCodeSpan(payload string) string {
	n := runLength(payload)
	mark := payload[:n]
	inner, closed := strings.CutSuffix(payload[n:], mark)
	if n == 0 || !closed || strings.Contains(inner, mark) {
		return payload
	}
	return strings.TrimSpace(inner)
}

func (h *Hint) readGrep(payload string) (err error) {
	for i := len(payload) - 1; i > 0; i-- {
		if standsAlone(payload, i, "in") {
			_, space := utf8.DecodeLastRuneInString(payload[:i])
			h.Pattern = payload[:i-space]
			if text.PatternTooDeep(h.Pattern) {
				return fmt.Errorf("the pattern %w", text.ErrTooDeep)
			}
			h.Path, err = h.target(trimLeft(payload[i+len("in"):]))
			return err
		}
	}
	return fmt.Errorf(`it needs a pattern and a file; write "[%s: PATTERN in FILE]"`, h.Kind)
}

// target reads a path and the modifiers after it.
func (h *Hint) target(text string) (string, error) {
	name, err := h.cutModifiers(text)
	if err != nil {
		return "", err
	}
	return confine(name)
}

var (
	notRelative = regexp.MustCompile(`^(/|~/|[A-Za-z]:[/\\])`)
	// notOnePath matches what is not a single path: a list, a link, or a path followed by a remark or
	// a full stop.
	notOnePath = regexp.MustCompile(`\.\w+(?:[,;]| and | & | [-–—] )|[,;] | # | \(\D[^()]*\)$|^\[.+\]\(.+\)$|\w\.$|\{.*,.*\}`)
	stateDirs  = []string{".git", ".tenaz", ".zurdo"}
)

// confine returns a cleaned path, or an error if it leaves the repository. It also refuses globs and
// quoted names, since a file-absent hint on one would always pass.
func confine(name string) (string, error) {
	clean := path.Clean(name)
	top, _, _ := strings.Cut(strings.ToLower(clean), "/")
	var fault string
	switch {
	case name == "":
		return "", errors.New("no path is given; write one from the repository root")
	case notRelative.MatchString(name):
		fault = "is absolute; write it from the repository root"
	case slices.Contains(strings.Split(name, "/"), ".."):
		fault = `has a ".." in it; write it from the repository root, and stay inside`
	case slices.Contains(stateDirs, top):
		fault = "reaches into " + top + "/, which is never evidence; check a file of the project"
	case strings.Contains(name, `\`):
		fault = `has a backslash; separate folders with "/"`
	case strings.Contains(name, "*"):
		fault = "is a glob; name one file, or use a shell hint"
	case unquote(name) != name:
		fault = "is in quotes, which would be part of the name; remove them"
	default:
		return clean, nil
	}
	return "", fmt.Errorf("the path %s %s", quote(name), fault)
}

const httpForm = `write "[http: METHOD URL -> STATUS]", then contains "TEXT" and follow if you need them`

var (
	httpMethods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
	httpRequest = regexp.MustCompile(`^(\S+) (\S+?) ?(?:->|→) ?(\S+)(.*)$`)
)

func (h *Hint) readHTTP(payload string) error {
	// The quoted text is set aside, so that the rest can be read as words.
	first, last := strings.IndexByte(payload, '"'), strings.LastIndexByte(payload, '"')
	if first < last {
		h.Contains = strings.ReplaceAll(payload[first+1:last], `\"`, `"`)
		if strings.Contains(payload[first+1:last], `" contains "`) {
			return errors.New("contains is given twice; write a hint for each text")
		}
		payload = payload[:first] + ` "" ` + payload[last+1:]
	}
	m := httpRequest.FindStringSubmatch(squeeze(payload))
	if m == nil {
		return errors.New("it needs a method, a URL and a status; " + httpForm)
	}
	h.Method, h.URL = strings.ToUpper(m[1]), m[2]
	if !slices.Contains(httpMethods, h.Method) {
		return fmt.Errorf("unknown method %s; %s", quote(m[1]), Suggest(m[1], httpMethods))
	}
	if u, err := url.Parse(h.URL); err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return fmt.Errorf("%s is not a URL; start it with http:// or https:// and a host", quote(h.URL))
	}
	h.Status, _ = strconv.Atoi(m[3])
	if h.Status < 100 || h.Status > 599 {
		return fmt.Errorf("%s is not a status; write one number from 100 to 599", quote(m[3]))
	}
	return h.readHTTPOptions(strings.Fields(strings.ToLower(m[4])))
}

func (h *Hint) readHTTPOptions(words []string) error {
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "follow" && !h.Follow:
			h.Follow = true
		case word == "contains" && (i+1 == len(words) || words[i+1] != `""` || h.Contains == ""):
			return errors.New(`contains needs a text in straight double quotes; write contains "TEXT"`)
		case word == "contains" && h.Method == "HEAD": //nolint:usestdlibvars // workflow may not import net/http.
			return errors.New("a HEAD response has no body for contains to search; use GET, or drop contains")
		case word == "contains":
			i++
		case strings.HasPrefix(word, modTimeout+":"):
			return errors.New("timeout: is only for a shell hint; raise timeouts.criterion_seconds in the config instead")
		default:
			return fmt.Errorf("%s cannot follow the status; %s", quote(word), httpForm)
		}
	}
	return nil
}

var (
	symbolKinds = []string{"function", "method", "type", "class", "struct", "enum", "interface", "trait", "module", "constant", "variable"}
	definition  = regexp.MustCompile(`^(\S+) (\S+) in (.+)$`)
)

func (h *Hint) readStructural(payload string) (err error) {
	target, within, scoped := strings.Cut(squeeze(payload), " within ")
	switch {
	case h.Kind == Symbol && scoped:
		return errors.New("within is only for references and callers; drop it, or use one of those")
	case h.Kind != Symbol && !scoped:
		return errors.New(`it must say where to look; add "within KIND NAME in FILE"`)
	}
	if h.Target, err = h.readDefinition(target); err == nil && scoped {
		h.Within, err = h.readDefinition(within)
	}
	return err
}

func (h *Hint) readDefinition(text string) (*Definition, error) {
	m := definition.FindStringSubmatch(text)
	if m == nil {
		return nil, fmt.Errorf(`%s does not name a symbol; write "KIND NAME in FILE"`, quote(text))
	}
	kind, name := m[1], m[2]
	if !slices.Contains(symbolKinds, kind) {
		return nil, fmt.Errorf("unknown kind of symbol %s; %s", quote(kind), Suggest(kind, symbolKinds))
	}
	// A module's name may come from a file name, and so may have dots.
	if slices.Contains(strings.Split(name, "::"), "") || (kind != "module" && strings.Contains(name, ".")) {
		return nil, fmt.Errorf(`%s is not a qualified name; join its parts with "::" in every language`, quote(name))
	}
	file, err := h.target(m[3])
	return &Definition{Kind: SymbolKind(kind), Name: name, Path: file}, err
}
