// Package term shows a run to a person: its progress as it goes, and where it
// stands. Text from a PRD, an agent or a check is cleaned before it is printed.
package term

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	xterm "golang.org/x/term"

	"github.com/tenaz/tenaz/workflow/report"
)

// Screen prints lines. On a terminal it keeps a spinner below them.
type Screen struct {
	out, errOut io.Writer
	color       bool
	// width is nil unless out is a terminal.
	width func() int

	mu sync.Mutex
	// label is printed at the start of each line of standard output.
	label    string
	activity func(now time.Time) string
	spinner  *time.Timer
	frame    int
	drawn    bool
}

// NewScreen returns a screen on standard output and standard error.
func NewScreen(out, errOut *os.File, noColor bool) *Screen {
	s := &Screen{out: out, errOut: errOut}
	if fd := int(out.Fd()); xterm.IsTerminal(fd) && os.Getenv("TERM") != "dumb" {
		s.color = !noColor && os.Getenv("NO_COLOR") == ""
		s.width = func() int {
			if width, _, err := xterm.GetSize(fd); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	return s
}

// Terminal reports whether standard output is a terminal.
func (s *Screen) Terminal() bool { return s.width != nil }

// Colour reports whether output should be in colour.
func (s *Screen) Colour() bool { return s.color }

// paint is Style.Paint, with no style if the screen takes no colour.
func (s *Screen) paint(st Style, format string, args ...any) string {
	if !s.color {
		st = Normal
	}
	return st.Paint(format, args...)
}

// print writes already styled parts as one line.
func (s *Screen) print(parts ...string) { s.write(s.out, strings.Join(parts, "")+"\n") }

// printCut is like print, but cuts a line that is too long for the screen.
func (s *Screen) printCut(parts ...string) {
	width := 240
	if s.Terminal() {
		width = s.width() - 1
	}
	s.print(ansi.Truncate(strings.Join(parts, ""), width, "…"))
}

func (s *Screen) say(st Style, format string, args ...any) { s.print(s.paint(st, format, args...)) }

// paragraph prints a blank line and then a styled line.
func (s *Screen) paragraph(st Style, format string, args ...any) {
	s.print()
	s.say(st, format, args...)
}

// fail prints an indented line with a red cross.
func (s *Screen) fail(format string, args ...any) {
	s.print(s.paint(Red, "    ✗ "), s.paint(Normal, format, args...))
}

// banner prints a heading between two rules.
func (s *Screen) banner(title string) {
	s.print(s.paint(Dim, "─── "), s.paint(Bold, "%s", title), s.paint(Dim, " ───"))
}

// Printf writes cleaned text and a line break.
func (s *Screen) Printf(format string, args ...any) { s.print(Clean(fmt.Sprintf(format, args...))) }

// Errorf is Printf on standard error.
func (s *Screen) Errorf(format string, args ...any) {
	s.write(s.errOut, Clean(fmt.Sprintf(format, args...))+"\n")
}

// Warnf writes a warning on standard error.
func (s *Screen) Warnf(format string, args ...any) { s.Errorf("warning: "+format, args...) }

func (s *Screen) write(w io.Writer, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	if w == s.out {
		text = s.label + text
	}
	_, _ = io.WriteString(w, text)
}

func (s *Screen) setLabel(label string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.label = label
}

// busy starts a spinner with a description and the time elapsed.
func (s *Screen) busy(what string) {
	since := time.Now()
	s.show(func(now time.Time) string { return fmt.Sprintf("%s  %s", report.Elapsed(now.Sub(since)), line(what)) })
}

// countdown shows how much of a wait is left.
func (s *Screen) countdown(until time.Time) {
	s.show(func(now time.Time) string {
		return fmt.Sprintf("waiting, %s to go", max(until.Sub(now), 0).Round(time.Second))
	})
}

// Idle removes the spinner.
func (s *Screen) Idle() { s.show(nil) }

const frameEvery = 100 * time.Millisecond

func (s *Screen) show(activity func(time.Time) string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	s.activity = activity
	if activity != nil && s.Terminal() && s.spinner == nil {
		s.spinner = time.AfterFunc(frameEvery, s.spin)
	}
}

func (s *Screen) spin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.activity == nil {
		s.spinner = nil
		return
	}
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	s.frame++
	text := s.paint(Cyan, "  %c ", frames[s.frame%len(frames)]) + s.paint(Dim, "%s", s.activity(time.Now()))
	fmt.Fprint(s.out, "\r", ansi.Truncate(text, s.width()-1, "…"), ansi.EraseLineRight)
	s.drawn = true
	s.spinner.Reset(frameEvery)
}

func (s *Screen) erase() {
	if s.drawn {
		fmt.Fprint(s.out, "\r", ansi.EraseLineRight)
		s.drawn = false
	}
}
