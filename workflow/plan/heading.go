package plan

import (
	"regexp"
	"strings"

	"github.com/samber/lo"
)

// heading returns the level and tidied text of a heading; level 0 is no heading.
func (l line) heading() (level int, text string) {
	marked := trimLeft(l.text)
	rest := strings.TrimLeft(marked, "#")
	level = len(marked) - len(rest)
	if level == 0 || level > 6 || l.fenced || l.indent() > 3 || (rest != "" && trimLeft(rest) == rest) {
		return 0, ""
	}
	text = tidy(rest)
	if bare := strings.TrimRight(text, "#"); strings.HasSuffix(bare, " ") {
		text = trimRight(bare)
	}
	return level, text
}

const (
	taskForm = `"## Task: task-id — Title"`
	dash     = `(?: ?(?:—|–|:)| --?(?: |$))`
)

var (
	taskID      = regexp.MustCompile(`^task-[a-z0-9-]+$`)
	taskHeading = regexp.MustCompile(`^(?i:task) ?: ?([^ :—–]+)` + dash + ` ?(.+)$`)
	prdTitle    = regexp.MustCompile(`^(?i:prd)(?:` + dash + ` ?|$)`)

	anyTaskID = regexp.MustCompile(`task-[a-z0-9-]*[a-z0-9]`)
	// labelledID matches a word, which may be a misspelling of "Task", followed by a task id.
	labelledID = regexp.MustCompile(`(?i)^[^a-z]*([a-z]+)[*_]*( ?:[*_]* ?| | [-–—] )\W?task-[\w-]+\W?(` + dash + `)?`)
	// taskLike matches the start of a level 2 heading that can only have been meant as a task.
	taskLike = regexp.MustCompile(`^[*_]*(?:(?i:task)[*_]*(?: ?:|[ -]#?\d+(?:` + dash + `|\.|$))|task-[a-z0-9-]+` + dash + `)`)
)

func isTaskHeading(text string) bool {
	level, text := line{text: text}.heading()
	return level == 2 && taskHeading.MatchString(text)
}

// nearTaskHeading reports whether l looks like a mistyped task heading. next is the following line
// that is not blank.
func nearTaskHeading(l, next line) bool {
	if _, bulleted := cutBullet(l.text); bulleted || l.indent() > 3 || !strings.Contains(strings.ToLower(l.text), "task") {
		return false
	}
	if key, _, ok := cutKey(l.text); ok && keyName(key) != "" {
		return false
	}
	level, text := l.heading()
	if level == 2 && taskLike.MatchString(text) {
		return true
	}
	hashed := strings.HasPrefix(trimLeft(l.text), "#")
	key, _, _ := cutKey(next.text)
	keyed := !next.fenced && strings.Contains(next.text, ":") && (keyName(key) == keyEffort || keyName(key) == keyDependsOn)
	if !hashed && !keyed {
		return false
	}
	if m := labelledID.FindStringSubmatch(tidy(l.text)); m != nil {
		_, near := Nearest(m[1], []string{"task"})
		if near && (strings.Contains(m[2], ":") || m[3] != "") {
			return true
		}
	}
	return level > 1 && keyed
}

// section is a part of a PRD, which decides how a line is read.
type section string

const (
	inBackground   section = "background"
	inMetadata     section = "metadata"
	inRequirements section = "Requirements"
	inDescription  section = "Description"
	inCriteria     section = "Acceptance Criteria"
	// inNotes is the text under any other heading after a task's criteria.
	inNotes section = "notes"
)

// sectionNamed returns the section that the text of a level 3 heading names, if any.
func sectionNamed(text string) (section, bool) {
	text = strings.Trim(text, "*_: ")
	named := []section{inRequirements, inDescription, inCriteria}
	return lo.Find(named, func(s section) bool { return strings.EqualFold(text, string(s)) })
}
