package term

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"mvdan.cc/sh/v3/syntax"

	"github.com/tenaz/tenaz/workflow/text"
)

// Clean removes escape sequences and control characters from untrusted text. It keeps line breaks and
// tabs.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(text, "\uFFFD")))
}

// line is Clean for text that must stay on one line.
func line(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ").Replace(Clean(strings.TrimSpace(text)))
}

// Word quotes text for a command that the user may paste into a shell.
func Word(text string) string {
	quoted, err := syntax.Quote(text, syntax.LangBash)
	if err != nil {
		return text
	}
	return quoted
}

// Plural returns a count with its noun, as in "1 task" or "2 tasks".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Few lists the first few items, and counts the rest.
func Few[T ~string](items []T) string {
	shown := strings.Join(text.Strings(items[:min(len(items), mostListed)]), ", ")
	if more := len(items) - mostListed; more > 0 {
		return fmt.Sprintf("%s and %d more", shown, more)
	}
	return shown
}

// Style is a colour or an emphasis, as the number in a terminal's SGR escape sequence.
type Style string

// The styles. The colours are the terminal's own, so they suit both a light and a dark theme.
const (
	Normal  Style = ""
	Bold    Style = "1"
	Dim     Style = "2"
	Inverse Style = "7"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
	Cyan    Style = "36"
)

// IsColour reports whether the style is a colour, and not an emphasis.
func (st Style) IsColour() bool { return strings.HasPrefix(string(st), "3") }

// Paint formats text as one cleaned line in the style.
func (st Style) Paint(format string, args ...any) string {
	text := strings.NewReplacer("\n", " ", "\t", "    ").Replace(Clean(fmt.Sprintf(format, args...)))
	if st == Normal {
		return text
	}
	return "\x1b[" + string(st) + "m" + text + "\x1b[0m"
}
