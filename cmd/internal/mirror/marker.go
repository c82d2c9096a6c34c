package mirror

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

// key is a hash of some text. An issue's hidden marker holds only hashes, so text from a PRD cannot corrupt
// it.
type key string

func keyOf(parts ...string) key {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return key(fmt.Sprintf("%x", sum[:12]))
}

// state is "open", or GitHub's name for the reason that an issue was closed.
type state string

const (
	open       state = "open"
	completed  state = "completed"
	notPlanned state = "not_planned"
)

// marker records what an issue mirrors, and what the mirror last wrote to it. Updates are compared
// with the marker and not with the issue, so a person's edit is not undone until the run changes.
type marker struct {
	prd, item   key
	title, text key
	state       state
}

const endMarker = "<!-- /tenaz-mirror -->"

var (
	issueMarker   = regexp.MustCompile(`(?m)^<!-- tenaz-mirror prd=(\w+) item=(\w+) title=(\w+) text=(\w+) state=(\w+) -->\r?$`)
	commentMarker = regexp.MustCompile(`^<!-- tenaz-mirror comment=(\w+) -->`)
)

// marked is a parsed issue body: the marker, and any text that people have added before and after the
// mirror's part.
type marked struct {
	marker
	before, after string
}

func parseBody(body string) (marked, bool) {
	m := issueMarker.FindStringSubmatch(body)
	if m == nil {
		return marked{}, false
	}
	at := issueMarker.FindStringIndex(body)
	_, after, closed := strings.Cut(body[at[1]:], endMarker)
	if !closed { // without the end marker, the rest may be a person's text, so keep it
		after = body[at[1]:]
	}
	return marked{marker{key(m[1]), key(m[2]), key(m[3]), key(m[4]), state(m[5])}, body[:at[0]], after}, true
}

func (m marked) body(lines []string) string {
	head := fmt.Sprintf("%s<!-- tenaz-mirror prd=%s item=%s title=%s text=%s state=%s -->\n", m.before, m.prd, m.item, m.title, m.text, m.state)
	tail := "\n\n" + endMarker + m.after
	return head + fit(lines, maxBody-len(head)-len(tail)) + tail
}

func (n note) body() string {
	head := fmt.Sprintf("<!-- tenaz-mirror comment=%s -->\n", n.key)
	return head + fit(n.lines, maxBody-len(head))
}
