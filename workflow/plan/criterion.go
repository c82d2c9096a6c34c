package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tenaz/tenaz/workflow/text"
)

// proves is the kind of "[proves: req-name]", which is written like a hint but checks nothing.
const proves HintKind = "proves"

// hintWords are the words that may follow the opening bracket of a hint.
var hintWords = append(text.Strings(hintKinds), string(proves))

// parseCriterion reads the text after a checkbox.
func parseCriterion(text string) (c Criterion, errs []error) {
	start, words, err := findHints(text)
	if err != nil {
		errs = append(errs, err)
	}
	c.Text = words
	groups, err := splitGroups(text[start:])
	var proofs []string
	for _, g := range groups {
		if g.kind == proves {
			ids, err := names(squeeze(g.payload))
			if err != nil {
				errs = append(errs, fmt.Errorf("proves: %w", err))
			} else if len(ids) == 0 {
				errs = append(errs, errors.New(`proves names no requirement; write "[proves: req-name]"`))
			}
			proofs = append(proofs, ids...)
			continue
		}
		hint, err := parseHint(g)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s hint: %w", g.kind, err))
		}
		c.Hints = append(c.Hints, hint)
	}
	c.Proves = firstOfEach(proofs, func(id string) string { return id })
	if err != nil {
		errs = append(errs, err)
	}
	if len(c.Hints) == 0 && len(errs) == 0 {
		errs = append(errs, errors.New("the criterion has no hint; end it with one such as [shell: command], outside any backticks, or with [manual]"))
	}
	if hidden := hiddenHint(words); hidden != "" && len(errs) == 0 {
		errs = append(errs, fmt.Errorf("the hint at %s is in backticks or other markup, so it would never be checked; "+
			"remove the markup and put it at the end, or to mention it, write only its type, as in `[shell: …]`", quote(hidden)))
	}
	return c, errs
}

// label takes text that starts with "[". It returns the first word in lower case, and the rest.
func label(text string) (word, rest string) {
	text = trimLeft(text[1:])
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsLetter(r) || r == '-' || r == '_' })
	return strings.ToLower(text[:len(text)-len(rest)]), trimLeft(rest)
}

var bracketedURL = regexp.MustCompile(`^://[^\s\[\]]*\]`)

// opener returns the kind of hint that opens text, and what follows its colon.
func opener(text string) (kind HintKind, rest string, ok bool) {
	if !strings.HasPrefix(text, "[") {
		return "", "", false
	}
	word, rest := label(text)
	switch {
	case !slices.Contains(hintWords, word) || bracketedURL.MatchString(rest):
		return "", "", false
	case strings.HasPrefix(rest, ":"):
		return HintKind(word), rest[1:], true
	}
	return Manual, rest, word == string(Manual) && strings.HasPrefix(rest, "]") && !strings.HasPrefix(rest, "](")
}

// findHints returns the index at which the hints start, or len(text) if there are none, and the prose
// before them. The error reports prose that looks like a mistyped hint.
func findHints(text string) (start int, words string, err error) {
	var (
		kept        strings.Builder
		lastRun     = backtickRuns(text)
		lastComment = strings.LastIndex(text, "-->")
		brackets    proseBrackets
		// hidden is set if a code span includes the start of a hint but not its end.
		hidden bool
	)
	i := 0
	for i < len(text) {
		size := 1
		switch rest := text[i:]; {
		case strings.HasPrefix(rest, "<!--") && lastComment >= i+2:
			i += 2 + strings.Index(rest[2:], "-->") + len("-->")
			continue
		case rest[0] == '\\':
			size = min(2, len(rest))
		case rest[0] == '`':
			size = runLength(rest)
			if lastRun[size] > i {
				size = codeSpan(rest)
				hidden = hidden || cutsHint(rest[:size])
			}
		case rest[0] == '[':
			if _, _, ok := opener(rest); ok {
				size = 0
			} else if err == nil && apart(text, i) {
				err = misspelt(rest)
			}
			brackets.open = append(brackets.open, i)
		case rest[0] == ']':
			brackets.close(i)
		}
		if size == 0 {
			break
		}
		kept.WriteString(text[i : i+size])
		i += size
	}
	if err == nil && hidden && brackets.stray {
		err = errors.New("a lone backtick turns the start of a hint into a code span; close it before the hints")
	}
	if err == nil {
		err = brackets.checkEnd(text[:i])
	}
	return i, squeeze(kept.String()), err
}

