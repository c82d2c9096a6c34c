package plan

import (
	"regexp"
	"strings"
)

const criterionForm = `"- [ ] what holds [shell: command]"`

// wrapped consumes the continuation lines of the list item that starts on first. It returns text
// joined with them, and all of the item's lines. A line that is not indented continues the item only
// if the item does not yet end in a bracket.
func (p *parser) wrapped(first line, text string) (string, []line) {
	parts, lines := []string{text}, []line{first}
	for len(p.lines) > 0 {
		next, last := p.lines[0], parts[len(parts)-1]
		rest, bulleted := cutBullet(next.text)
		_, boxed := cutBox(rest)
		_, _, keyed := cutKey(next.text)
		level, _ := next.heading()
		if next.blank() || next.fenced || bulleted || level > 0 || isRule(next.text) {
			break
		}
		ended := strings.HasSuffix(strings.TrimSuffix(tidy(last), "."), "]")
		if next.indent() == 0 && (ended || boxed || keyed || next.text[0] == '#') {
			break
		}
		// Drop a backslash that only marks a continued line, or it would escape the space that joins
		// them.
		parts[len(parts)-1] = strings.TrimSuffix(last, ` \`)
		parts, lines = append(parts, rest), append(lines, p.take())
	}
	return strings.Join(parts, " "), lines
}

// readAside reads prose outside a Description. A checkbox with a hint there is reported as a misplaced
// criterion.
func (p *parser) readAside(l line) {
	item, _ := cutBullet(l.text)
	item, boxed := cutBox(item)
	if !boxed {
		p.checkProse(l)
		p.keep(l)
		return
	}
	text, lines := p.wrapped(l, item)
	if start, _, _ := findHints(text); start < len(text) {
		p.fail(l.number, `this criterion would never be checked; move it under a task's "### Acceptance Criteria", or into a code fence if it is an example`)
	} else {
		p.checkProse(l)
	}
	for _, l := range lines {
		p.keep(l)
	}
}

// misplacedKey reports an error, and returns true, if l is a key such as Effort below the task's
// metadata.
func (p *parser) misplacedKey(l line) bool {
	key, _, _ := cutKey(l.text)
	name := keyName(key)
	if name != "" {
		p.fail(l.number, "%s has no effect here; move it directly under its task's heading, %s", name, taskForm)
	}
	return name != ""
}

var requirementItem = regexp.MustCompile("^[*`]*([A-Za-z0-9][\\w.-]*)(?:[*`]* ?:|:[*`]+) (.+)$")

func (p *parser) readRequirement(l line) {
	item, bulleted := cutBullet(l.text)
	if isRule(l.text) || p.misplacedKey(l) {
		return
	}
	if _, boxed := cutBox(item); !bulleted && !boxed {
		p.checkProse(l)
		p.keep(l)
		return
	}
	t := p.task
	text, _ := p.wrapped(l, item)
	m := requirementItem.FindStringSubmatch(tidy(text))
	switch start, _, _ := findHints(text); {
	case hiddenHint(text[start:]) != "":
		p.fail(l.number, "a hint on a requirement would never be checked; write %s among the criteria, "+
			"or put it in backticks if it is an example", criterionForm)
	case m == nil:
		p.fail(l.number, `a requirement needs an id and a text; write "- req-name: what must hold"`)
	case t.requirements[m[1]] != 0:
		p.fail(l.number, "requirement %s is already given on line %d; rename one of the two", quote(m[1]), t.requirements[m[1]])
	default:
		t.requirements[m[1]] = l.number
		t.Requirements = append(t.Requirements, Requirement{ID: m[1], Text: m[2], Line: l.number})
	}
}

func (p *parser) readCriterion(l line) {
	item, bulleted := cutBullet(l.text)
	item, boxed := cutBox(item)
	if isRule(l.text) || (!boxed && p.misplacedKey(l)) {
		return
	}
	if !bulleted && !boxed {
		p.refuseHint(l)
		p.checkStrayKey(l)
		p.keep(l)
		return
	}
	p.task.attempted = true
	text, _ := p.wrapped(l, item)
	if !boxed {
		p.fail(l.number, "a plain bullet among the criteria would never be checked; write %s, or move it to the Description", criterionForm)
		return
	}
	c, errs := parseCriterion(text)
	for _, err := range errs {
		p.fail(l.number, "%v", err)
	}
	if strings.HasSuffix(strings.ToLower(c.Text), "`[manual]`") && len(errs) == 0 && !c.Manual() {
		p.warn(uncheckedCommand, l.number, "[manual] in backticks is only prose, so nobody is asked to sign this off; "+
			"remove the backticks, or if it is prose, put a word after it")
	}
	c.Line = l.number
	p.task.Criteria = append(p.task.Criteria, c)
}

func (p *parser) checkProofs() {
	t := p.task
	known := func() (ids []string) {
		for _, r := range t.Requirements {
			ids = append(ids, r.ID)
		}
		return ids
	}
	for _, c := range t.Criteria {
		for _, id := range c.Proves {
			if t.requirements[id] == 0 {
				advice := p.suggest(id, known, `list it under this task's "### Requirements"`)
				p.fail(c.Line, "proves %s, which is no requirement of this task; %s", quote(id), advice)
			}
		}
	}
}
