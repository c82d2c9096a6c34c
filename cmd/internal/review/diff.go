package review

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// maxPatch is as much as anybody reads on a screen.
const maxPatch = 1 << 20

// drawn says what a patch on the screen was made from.
type drawn struct {
	task     plan.TaskID
	span     report.Span
	coverage *step.Covered
	columns  int
}

type firstBytes struct{ strings.Builder }

func (b *firstBytes) Write(p []byte) (int, error) {
	_, _ = b.Builder.Write(p[:min(len(p), maxPatch+1-b.Len())])
	return len(p), nil
}

func (m *model) diff() []string {
	t := m.current()
	if now := (drawn{t.ID, t.Span, t.Latest.Coverage, m.columns()}); now != m.drawn {
		var patch firstBytes
		p := &page{model: m}
		err := m.Follower.Record.MaskedPatch(m.ctx, &patch, t.Changes()...)
		p.patchLines(patch.String(), t.Latest.Coverage)
		switch {
		case err != nil:
			p.say(red, "", "%v", err)
		case patch.Len() == 0:
			p.say(dim, "", "This task has changed no file.")
		case patch.Len() > maxPatch:
			p.say(yellow, "", "The rest is left out. `tenaz diff %s %s` prints it all.", m.run().PRD.Path, t.ID)
		}
		m.drawn, m.patch = now, p.lines
	}
	return m.patch
}

// patchLines numbers the new side's lines, and marks those that no test runs.
func (p *page) patchLines(patch string, coverage *step.Covered) {
	var (
		uncovered []int
		number    int
		inHunk    bool
	)
	for line := range strings.Lines(patch) {
		switch line = strings.TrimSuffix(line, "\n"); {
		case strings.HasPrefix(line, "diff "):
			names := strings.TrimPrefix(line, "diff --git ")
			if from, to, _ := strings.Cut(names, " b/"); from == "a/"+to {
				names = to
			}
			p.heading(names)
			inHunk, uncovered = false, nil
		case strings.HasPrefix(line, "@@"):
			_, side, _ := strings.Cut(line, " +")
			_, _ = fmt.Sscanf(side, "%d", &number)
			p.say(cyan, "", "%s", line)
			inHunk = true
		case !inHunk && strings.HasPrefix(line, "+++ "):
			uncovered = uncoveredIn(coverage, line[4:])
		case !inHunk:
			if slices.ContainsFunc([]string{"new ", "old ", "deleted ", "rename ", "GIT binary"}, func(word string) bool { return strings.HasPrefix(line, word) }) {
				p.say(dim, "", "%s", line)
			}
		case strings.HasPrefix(line, "-"), strings.HasPrefix(line, `\`):
			p.say(red, "      "+line[:1], "%s", line[1:])
		case slices.Contains(uncovered, number) && strings.HasPrefix(line, "+"):
			p.say(yellow, fmt.Sprintf("!%4d +", number), "%s", line[1:])
			number++
		case strings.HasPrefix(line, "+"):
			p.say(green, fmt.Sprintf("%5d +", number), "%s", line[1:])
			number++
		default:
			p.say(plain, fmt.Sprintf("%5d  ", number), "%s", strings.TrimPrefix(line, " "))
			number++
		}
	}
}

func uncoveredIn(coverage *step.Covered, name string) []int {
	name = strings.TrimSuffix(name, "\t")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	if coverage != nil {
		for _, file := range coverage.Uncovered {
			if "b/"+file.Path == name {
				return file.Lines
			}
		}
	}
	return nil
}