// proseBrackets tracks the square brackets in a criterion's text before its hints.
type proseBrackets struct {
	open []int
	// pairs holds the start and end offsets of each outermost pair of brackets.
	pairs [][2]int
	stray bool
}

func (b *proseBrackets) close(i int) {
	if len(b.open) == 0 {
		b.stray = true
		return
	}
	start := b.open[len(b.open)-1]
	b.open = b.open[:len(b.open)-1]
	for len(b.pairs) > 0 && b.pairs[len(b.pairs)-1][0] > start {
		b.pairs = b.pairs[:len(b.pairs)-1]
	}
	b.pairs = append(b.pairs, [2]int{start, i + 1})
}

// checkEnd returns an error if the prose ends with brackets that look like a mistyped hint.
func (b *proseBrackets) checkEnd(text string) error {
	for _, pair := range slices.Backward(b.pairs) {
		if after := strings.TrimSpace(skipFiller(tidy(text[pair[1]:]))); after != "" && after != "and" {
			break
		}
		group := text[pair[0]:pair[1]]
		nearMiss := misspelt(group) != nil && strings.Contains(group, ": ")
		if err := meantAsHint(group); err != nil && (apart(text, pair[0]) || nearMiss) {
			return err
		}
		text = text[:pair[0]]
	}
	return nil
}

// apart reports whether the bracket at i is separate from the word before it, unlike the one in
// "a[i:j]".
func apart(text string, i int) bool {
	before := text[:i]
	return before == "" || trimRight(before) != before || strings.ContainsAny(before[i-1:], filler)
}

// cutsHint reports whether a code span ends in the middle of a hint.
func cutsHint(span string) bool {
	for i := range len(span) {
		if _, _, ok := opener(span[i:]); ok {
			return strings.Count(span, "[") > strings.Count(span, "]")
		}
	}
	return false
}

// misspelt returns an error if text starts with a bracket, a near miss of a hint type, and a colon.
func misspelt(text string) error {
	word, rest := label(text)
	if second, after := label("[" + rest[:min(len(rest), longestWord)]); second != "" {
		word, rest = word+" "+second, after
	}
	if !strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, "://") {
		return nil
	}
	if slices.Contains(modifiers, word) {
		return fmt.Errorf(`%s is a modifier, not a hint; move it inside the brackets of its hint, as in "[shell: command timeout:10m]"`, quote(word))
	}
	if near, ok := Nearest(word, hintWords); ok {
		return fmt.Errorf("unknown hint type %s; did you mean %s?", quote(word), quote(near))
	}
	return nil
}

// meantAsHint returns an error if a bracket group, in a place where a hint could be, looks like a
// mistyped hint.
func meantAsHint(text string) error {
	if err := misspelt(text); err != nil {
		return err
	}
	word, rest := label(text)
	near, ok := Nearest(word, hintWords)
	switch {
	case word == "" || bracketedURL.MatchString(rest):
		return nil
	case strings.HasPrefix(rest, ":"):
		return fmt.Errorf("unknown hint type %s; %s, or put prose in backticks", quote(word), Suggest(word, hintWords))
	case near == string(Manual):
		return fmt.Errorf(`%s is not a hint; did you mean "[manual]"? If it is prose, put it in backticks`, quote(text))
	case ok && (word == near || !strings.HasPrefix(rest, "]")):
		return fmt.Errorf(`%s is not a hint; did you mean "[%s: …]", with a colon?`, quote(text), near)
	}
	return nil
}
