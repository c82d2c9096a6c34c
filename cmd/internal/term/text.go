package term

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"mvdan.cc/sh/v3/syntax"
)

// Clean takes out of foreign text all that a terminal would act on, keeping
// line breaks and tabs.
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

// Plural writes a count with its noun.
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Few lists the first of many items, and counts the rest.
func Few(items []string) string {
	if more := len(items) - mostListed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:mostListed], ", "), more)
	}
	return strings.Join(items, ", ")
}

// style is an SGR code.
type style string

const (
	normal style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)
