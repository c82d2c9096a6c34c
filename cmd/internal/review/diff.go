package review

import (
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/cmd/internal/patch"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// maxPatch is how many bytes of a patch the screen shows.
const maxPatch = 1 << 20

// diffKey holds all that the rendered diff depends on. The diff is rendered again when it changes.
type diffKey struct {
	task     plan.TaskID
	span     report.Span
	coverage *step.Covered
	columns  int
}

func (m *model) diff() []string {
	t := m.current()
	key := diffKey{t.ID, t.Span, t.Latest.Coverage, m.columns()}
	if key == m.diffKey {
		return m.diffLines
	}
	files, cut, err := patch.Read(maxPatch, func(w io.Writer) error { return m.Follower.Record.MaskedPatch(m.ctx, w, t.Changes()...) })
	p := &page{model: m}
	for _, f := range files {
		p.file(f, uncoveredIn(t.Latest.Coverage, f.Path))
	}
	switch {
	case err != nil:
		p.say(term.Red, "", "%v", err)
	case cut:
		p.say(term.Yellow, "", "The rest is left out. `tenaz diff %s %s` prints it all.", m.run().PRD.Path, t.ID)
	case len(files) == 0:
		p.say(term.Dim, "", "This task has changed no file.")
	}
	m.diffKey, m.diffLines = key, p.lines
	return p.lines
}

var shownHeader = regexp.MustCompile(`^(new |old |deleted |rename |GIT binary)`)

// file shows one file's change with line numbers, and marks the added lines that no test runs.
func (p *page) file(f patch.File, uncovered []int) {
	p.heading(f.Path)
	for _, line := range f.Header {
		if shownHeader.MatchString(line) {
			p.say(term.Dim, "", "%s", line)
		}
	}
	for line := range f.Lines() {
		switch marker, text := line.Text[:1], line.Text[1:]; {
		case marker == "@":
			p.say(term.Cyan, "", "%s", line.Text)
		case line.Number == 0:
			p.say(term.Red, "      "+marker, "%s", text)
		case marker == " ":
			p.say(term.Normal, fmt.Sprintf("%5d  ", line.Number), "%s", text)
		case slices.Contains(uncovered, line.Number):
			p.say(term.Yellow, fmt.Sprintf("!%4d +", line.Number), "%s", text)
		default:
			p.say(term.Green, fmt.Sprintf("%5d +", line.Number), "%s", text)
		}
	}
}

func uncoveredIn(coverage *step.Covered, path string) []int {
	file, _ := lo.Find(lo.FromPtr(coverage).Uncovered, func(f step.FileLines) bool { return f.Path == path })
	return file.Lines
}
