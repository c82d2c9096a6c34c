package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
)

const (
	// MaxBytes is the size of the largest PRD.
	MaxBytes = 16 << 20
	maxTasks = 50_000
)

// Parse reads a PRD or Voyage document and returns all of its problems, sorted by line. If there are
// any, the plan is incomplete and must not be run.
func Parse(source []byte) (Plan, []Problem) {
	if len(source) > MaxBytes {
		return tooLarge(1, "the PRD is over the limit of 16 MiB")
	}
	p := parser{section: inBackground}
	texts, ok := p.decode(source)
	if !ok {
		return Plan{}, p.problems
	}
	p.lines = p.scan(texts)
	p.plan.Format = shape(p.lines)
	if p.plan.Format == "" {
		p.readPRD()
	} else {
		p.readVoyage()
	}
	slices.SortStableFunc(p.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return p.plan, p.problems
}

func tooLarge(number int, message string) (Plan, []Problem) {
	return Plan{}, []Problem{{Family: overLimit, Line: number, Message: message + "; split it into several"}}
}

func (p *parser) readPRD() {
	for len(p.lines) > 0 {
		p.read(p.take())
		if p.task != nil && len(p.plan.Tasks) == maxTasks {
			p.plan, p.problems = tooLarge(p.task.Line, "the PRD is over the limit of 50,000 tasks")
			return
		}
	}
	p.closeTask()
	p.plan.Background = p.background.text()
	if len(p.plan.Tasks) == 0 {
		p.fail(1, "the PRD has no task; start one with a heading such as %s", taskForm)
	}
	p.checkGraph()
	p.checkSupersedes()
}

type parser struct {
	// lines holds the lines that have not been read yet.
	lines    []line
	plan     Plan
	problems []Problem

	section    section
	background prose
	// unclosedFence is set once an unclosed code fence has been reported. The hints inside it are then
	// not reported one by one.
	unclosedFence bool
	// titled is set once a "# PRD:" heading has been read.
	titled bool
	// task is the task being read, or nil between tasks.
	task *draft
	// keyLines holds the line of each key of each task.
	keyLines    []map[string]int
	suggestions int
}

// draft is a task that is still being read.
type draft struct {
	Task
	description prose
	// keys, requirements and criteriaLine hold line numbers, for reporting duplicates.
	keys         map[string]int
	requirements map[string]int
	criteriaLine int
	// listed holds the items of the task's list-valued keys, such as Frozen.
	listed map[keyItem]bool
	// attempted is set once the task has anything that looks like a criterion, even a malformed one.
	attempted bool
}

type keyItem struct{ key, item string }

func (p *parser) fail(number int, format string, args ...any) {
	p.problems = append(p.problems, p.problem(Grammar, number, fmt.Sprintf(format, args...)))
}

func (p *parser) warn(family Family, number int, format string, args ...any) {
	p.plan.Warnings = append(p.plan.Warnings, p.problem(family, number, fmt.Sprintf(format, args...)))
}

func (p *parser) problem(family Family, number int, message string) Problem {
	problem := Problem{Family: family, Line: number, Message: message}
	if p.task != nil {
		problem.Task = p.task.ID
	}
	return problem
}

func (p *parser) take() line {
	l := p.lines[0]
	p.lines = p.lines[1:]
	return l
}

// upcoming returns the next line that is not blank, and its index.
func (p *parser) upcoming() (line, int) {
	l, i, _ := lo.FindIndexOf(p.lines, func(l line) bool { return !l.blank() })
	return l, max(i, 0)
}

// keep adds a line to the text for the agent's prompt: the task's description, or the background.
func (p *parser) keep(l line) {
	if p.task == nil {
		p.background.add(l)
	} else {
		p.task.description.add(l)
	}
}

func (p *parser) read(l line) {
	if l.fenced && p.section == inCriteria && !p.unclosedFence {
		p.refuseHint(l)
	}
	if l.fenced || l.blank() {
		p.keep(l)
		return
	}
	if l.text[0] == '\x1b' && p.section != inDescription {
		p.fail(l.number, "this line starts with a terminal colour code, which hides what it is; remove the code, or put the line in a code fence")
	}
	if p.readHeading(l) {
		return
	}
	switch p.section {
	case inMetadata:
		p.readMetadata(l)
	case inRequirements:
		p.readRequirement(l)
	case inCriteria:
		p.readCriterion(l)
	case inDescription:
		p.checkProse(l)
		p.keep(l)
	case inBackground, inNotes:
		p.readAside(l)
	}
}

// readHeading reads l if it is a heading or a mistyped task heading, and reports whether it was.
func (p *parser) readHeading(l line) bool {
	level, text := l.heading()
	if level == 2 {
		if m := taskHeading.FindStringSubmatch(text); m != nil {
			p.openTask(l, strings.Trim(m[1], "`"), m[2])
			if !taskID.MatchString(string(p.task.ID)) {
				p.fail(l.number, `%s is not a task id; write "task-" and then lower-case letters, digits and hyphens`, quote(m[1]))
			}
			if start, _, _ := findHints(m[2]); hiddenHint(m[2][start:]) != "" {
				p.warn(uncheckedCommand, l.number, "a hint in a title is never checked; write %s among the criteria", criterionForm)
			}
			return true
		}
	}
	if next, _ := p.upcoming(); nearTaskHeading(l, next) {
		// Open the task anyway, so that each of its lines is not reported as a further problem.
		p.openTask(l, anyTaskID.FindString(l.text), "")
		p.fail(l.number, "%s is not quite a task heading; write %s, or reword it if it is none", quote(l.text), taskForm)
		return true
	}
	if level == 0 {
		return false
	}
	if p.section == inCriteria && level > 2 {
		p.refuseHint(l)
	}
	p.checkStrayKey(l)
	switch {
	case p.task != nil:
		p.readTaskHeading(l, level, text)
	case level == 1 && len(p.plan.Tasks) == 0 && !p.titled && prdTitle.MatchString(text):
		p.plan.Title, p.titled = prdTitle.ReplaceAllString(text, ""), true
		p.background = prose{} // text above the title is not background
	case level == 1 && len(p.plan.Tasks) == 0 && !p.titled && p.plan.Title == "":
		p.plan.Title = text
	default:
		p.keep(l)
	}
	return true
}

// readTaskHeading reads a heading inside a task.
func (p *parser) readTaskHeading(l line, level int, text string) {
	t := p.task
	named, ok := sectionNamed(text)
	if !ok && level == 3 {
		if _, ok = Nearest(text, []string{string(inCriteria)}); ok {
			named = inCriteria
			p.fail(l.number, `unknown section %s; did you mean "### Acceptance Criteria"?`, quote(text))
		}
	}
	switch {
	case ok && level == 3:
		p.section = named
		t.description.endPassage()
		if named == inCriteria && t.criteriaLine != 0 {
			p.fail(l.number, "the task already has criteria on line %d; join the two lists, or start a new task with %s", t.criteriaLine, taskForm)
		} else if named == inCriteria {
			t.criteriaLine = l.number
		}
	case level > 3 && (p.section == inCriteria || p.section == inRequirements):
		// A deeper heading only groups the items of the list.
	case t.criteriaLine == 0:
		p.section = inDescription
		p.keep(l)
	case level <= 2:
		p.closeTask()
		p.keep(l)
	default:
		if p.section != inDescription {
			p.section = inNotes
		}
		p.keep(l)
	}
}

func (p *parser) openTask(l line, id, title string) {
	p.closeTask()
	p.background.endPassage()
	p.section = inMetadata
	p.task = &draft{
		Task:         Task{ID: TaskID(id), Title: title, Line: l.number},
		keys:         map[string]int{},
		requirements: map[string]int{},
		listed:       map[keyItem]bool{},
	}
}

func (p *parser) closeTask() {
	t := p.task
	if t == nil {
		return
	}
	if t.keys[keyEffort] == 0 {
		p.fail(t.Line, `the task has no Effort; add a line such as "**Effort**: medium" under its heading`)
	}
	if !t.attempted {
		p.fail(cmp.Or(t.criteriaLine, t.Line), `the task has no criteria; put at least one %s under a "### Acceptance Criteria" heading`, criterionForm)
	}
	p.checkProofs()
	t.Description = t.description.text()
	p.plan.Tasks = append(p.plan.Tasks, t.Task)
	p.keyLines = append(p.keyLines, t.keys)
	p.task, p.section = nil, inBackground
}

// suggest returns advice for an unknown id. Only the first few get a search for a similar id, since
// searching for all would take quadratic time.
func (p *parser) suggest(id string, known func() []string, otherwise string) string {
	const most = 20
	p.suggestions++
	if p.suggestions <= most {
		if near, ok := Nearest(id, known()); ok {
			return fmt.Sprintf("did you mean %s?", quote(near))
		}
	}
	return otherwise
}
