// Package help holds the manual's pages that `tenaz help` prints.
package help

import (
	"embed"
	"regexp"
	"strings"
)

// The pages are copies of those in docs, since Go can embed only files under the package. A test
// checks that they match.
//
//go:generate cp ../../../docs/prd.md ../../../docs/hints.md ../../../docs/lints.md ../../../docs/config.md ../../../docs/commands.md ../../../docs/voyage.md pages/
//go:embed pages/*.md
var pages embed.FS

// Topic is a page of the manual, or one section of it.
type Topic struct {
	Name, Short   string
	page, section string
}

// Topics returns every topic.
func Topics() []Topic {
	return []Topic{
		{"grammar", "How a PRD is written", "prd.md", ""},
		{"hints", "The checks that a criterion can carry", "hints.md", ""},
		{"lints", "The warnings about weak criteria", "lints.md", ""},
		{"config", "Every setting and its default", "config.md", ""},
		{"exit-codes", "What each exit code means", "commands.md", "Exit codes"},
		{"voyage", "Voyage's plans, briefs and runners", "voyage.md", ""},
	}
}

var pageLink = regexp.MustCompile(`\[([^\[\]]+)\]\((\w+\.md)[^)]*\)`)

// Text returns the topic as markdown, with links to other pages spelt out.
func (t Topic) Text() string {
	content, _ := pages.ReadFile("pages/" + t.page)
	text := string(content)
	if t.section != "" {
		_, rest, _ := strings.Cut(text, "\n## "+t.section+"\n")
		body, _, _ := strings.Cut(rest, "\n## ")
		text = "# " + t.section + "\n" + body
	}
	return strings.TrimSpace(pageLink.ReplaceAllString(text, "$1 (docs/$2)"))
}
