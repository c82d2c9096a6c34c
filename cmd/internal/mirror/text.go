package mirror

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

const (
	// GitHub's limits are in characters. Counting bytes errs on the safe side.
	maxTitle = 256
	maxBody  = 65536
	maxQuote = 2000

	zeroWidthSpace = "\u200b"
)

// plain returns one line with no escape sequence or control character.
func plain(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029' {
			return ' '
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(text, "\ufffd")))
	return strings.TrimSpace(text)
}

// active matches the start of a mention, an issue reference or an HTML comment. Keywords such as
// "fixes" need no match, since they do nothing without a reference.
var active = regexp.MustCompile(`(?i)@\w|#\d|gh-\d|/(?:issues|pull|discussions)/\d|<!-`)

// inert returns text as one line of at most limit bytes. Zero-width spaces break up mentions and
// references, even for a bot that reads the raw text.
func inert(text string, limit int) string {
	for text = plain(text); active.MatchString(text); { // matches can overlap, as in @gh-1
		text = active.ReplaceAllStringFunc(text, func(s string) string {
			return s[:len(s)-1] + zeroWidthSpace + s[len(s)-1:]
		})
	}
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
	}
	return text
}

// manyBackticks matches runs of backticks so long that GitHub might not accept a code span's delimiter
// around them.
var manyBackticks = regexp.MustCompile("`{9,}")

// quote returns inert text as a code span, where markup means nothing.
func quote(text string) string {
	text = manyBackticks.ReplaceAllString(inert(text, maxQuote), "```…")
	if text == "" {
		return ""
	}
	delimiter := "`"
	for strings.Contains(text, delimiter) {
		delimiter += "`"
	}
	if delimiter != "`" {
		text = " " + text + " "
	}
	return delimiter + text + delimiter
}

// fit joins the lines that there is room for. It drops whole lines, so no code span is left open.
func fit(lines []string, room int) string {
	const note = "\n\n… and %d more lines."
	if all := strings.Join(lines, "\n"); len(all) <= room {
		return all
	}
	if room -= len(note) + 10; room < 0 {
		return ""
	}
	n := 0
	for ; len(lines[n]) < room; n++ {
		room -= len(lines[n]) + 1
	}
	return strings.Join(lines[:n], "\n") + fmt.Sprintf(note, len(lines)-n)
}

func redact(text, token string) string {
	if len(token) < 12 { // too short to be a real token, and it may be an ordinary word
		return text
	}
	return strings.ReplaceAll(text, token, "[token]")
}

// screen prints with the token redacted and control characters removed. All output goes through it.
type screen struct {
	stdout, stderr io.Writer
	token          string
}

func (s *screen) say(format string, args ...any) {
	fmt.Fprintln(s.stdout, redact(plain(fmt.Sprintf(format, args...)), s.token))
}

func (s *screen) warn(format string, args ...any) {
	fmt.Fprintln(s.stderr, "tenaz-mirror:", redact(plain(fmt.Sprintf(format, args...)), s.token))
}
