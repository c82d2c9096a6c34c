package plan

import "strings"

// prose collects free text for the agent's prompt.
type prose struct {
	lines []string
	// settled is how many lines belong to finished passages, which endPassage no longer trims.
	settled int
}

// add appends a line. It collapses runs of blank lines, so that a removed comment leaves no gap.
func (t *prose) add(l line) {
	if !l.blank() || (len(t.lines) > 0 && t.lines[len(t.lines)-1] != "") {
		t.lines = append(t.lines, l.text)
	}
}

// endPassage is called at a heading. It drops trailing blank lines and horizontal rules.
func (t *prose) endPassage() {
	for n := len(t.lines); n > t.settled && (t.lines[n-1] == "" || isRule(t.lines[n-1])); n-- {
		t.lines = t.lines[:n-1]
	}
	t.add(line{})
	t.settled = len(t.lines)
}

func (t *prose) text() string {
	t.endPassage()
	return strings.TrimSuffix(strings.Join(t.lines, "\n"), "\n")
}
