package plan

import (
	"fmt"
	"regexp"
	"strings"
)

// VoyageEffort is the effort of every step, since Voyage's documents name none.
const VoyageEffort = "medium"

const briefTask TaskID = "task-success-criteria"

const (
	stepForm = `"### Step N: title"`

	verificationHeading = "verification"
	successHeading      = "success criteria"
)

var (
	stepHeading = regexp.MustCompile(`^[*_]*(?i:step) ?(\d+(?:\.\d+)*[a-z]?)[*_]*(?:` + dash + `|\.|$)[*_]* ?(.*)$`)
	stepLike    = regexp.MustCompile(`^[*_]*(?i:step(?:[ _-]?#?\d| ?:| \w+[*_]*` + dash + `| (?:one|two|three|four|five|six|seven|eight|nine|ten|[ivx]+)\b))`)
	numbering   = regexp.MustCompile(`^\d+[.)] `)
	remark      = regexp.MustCompile(`[*_]* ?\([^)]*\)$`)
	// finalChecks matches the headings that are taken to mean "Verification".
	finalChecks = regexp.MustCompile(`^(?:(?:final|overall|full) )?verification(?: (?:steps|checks|checklist|commands))?$`)
)

// sectionName returns a heading in lower case, without numbering, emphasis or a remark in parentheses.
func sectionName(text string) string {
	name := strings.ToLower(strings.Trim(numbering.ReplaceAllString(text, ""), "*_: "))
	if name = remark.ReplaceAllString(name, ""); finalChecks.MatchString(name) {
		return verificationHeading
	}
	return name
}

// shape returns the format of a document. One with anything like a task heading is a PRD, so that a
// mistyped heading is reported as such.
func shape(lines []line) Format {
	var steps, checks, success bool
	for i, l := range lines {
		if l.fenced || l.blank() {
			continue
		}
		if next, _ := (&parser{lines: lines[i+1:]}).upcoming(); isTaskHeading(l.text) || nearTaskHeading(l, next) {
			return ""
		}
		level, text := l.heading()
		role, _, _ := cutRole(l.text)
		steps = steps || stepLike.MatchString(text)
		checks = checks || role != "" || sectionName(text) == verificationHeading
		success = success || (level == 2 && sectionName(text) == successHeading)
	}
	switch {
	case steps && (checks || !success):
		return VoyagePlan
	case success:
		return VoyageBrief
	}
	return ""
}

// voyage reads one of Voyage's documents.
type voyage struct {
	*parser
	// listLevel is the level of the Verification or Success Criteria heading being read, or 0.
	listLevel int
	// bare is the line of the Verification or Success Criteria heading while its list is still empty, or else
	// 0.
	bare int
	// listed holds the criteria under the Verification or Success Criteria heading.
	listed []Criterion
	// unread is set under a heading that sounds like a list of checks but is not read as one.
	unread aside
	// steps holds the line of each step.
	steps map[TaskID]int
}

func (p *parser) readVoyage() {
	v := voyage{parser: p, steps: map[TaskID]int{}}
	for len(p.lines) > 0 {
		l := p.take()
		if level, text := l.heading(); level > 0 {
			v.readHeading(l, level, text)
		} else if v.underlined(l) {
			v.readHeading(l, 2, tidy(l.text))
		} else {
			v.readLine(l)
		}
		if len(v.steps) > maxTasks {
			p.plan, p.problems = tooLarge(l.number, "the plan is over the limit of 50,000 steps")
			return
		}
	}
	v.closeSection()
	p.plan.Background = p.background.text()
	if p.plan.Format == VoyagePlan {
		p.plan.Verification = v.listed
		return
	}
	if len(v.listed) == 0 {
		p.fail(1, "the brief has no criterion; list some under \"## Success Criteria\", as in \"- what holds: `npm test`\"")
		return
	}
	p.plan.Tasks = []Task{{ID: briefTask, Title: "Success Criteria", Line: v.listed[0].Line, Effort: VoyageEffort, Criteria: v.listed}}
}

func (v *voyage) readHeading(l line, level int, text string) {
	isPlan := v.plan.Format == VoyagePlan
	name, list := sectionName(text), successHeading
	if isPlan {
		list = verificationHeading
	}
	if isPlan && stepLike.MatchString(text) {
		v.openStep(l, level, text)
		return
	}
	if (v.listLevel > 0 && level > v.listLevel) || (v.task != nil && level > 3) {
		v.unread = aside{}
		if role, _, _ := cutRole(text); role != "" || (v.task != nil && (roleNamed(name) != "" || name == verificationHeading)) {
			v.fail(l.number, "a heading is never checked; write a line such as %s", verifyForm)
		} else if v.task != nil {
			v.unread = asideOf(text)
		}
		v.keep(l)
		return
	}
	v.closeSection()
	switch _, near := Nearest(name, []string{list}); {
	case near && level > 1 && level <= 3:
		v.listLevel, v.bare = level, l.number
		if name != list {
			v.fail(l.number, "unknown section %s; did you mean %s?", quote(text), quote(list))
		}
	case level == 1 && v.plan.Title == "":
		v.plan.Title = text
	default:
		v.unread = asideOf(text)
		v.keep(l)
	}
}

func (v *voyage) openStep(l line, level int, text string) {
	v.closeSection()
	v.background.endPassage()
	v.task = &draft{Task: Task{ID: TaskID(fmt.Sprint("task-step-line-", l.number)), Title: text, Line: l.number, Effort: VoyageEffort}}
	m := stepHeading.FindStringSubmatch(text)
	if m != nil {
		v.task.ID = TaskID("task-step-" + strings.ReplaceAll(m[1], ".", "-"))
		if m[2] != "" {
			v.task.Title = m[2]
		}
	}
	if m == nil || level != 3 {
		v.fail(l.number, "%s is not quite a step's heading; write %s, or reword it if it is none", quote(l.text), stepForm)
	} else if first := v.steps[v.task.ID]; first != 0 {
		v.fail(l.number, "step %s is already on line %d; renumber one of the two", m[1], first)
	}
	v.steps[v.task.ID] = l.number
	if n := len(v.plan.Tasks); n > 0 {
		v.task.DependsOn = []TaskID{v.plan.Tasks[n-1].ID}
	}
}

func (v *voyage) closeSection() {
	v.closeStep()
	if v.bare > 0 && v.plan.Format == VoyagePlan {
		v.fail(v.bare, "the Verification section has no check; list some, as in \"- what holds: `npm test`\", or remove the heading")
	}
	v.listLevel, v.bare, v.unread = 0, 0, aside{}
}

func (v *voyage) closeStep() {
	t := v.task
	if t == nil {
		return
	}
	if !t.attempted {
		v.add(refused(t.Line, Verify, t.Title, "the step has no Verify line, so nothing can show that it is done; add "+verifyForm))
	}
	t.Description = t.description.text()
	v.plan.Tasks = append(v.plan.Tasks, t.Task)
	v.task = nil
}
