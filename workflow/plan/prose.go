package plan

import "strings"

// prose collects text that is passed on word for word.
type prose struct {
	lines []string
	// settled counts the lines of the passages that have ended.
	settled int
}

// add keeps one blank line of several, so that dropping a comment leaves no gap.
func (t *prose) add(l line) {
	if !l.blank() || len(t.lines) > 0 && t.lines[len(t.lines)-1] != "" {
		t.lines = append(t.lines, l.text)
	}
}

// endPassage drops the blank lines and rules that only lead up to a heading.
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
