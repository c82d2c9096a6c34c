package plan

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// filler is the punctuation that is allowed between and after hints.
const filler = ".,; "

// group is one pair of brackets at the end of a criterion: its kind, and the text after the colon.
type group struct {
	kind    HintKind
	payload string
}

// splitGroups splits the end of a criterion into its bracket groups. With an error, it returns the
// groups before the mistake.
//
// A bracket inside quotes should not end a hint, but a lone apostrophe must not join two hints into
// one. So the text is split both with and without regard to quotes, and the way that finds more hints
// wins.
func splitGroups(text string) ([]group, error) {
	quoted, quotedErr := split(text, true)
	if !strings.ContainsAny(text, `'"`) {
		return quoted, quotedErr
	}
	plain, plainErr := split(text, false)
	if plainErr == nil && (quotedErr != nil || len(plain) > len(quoted)) {
		return plain, plainErr
	}
	return quoted, quotedErr
}

func split(text string, heedQuotes bool) (groups []group, err error) {
	for text != "" {
		kind, rest, ok := opener(text)
		if !ok {
			return groups, afterHint(text)
		}
		var end int
		switch {
		case kind == Grep || kind == NoGrep:
			end = grepCloser(rest)
		case kind == Shell && heedQuotes:
			end = closer(rest, `'"`)
		case kind == HTTP && heedQuotes:
			end = closer(rest, `"`)
		default:
			end = closer(rest, "")
		}
		if end < 0 {
			return groups, fmt.Errorf(`%s is never closed; end it with "]", and write a lone bracket inside it as \[ or '['`, quote(text))
		}
		groups = append(groups, group{kind, strings.TrimSpace(rest[:end])})
		text = skipFiller(rest[end+1:])
		for strings.HasPrefix(text, "<!--") {
			_, after, closed := strings.Cut(text[2:], "-->")
			if !closed {
				return groups, fmt.Errorf(`the comment %s is not closed within the criterion; end it with "-->"`, quote(text))
			}
			text = skipFiller(after)
		}
	}
	return groups, nil
}

func afterHint(text string) error {
	if text[0] == '[' {
		if err := meantAsHint(text); err != nil {
			return err
		}
	}
	return fmt.Errorf("a hint is followed by %s; hints end a criterion, so move that text before them, "+
		"or put brackets that are only prose in backticks", quote(text))
}

func skipFiller(text string) string {
	return strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(filler, r) })
}

// closer returns the index of the "]" that ends a payload, or -1. Brackets that
// are escaped, or between any of the given quotes, do not count.
func closer(text, quotes string) int {
	depth, inside := 0, byte(0)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && inside != '\'':
			i++
		case inside != 0:
			if c == inside {
				inside = 0
			}
		case strings.IndexByte(quotes, c) >= 0:
			inside = c
		case c == '#' && i > 0 && text[i-1] == ' ':
			quotes = "" // In a shell comment, an apostrophe does not start a quotation.
		case quotedAlone(text, i):
		case c == '[':
			depth++
		case c == ']' && depth == 0:
			return i
		case c == ']':
			depth--
		}
	}
	return -1
}

func quotedAlone(text string, i int) bool {
	return i > 0 && i+1 < len(text) && text[i-1] == text[i+1] && (text[i-1] == '\'' || text[i-1] == '"')
}

// grepCloser is like closer, for a payload of the form "PATTERN in FILE". The brackets in a pattern
// need not balance, so it also uses the " in FILE" part to find the end.
func grepCloser(text string) int {
	depth, escaped := 0, 0
	inFile, fileDepth := false, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			if i++; strings.HasPrefix(text[i:], "[") {
				escaped++
			}
		case c == 'i' && standsAlone(text, i, "in"):
			inFile, fileDepth = true, 0
		case c == '[':
			depth++
			fileDepth++
			if strings.HasPrefix(text[i:], "[^]") {
				i += 2
			}
		case c != ']' || quotedAlone(text, i):
		case depth > 0 && inFile && fileDepth == 0 && endsHint(text[i+1:]):
			return i
		case depth > 0:
			depth--
			fileDepth--
		case escaped > 0 && !inFile && !endsHint(text[i+1:]):
			escaped--
		default:
			return i
		}
	}
	return -1
}

// endsHint reports whether rest is what may follow a hint.
func endsHint(rest string) bool {
	rest = skipFiller(rest)
	_, _, ok := opener(rest)
	return ok || rest == "" || strings.HasPrefix(rest, "<!--")
}

// standsAlone reports whether word is at i, with a space of any kind on each side.
func standsAlone(text string, i int, word string) bool {
	rest, ok := strings.CutPrefix(text[i:], word)
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	after, _ := utf8.DecodeRuneInString(rest)
	return ok && unicode.IsSpace(before) && unicode.IsSpace(after)
}
