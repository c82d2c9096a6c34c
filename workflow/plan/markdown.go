package plan

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// cutBullet returns text without its indentation and list marker.
func cutBullet(text string) (rest string, bulleted bool) {
	text = trimLeft(text)
	marks := "-*+•"
	rest = strings.TrimLeft(text, "0123456789")
	if rest != text {
		marks = ".)"
	}
	mark, size := utf8.DecodeRuneInString(rest)
	if size == 0 || !strings.ContainsRune(marks, mark) {
		return text, false
	}
	rest = rest[size:]
	if _, boxed := cutBox(rest); !boxed && trimLeft(rest) == rest {
		return text, false
	}
	return trimLeft(rest), true
}

// cutBox returns text without the checkbox that starts it.
func cutBox(text string) (rest string, boxed bool) {
	if rest, ok := strings.CutPrefix(text, "["); ok {
		rest = trimLeft(rest)
		if rest != "" && (rest[0] == 'x' || rest[0] == 'X') {
			rest = trimLeft(rest[1:])
		}
		if rest, ok = strings.CutPrefix(rest, "]"); ok {
			return trimLeft(rest), true
		}
	}
	return text, false
}

// isRule reports whether text is a horizontal rule.
func isRule(text string) bool {
	text = trimLeft(text)
	if text == "" || !strings.ContainsAny(text[:1], "-*_") {
		return false
	}
	return strings.Trim(text, text[:1]+" ") == "" && strings.Count(text, text[:1]) >= 3
}

// tidy removes HTML comments and collapses whitespace. Do not use it on a hint's payload, which must
// stay exact.
func tidy(text string) string {
	var kept strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "<!--")
		_, after, closed := strings.Cut(rest, "-->")
		if !opened || !closed {
			break
		}
		kept.WriteString(before)
		if strings.HasSuffix(before, "`") && strings.HasPrefix(after, "`") {
			kept.WriteString(text[len(before) : len(text)-len(after)])
		}
		text = after
	}
	return squeeze(kept.String() + text)
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func trimLeft(text string) string { return strings.TrimLeftFunc(text, unicode.IsSpace) }

func trimRight(text string) string { return strings.TrimRightFunc(text, unicode.IsSpace) }

func runLength(text string) int { return len(text) - len(strings.TrimLeft(text, "`")) }

// backtickRuns maps each length of a run of backticks to where the last one starts.
func backtickRuns(text string) map[int]int {
	last := map[int]int{}
	for i := 0; i < len(text); i++ {
		if n := runLength(text[i:]); n > 0 {
			last[n] = i
			i += n
		}
	}
	return last
}

// codeSpan returns the length of the code span that opens text.
func codeSpan(text string) int {
	want := runLength(text)
	for i := want; i < len(text); i++ {
		n := runLength(text[i:])
		if n == want {
			return i + n
		}
		i += n
	}
	return len(text)
}

// spans returns the contents of the code spans in text.
func spans(text string) (found []string) {
	last := backtickRuns(text)
	for i := 0; i < len(text); i++ {
		n := runLength(text[i:])
		if n > 0 && last[n] > i {
			size := codeSpan(text[i:])
			found = append(found, strings.TrimSpace(text[i+n:max(i+n, i+size-n)]))
			n = size
		}
		i += max(n-1, 0)
	}
	return found
}
