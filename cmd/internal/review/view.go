package review

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow"
)

const (
	// frameLines is how many lines are above and below the body.
	frameLines = 6
	// listFrom is the narrowest terminal, in columns, that also shows the list of tasks.
	listFrom  = 110
	listWidth = 30
)

// paint cleans and styles text. All text must go through it, since much comes from agents and checks.
func (m *model) paint(style term.Style, format string, args ...any) string {
	if !m.Colour && style.IsColour() {
		style = term.Normal
	}
	return style.Paint(format, args...)
}

func (m *model) rows() int { return m.height - frameLines }

func (m *model) columns() int {
	if m.width >= listFrom {
		return m.width - listWidth - 3
	}
	return m.width
}

func (m *model) View() tea.View {
	if !m.sized {
		return tea.NewView("") // the size is not known yet, and a frame of the wrong size would flash
	}
	run, t, body := m.run(), m.current(), m.body()
	sign, style := term.Mark(t.Status)
	standing := fmt.Sprintf("task %d of %d, %d to review", m.at()+1, len(run.Tasks), run.Count(workflow.PendingReview))
	if m.Follower.Record.Live {
		standing += ", run live"
	}
	place := ""
	if len(body) > m.rows() {
		place = fmt.Sprintf("lines %d-%d of %d", m.scroll+1, m.scroll+m.rows(), len(body))
	}
	lines := []string{
		m.justify(m.paint(term.Bold, "%s", run.PRD.Path), m.paint(term.Dim, "%s", standing)),
		m.justify(m.paint(style, "%s ", sign)+m.paint(term.Bold, "%s: %s", t.ID, t.Title), m.paint(style, "%s", t.Status)),
		m.justify(m.tabs(), m.paint(term.Dim, "%s", place)),
	}
	for row := range m.rows() {
		line := ""
		if m.scroll+row < len(body) {
			line = body[m.scroll+row]
		}
		if m.width >= listFrom {
			line = m.taskListRow(row) + m.paint(term.Dim, " │ ") + line
		}
		lines = append(lines, line)
	}
	lines = append(lines, m.paint(term.Dim, "%s", strings.Repeat("─", m.width)))
	lines = append(lines, m.footer()...)
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "…")
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	return view
}

// justify puts two texts at the two ends of a line. If they do not fit, the left one is cut.
func (m *model) justify(left, right string) string {
	room := m.width - ansi.StringWidth(right) - 1
	return padded(left, room) + " " + right
}

func padded(text string, width int) string {
	text = ansi.Truncate(text, max(width, 0), "…")
	return text + strings.Repeat(" ", max(width-ansi.StringWidth(text), 0))
}

func (m *model) tabs() string {
	var line string
	for i, name := range []string{"Criteria", "Diff"} {
		style := term.Dim
		if tab(i) == m.tab {
			style = term.Inverse
		}
		line += m.paint(style, " %s ", name) + " "
	}
	return line
}

// taskListRow returns one row of the list of tasks, which scrolls to keep the current task in the
// middle.
func (m *model) taskListRow(row int) string {
	tasks, at := m.run().Tasks, m.at()
	i := row + max(0, min(at-m.rows()/2, len(tasks)-m.rows()))
	if i >= len(tasks) {
		return padded("", listWidth)
	}
	sign, style := term.Mark(tasks[i].Status)
	name := term.Normal
	if i == at {
		name = term.Inverse
	}
	return padded(m.paint(style, "%s ", sign)+m.paint(name, "%s", tasks[i].ID), listWidth)
}

func (m *model) footer() []string {
	if p := m.prompt; p != nil {
		question := fmt.Sprintf("Sign off all of %s? Add a note if you like.", p.Task)
		if p.Reject {
			question = fmt.Sprintf("What should the agent mend in %s?", p.Task)
		} else if p.Item > 0 {
			question = fmt.Sprintf("Sign off item %d of %s? Add a note if you like.", p.Item, p.Task)
		}
		note := m.paint(term.Normal, "%s", p.Note)
		note = ansi.TruncateLeft(note, ansi.StringWidth(note)-(m.width-4), "…")
		asking := m.justify(m.paint(term.Bold, "%s", question), m.paint(term.Dim, "enter confirm  esc cancel"))
		return []string{asking, "> " + note + m.paint(term.Inverse, " ")}
	}
	first := m.paint(term.Yellow, "%s", m.notice)
	switch left := m.current().ToReview(); {
	case m.notice != "":
	case len(left) > 1:
		first = m.keys("s", fmt.Sprint("sign off item ", left[m.item].Number), "i", "next item", "a", "sign off all", "r", "reject")
	case len(left) == 1:
		first = m.keys("s", fmt.Sprint("sign off item ", left[0].Number), "r", "reject")
	case m.current().Status.Green():
		first = m.keys("r", "reject")
	}
	return []string{first, m.keys("←→", "task", "n", "next to review", "↑↓", "scroll", "tab", "criteria or diff", "q", "quit")}
}

// keys returns a line of help. Its arguments alternate between a key and what it does.
func (m *model) keys(pairs ...string) (line string) {
	for i := 0; i < len(pairs); i += 2 {
		line += m.paint(term.Bold, "%s", pairs[i]) + m.paint(term.Dim, " %s   ", pairs[i+1])
	}
	return line
}
