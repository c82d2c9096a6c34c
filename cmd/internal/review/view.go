package review

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow"
)

// The terminal's own sixteen colours suit both a light and a dark one.
var (
	plain   = lipgloss.NewStyle()
	bold    = plain.Bold(true)
	dim     = plain.Faint(true)
	inverse = plain.Reverse(true)
	red     = plain.Foreground(lipgloss.Red)
	green   = plain.Foreground(lipgloss.Green)
	yellow  = plain.Foreground(lipgloss.Yellow)
	cyan    = plain.Foreground(lipgloss.Cyan)
)

const (
	// chrome is the lines above and below the body.
	chrome = 6
	// listFrom is the width at which there is room for the list of tasks.
	listFrom  = 110
	listWidth = 30
)

// paint is the only way that text gets on the screen.
func (m *model) paint(style lipgloss.Style, format string, args ...any) string {
	text := strings.NewReplacer("\n", " ", "\t", "    ").Replace(term.Clean(fmt.Sprintf(format, args...)))
	if !m.Colour {
		style = style.UnsetForeground()
	}
	return style.Render(text)
}

func (m *model) rows() int { return m.height - chrome }

func (m *model) columns() int {
	if m.width >= listFrom {
		return m.width - listWidth - 3
	}
	return m.width
}

func mark(status workflow.Status) (string, lipgloss.Style) {
	style, known := map[workflow.Status]lipgloss.Style{
		workflow.Passed: green, workflow.PendingReview: yellow, workflow.Failed: red, workflow.Blocked: yellow, workflow.InProgress: cyan,
	}[status]
	if !known {
		style = dim
	}
	return term.Mark(status), style
}

func (m *model) View() tea.View {
	if !m.sized {
		return tea.NewView("") // or a narrow frame would flash by
	}
	run, t, body := m.run(), m.current(), m.body()
	sign, style := mark(t.Status)
	standing := fmt.Sprintf("task %d of %d, %d to review", m.at()+1, len(run.Tasks), run.Count(workflow.PendingReview))
	if m.Follower.Record.Live {
		standing += ", run live"
	}
	place := ""
	if len(body) > m.rows() {
		place = fmt.Sprintf("lines %d-%d of %d", m.scroll+1, m.scroll+m.rows(), len(body))
	}
	lines := []string{
		m.spread(m.paint(bold, "%s", run.PRD.Path), m.paint(dim, "%s", standing)),
		m.spread(m.paint(style, "%s ", sign)+m.paint(bold, "%s: %s", t.ID, t.Title), m.paint(style, "%s", t.Status)),
		m.spread(m.tabs(), m.paint(dim, "%s", place)),
	}
	for row := range m.rows() {
		line := ""
		if m.scroll+row < len(body) {
			line = body[m.scroll+row]
		}
		if m.width >= listFrom {
			line = m.listed(row) + m.paint(dim, " │ ") + line
		}
		lines = append(lines, line)
	}
	lines = append(lines, m.paint(dim, "%s", strings.Repeat("─", m.width)))
	lines = append(lines, m.footer()...)
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "…")
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	return view
}

// spread puts two texts at the ends of a line. The first gives way.
func (m *model) spread(left, right string) string {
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
		style := dim
		if tab(i) == m.tab {
			style = inverse
		}
		line += m.paint(style, " %s ", name) + " "
	}
	return line
}

// listed returns a row of the list of tasks, which keeps the shown one in the middle.
func (m *model) listed(row int) string {
	tasks, at := m.run().Tasks, m.at()
	i := row + max(0, min(at-m.rows()/2, len(tasks)-m.rows()))
	if i >= len(tasks) {
		return padded("", listWidth)
	}
	sign, style := mark(tasks[i].Status)
	name := plain
	if i == at {
		name = inverse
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
		note := m.paint(plain, "%s", p.Note)
		note = ansi.TruncateLeft(note, ansi.StringWidth(note)-(m.width-4), "…")
		return []string{m.spread(m.paint(bold, "%s", question), m.paint(dim, "enter confirm  esc cancel")), "> " + note + m.paint(inverse, " ")}
	}
	first := m.paint(yellow, "%s", m.notice)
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

// keys takes each key, then what it does.
func (m *model) keys(pairs ...string) (line string) {
	for i := 0; i < len(pairs); i += 2 {
		line += m.paint(bold, "%s", pairs[i]) + m.paint(dim, " %s   ", pairs[i+1])
	}
	return line
}
