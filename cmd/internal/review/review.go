// Package review is the terminal UI in which a person walks a run's tasks, and
// signs off or rejects them.
package review

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
)

// Session is the run that the UI shows, and the way to record a verdict. Follower must already have
// read the run.
type Session struct {
	Follower *app.Follower
	Submit   func(workflow.Review) error
	Colour   bool
}

// Run shows the UI until the person leaves it.
func Run(ctx context.Context, s Session) error {
	m := &model{ctx: ctx, Session: s, width: 80, height: 24}
	m.show(m.run().Tasks[0].ID)
	m.nextWaiting(0)
	if _, err := tea.NewProgram(m, tea.WithContext(ctx)).Run(); err != nil {
		return err
	}
	return m.err
}

type tab int

const (
	criteriaTab tab = iota
	diffTab
	tabs
)

type model struct {
	Session
	ctx           context.Context
	width, height int
	// sized is set once the terminal has reported its real size.
	sized bool
	err   error

	task   plan.TaskID
	tab    tab
	scroll int
	// item is the index of the selected item, among those of the current task that await review.
	item int
	// diffLines caches the rendered diff, since git is too slow to run for each frame.
	diffKey   diffKey
	diffLines []string

	// prompt is a verdict that waits to be confirmed, with the note typed so far.
	prompt *workflow.Review
	notice string
}

type tick struct{}

func later() tea.Cmd { return tea.Tick(3*app.FollowEvery, func(time.Time) tea.Msg { return tick{} }) }

func (m *model) Init() tea.Cmd { return later() }

func (m *model) run() *report.Run { return m.Follower.Record.Run() }

// at returns the index of the current task, or 0 if an amendment has removed it.
func (m *model) at() int {
	return max(0, slices.IndexFunc(m.run().Tasks, func(t *report.Task) bool { return t.ID == m.task }))
}

func (m *model) current() *report.Task { return m.run().Tasks[m.at()] }

func (m *model) show(task plan.TaskID) { m.task, m.scroll, m.item = task, 0, 0 }

func (m *model) move(by int) {
	m.show(m.run().Tasks[min(max(m.at()+by, 0), len(m.run().Tasks)-1)].ID)
}

// nextWaiting moves to the next task that waits for review, and reports whether there is one. The search
// starts at the current task's index plus skip, and wraps around.
func (m *model) nextWaiting(skip int) bool {
	tasks, from := m.run().Tasks, m.at()+skip
	for i := range tasks {
		if t := tasks[(from+i)%len(tasks)]; t.Status == workflow.PendingReview {
			m.show(t.ID)
			return true
		}
	}
	return false
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = max(msg.Width, 20), max(msg.Height, 8)
		m.sized = true
	case tick:
		_, m.err = m.Follower.Next(m.ctx)
		cmd = later()
	case tea.PasteMsg:
		if m.prompt != nil {
			m.prompt.Note += strings.Join(strings.Fields(msg.Content), " ")
		}
	case tea.KeyPressMsg:
		switch key := msg.String(); {
		case key == "ctrl+c", key == "q" && m.prompt == nil:
			cmd = tea.Quit
		case m.prompt != nil:
			m.edit(msg)
		default:
			m.press(key)
		}
	}
	if m.err != nil {
		return m, tea.Quit
	}
	m.item = max(0, min(m.item, len(m.current().ToReview())-1))
	m.scroll = max(0, min(m.scroll, len(m.body())-m.rows()))
	return m, cmd
}

func (m *model) press(key string) {
	m.notice = ""
	switch key {
	case "right", "l":
		m.move(1)
	case "left", "h":
		m.move(-1)
	case "n":
		if !m.nextWaiting(1) {
			m.notice = "No task waits for review."
		}
	case "down", "j":
		m.scroll++
	case "up", "k":
		m.scroll--
	case "pgdown", "space":
		m.scroll += m.rows() - 1
	case "pgup", "b":
		m.scroll -= m.rows() - 1
	case "home", "g":
		m.scroll = 0
	case "end", "G":
		m.scroll = len(m.body())
	case "tab", "d":
		m.tab, m.scroll = (m.tab+1)%tabs, 0
	case "i":
		m.item = (m.item + 1) % max(1, len(m.current().ToReview()))
	case "s", "a", "r":
		m.ask(key)
	}
}

// ask opens the prompt for a sign-off or a rejection. The review records which snapshot of the code is on
// screen, so that it cannot apply to later work.
func (m *model) ask(key string) {
	t := m.current()
	review := workflow.Review{Task: t.ID, Reject: key == "r", Signature: workflow.Signature{PassedOn: t.PassedOn}}
	switch left := t.ToReview(); {
	case !t.Status.Green():
		m.notice = "Only a task that has passed its checks can be reviewed."
	case !review.Reject && len(left) == 0:
		m.notice = "This task has nothing to sign off."
	case key == "s":
		review.Item = left[m.item].Number
		fallthrough
	default:
		m.prompt = &review
	}
}

func (m *model) edit(key tea.KeyPressMsg) {
	switch note := []rune(m.prompt.Note); key.String() {
	case "esc":
		m.prompt = nil
	case "backspace":
		m.prompt.Note = string(note[:max(len(note)-1, 0)])
	case "ctrl+u":
		m.prompt.Note = ""
	case "enter":
		if !m.prompt.Reject || strings.TrimSpace(m.prompt.Note) != "" {
			m.submit(*m.prompt)
		}
	default:
		m.prompt.Note += key.Text
	}
}

func (m *model) submit(review workflow.Review) {
	m.prompt = nil
	if err := m.Submit(review); err != nil {
		m.notice = err.Error()
		return
	}
	_, m.err = m.Follower.Next(m.ctx)
	switch t := m.current(); t.Status {
	case workflow.PendingReview:
		m.notice = "Signed off."
		return
	case workflow.Failed:
		m.notice = string(t.ID) + " goes back to the agent at the next run."
	default:
		m.notice = string(t.ID) + " has passed."
	}
	if !m.nextWaiting(1) {
		m.notice += " Nothing else waits."
	}
}
