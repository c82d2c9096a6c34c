package plan

import (
	"regexp"
	"slices"
	"strings"
)

// This file finds checks that are written in a part of a Voyage document where they would never run.
// Text that is plainly a check is an error, and text that may be prose is a warning.

var (
	checksLike = regexp.MustCompile(`verif|criteria|acceptance|regression|end.to.end`)
	// checksTitle matches the section names that can only mean a list of checks.
	checksTitle = regexp.MustCompile(`^(?:verification|verify|acceptance|success criteria|definition of done|regression|end.to.end|e2e)` +
		`(?: (?:criteria|tests?|checks?))?$`)
	// commandLike matches text that starts with a well-known program, or has a shell operator or an
	// option.
	commandLike = regexp.MustCompile(`^(?:\$ )?(?:\w+=\S* )*` +
		`(?:(?:npm|npx|pnpm|yarn|node|jest|vitest|pytest|python3?|uv|cargo|go|make|bash|sh|git|curl|grep) |` +
		`\./|/bin/)| (?:&&|\|\|?) | --?[a-z]`)
	runVerb    = regexp.MustCompile("(?i)\\b(?:run|execute):? `")
	innerLabel = regexp.MustCompile(`(?i)(?:\b|_)(verify|regression|end.to.end)[*_]*:`)
	labelCell  = regexp.MustCompile(`(?i)\|[ *_]*(?:verify|regression|end.to.end)[ *_]*\|`)
	tableRule  = regexp.MustCompile(`^:?-+:? ?\|[-:| ]+$`)
	underline  = regexp.MustCompile(`^ {0,3}(?:-{2,}|={2,})$`)
)

// aside is a passage whose title suggests a list of checks, but whose commands are never run.
type aside struct {
	title string
	// declared means that the title can only mean a list of checks, as "Acceptance criteria" does.
	declared bool
	// bullet is the line of the title, if the title is a list item.
	bullet *line
}

func asideOf(title string) aside {
	name := sectionName(title)
	if declared := checksTitle.MatchString(name); declared || checksLike.MatchString(name) {
		return aside{title: title, declared: declared}
	}
	return aside{}
}

// isCommand reports whether text reads as a command, runnable or not.
func isCommand(text string) bool { return runnable(text) || commandLike.MatchString(text) }

func mentionsCommand(text string) bool {
	return slices.ContainsFunc(spans(text), isCommand) || runVerb.MatchString(text)
}

// underlined reports whether l is a title of checks with a line of - or = under it. If so, it consumes
// that line.
func (v *voyage) underlined(l line) bool {
	if l.fenced || len(v.lines) == 0 || !underline.MatchString(v.lines[0].text) || !checksTitle.MatchString(sectionName(tidy(l.text))) {
		return false
	}
	v.take()
	return true
}

// readUnlisted reads a line that is in the section of checks, but is not an item of its list.
func (v *voyage) readUnlisted(l line, item string) {
	const advice = "give each command a bullet of its own, in single backticks"
	switch {
	case strings.HasPrefix(item, "|") || tableRule.MatchString(item):
		v.add(refused(l.number, "", item, "a table is never run; "+advice))
		for len(v.lines) > 0 && !v.lines[0].fenced && strings.HasPrefix(trimLeft(v.lines[0].text), "|") {
			v.take()
		}
	case item != "" && spans(item) == nil && (l.indent() >= 4 || runnable(item)):
		v.add(refused(l.number, "", item, "an indented or bare command is never run; "+advice))
	case mentionsCommand(item) || strings.HasPrefix(item, "`"):
		v.add(refused(l.number, "", item, "it is not an item of the list; start the line with \"- \""))
	case spans(item) != nil || commandLike.MatchString(item):
		v.keep(l)
		v.warn(uncheckedCommand, l.number, "this line is never run; if it is a check, %s", advice)
	case hiddenHint(item) != "":
		v.fail(l.number, bracketsInVoyage, verifyForm, taskForm)
	default:
		v.keep(l)
	}
}

// readProse adds a line to the agent's instructions, and reports it if it seems meant as a check.
func (v *voyage) readProse(l line, item string, listed bool, role Role) {
	v.keep(l)
	v.checkStrayKey(l)
	if b := v.unread.bullet; b != nil && l.indent() <= b.indent() {
		v.unread = aside{}
	}
	hasSpan, inBackticks := spans(item) != nil, strings.HasPrefix(item, "`")
	switch start, _, _ := findHints(item); {
	case checksTitle.MatchString(sectionName(item)):
		v.unread = asideOf(item)
		if listed {
			v.unread.bullet = &l
		}
	case listed && start < len(item):
		v.fail(l.number, bracketsInVoyage, verifyForm, taskForm)
	case v.plan.Format == VoyagePlan && v.innerCheck(l, item, 0):
	case v.unread.title != "" && (mentionsCommand(item) || runnable(item) || (listed && hasSpan) || (l.indent() >= 4 && isCommand(item))):
		onlySpan := inBackticks && len(spans(item)) == 1 && strings.HasSuffix(item, "`")
		v.unreadCheck(l, !hasSpan || (listed && (mentionsCommand(item) || onlySpan)))
	case v.task != nil && hiddenHint(item) != "":
		v.warn(uncheckedCommand, l.number, bracketsInVoyage, verifyForm, taskForm)
	case (role != "" || labelCell.MatchString(item)) && mentionsCommand(item),
		v.task != nil && !listed && l.indent() > 0 && inBackticks && showsCommand(item):
		v.warn(uncheckedCommand, l.number, "this line is never run; "+
			"if it is a check, make it a labelled line of a step, or an item of the list of criteria")
	}
}

// warnOfFence reports a command in a code fence that directly follows a step's check.
func (v *voyage) warnOfFence() {
	if len(v.lines) > 1 && v.lines[0].fenced && isCommand(trimLeft(v.lines[1].text)) {
		v.warn(uncheckedCommand, v.lines[1].number, "a code fence is never run; if this is a check, write %s", verifyForm)
	}
}

// unreadCheck reports a problem for a command under a title that suggests checks but whose commands never run.
// plain means that the line is the command itself, and does not just mention it.
func (v *voyage) unreadCheck(l line, plain bool) {
	advice := "make it a bullet under \"## Success Criteria\""
	if v.plan.Format == VoyagePlan {
		advice = "write " + verifyForm + " in a step, or make it a bullet under \"## Verification\""
	}
	if plain && v.unread.declared {
		v.fail(l.number, "nothing under %s is run; %s", quote(v.unread.title), advice)
	} else {
		v.warn(uncheckedCommand, l.number, "nothing under %s is run; if this is a check, %s", quote(v.unread.title), advice)
	}
}

// innerCheck reports a problem, and returns true, if a label such as "Verify:" and a code span are in the middle
// of a line. The parameter after is how many backticks must come before a label for it to count.
func (v *voyage) innerCheck(l line, text string, after int) bool {
	ticks, seen := 0, 0
	for _, m := range innerLabel.FindAllStringSubmatchIndex(text, 8) {
		ticks, seen = ticks+strings.Count(text[seen:m[0]], "`"), m[0]
		rest := text[m[1]:]
		if m[0] == 0 || ticks < after || ticks%2 == 1 || spans(rest) == nil {
			continue
		}
		if label := text[m[2]:m[3]]; mentionsCommand(rest) {
			v.fail(l.number, "\"%s:\" in the middle of a line is never checked; start a line of its own with it", label)
		} else {
			v.warn(uncheckedCommand, l.number, "\"%s:\" in the middle of a line is never checked; "+
				"if it is a check, start a line of its own with it", label)
		}
		return true
	}
	return false
}
