package plan

import (
	"html"
	"regexp"
	"slices"
	"strings"
)

// This file reports hints and keys that are written where the parser does not read them. One that was
// clearly meant to count is an error, and one that may be prose is a warning.

// unreadKey is the family of warnings about a key, such as Effort, in a place where it has no effect.
const unreadKey Family = "unread-key"

var (
	// styling matches backslash escapes and HTML tags, which may be anywhere in a hint or a key.
	styling = regexp.MustCompile(`(?i)\\|</?(?:b|i|u|em|strong|code|kbd|tt|span|p|li)>`)
	// anyHint matches the start of a hint that takes a payload, in any markup.
	anyHint = regexp.MustCompile("(?i)[\\[［【][\\s*_`]*(shell|http|file[ _-](?:exists|absent)|(?:no[ _-])?grep|symbol|references|callers)[\\s*_`]*[:：]")
	// noPayload matches the rest of a hint that is only being mentioned, as in "[shell: …]".
	noPayload = regexp.MustCompile(`^\s*(?:…|\.\.\.)?\s*\]`)
	// anyKey matches a line with a key in any markup. Its groups are the key, the separator and the
	// value.
	anyKey = regexp.MustCompile("(?i)^[^a-z]*(?:x\\] [^a-z]*)?(" + strings.ReplaceAll(strings.Join(keys, "|"), "-", "[ _-]") +
		")(?: (?:files?|paths?|globs?|tasks?))?([*_`]* ?[:=|](?:[*_`]+(?: |$))?|\\*\\* |[*_`]*$)(.*)")

	pathLike  = regexp.MustCompile(`\w/|/\w|\*|\.[A-Za-z]\w|\w\w\.[a-z]|^[A-Z]\w+file$`)
	labelLike = regexp.MustCompile(`^[a-z0-9][a-z0-9:_-]*$`)
)

// hiddenHint looks for a hint in any markup, even a code span. It returns the text from there on, or
// "".
func hiddenHint(text string) string {
	if !strings.ContainsAny(text, "[［【&") {
		return ""
	}
	text = styling.ReplaceAllString(html.UnescapeString(text), "")
	for _, m := range anyHint.FindAllStringSubmatchIndex(text, -1) {
		rest := text[m[1]:]
		// Without " in FILE", text such as "[symbol: string]" is TypeScript code and not a hint.
		code := HintKind(strings.ToLower(text[m[2]:m[3]])).Structural() && !strings.Contains(rest[:min(len(rest), 4*longestWord)], " in ")
		if !code && !noPayload.MatchString(rest) && !strings.HasPrefix(rest, "//") {
			return text[m[0]:]
		}
	}
	return ""
}

// refuseHint reports a hint that is under Acceptance Criteria but not part of a criterion.
func (p *parser) refuseHint(l line) {
	text := l.text
	if !l.fenced {
		text = tidy(text)
	}
	start, _, err := findHints(text)
	// In a table or a code fence, "[manual]" is meant as a hint. Elsewhere it may be prose.
	signOff := (l.fenced || strings.HasPrefix(text, "|")) && strings.Contains(strings.ToLower(text), "[manual]")
	if (!l.fenced && (start < len(text) || err != nil)) || signOff || hiddenHint(text) != "" {
		p.task.attempted = true
		p.fail(l.number, "this hint belongs to no criterion, so it would never be checked; "+
			"write %s with no markup around the hint, or move an example to the Description", criterionForm)
	}
}

// checkProse reports a line outside the criteria that looks like a hint or a key.
func (p *parser) checkProse(l line) {
	p.checkStrayKey(l)
	if p.plan.Format != "" || !strings.Contains(l.text, "[") {
		return
	}
	item, listed := itemText(strings.TrimLeft(l.text, "> \t"))
	start, _, _ := findHints(item)
	bare := hiddenHint(item[start:]) != ""
	const advice = `move it under "### Acceptance Criteria" as a checkbox, or into a code fence if it is an example`
	switch {
	case p.task == nil:
		if (bare && listed) || (strings.HasPrefix(item, "|") && hiddenHint(item) != "") {
			p.warn(uncheckedCommand, l.number, "this hint is in no task, and is never checked; "+advice)
		}
	case bare && listed && p.section != inDescription:
		p.fail(l.number, "this hint would never be checked; "+advice)
	case bare, p.section == inNotes && hiddenHint(item) != "":
		p.warn(uncheckedCommand, l.number, "this hint is only prose here, and is never checked; "+advice)
	}
}

// checkStrayKey reports a line that looks like a key, such as Frozen, but is out of place or hidden by markup.
// It is an error if the line lists files or tasks that the task's real key lacks.
func (p *parser) checkStrayKey(l line) {
	if _, bulleted := cutBullet(l.text); l.indent() > 3 && !bulleted {
		return // The line is in an indented code block.
	}
	m := anyKey.FindStringSubmatch(styling.ReplaceAllString(tidy(l.text), ""))
	if m == nil {
		return
	}
	key, value := keyName(m[1]), strings.Trim(m[3], " |")
	if value == "" {
		next, _ := p.upcoming()
		value, _ = itemText(next.text)
	}
	items, _ := names(value)
	binding := slices.Contains([]string{keyFrozen, keyDependsOn, keySupersedes}, key) && len(items) > 0
	switch {
	case binding && p.task != nil && p.task.lists(key, items):
	case p.plan.Format != "":
		if binding && looksLikeItem(key, items[0]) {
			p.fail(l.number, "%s has no effect in a Voyage document; remove the line, or head the tasks with %s", key, taskForm)
		}
	case binding && looksLikeItem(key, items[0]):
		p.fail(l.number, "%s has no effect here; write \"**%[1]s**: …\" directly under its task's heading, "+
			"or put the line in a code fence if it is an example", key)
	case p.task != nil && len(items) > 0 && strings.ContainsAny(m[2], ":=|") && (p.section == inMetadata || strings.Contains(m[2], "**")):
		p.warn(unreadKey, l.number, "%s is only prose here; if it should count, write \"**%[1]s**: …\" directly under the task's heading", key)
	}
}

// lists reports whether the task's key has all of the items.
func (t *draft) lists(key string, items []string) bool {
	return !slices.ContainsFunc(items, func(item string) bool { return !t.listed[keyItem{key, item}] })
}

// looksLikeItem reports whether a word is more likely an item of a key's list than prose.
func looksLikeItem(key, word string) bool {
	switch key {
	case keyFrozen, keyMayChange:
		return pathLike.MatchString(word)
	case keyDependsOn, keySupersedes:
		return strings.HasPrefix(word, "task-")
	}
	return labelLike.MatchString(word)
}

// refuseLooseItems reports a line after a key's list that looks like more items but is not read as
// part of it.
func (p *parser) refuseLooseItems(key string) {
	next, at := p.upcoming()
	if next.fenced && at+1 < len(p.lines) {
		next = p.lines[at+1]
	}
	text, _ := itemText(strings.TrimLeft(next.text, "> \t"))
	if _, _, keyed := cutKey(text); keyed || isRule(text) {
		return
	}
	items, err := names(text)
	if err == nil && len(items) > 0 && !slices.ContainsFunc(items, func(item string) bool { return !looksLikeItem(key, item) }) {
		p.fail(next.number, `%s is not part of the %s list above it; add it to that line after a comma, `+
			`or put a "### Description" heading before it`, quote(text), key)
	}
}
