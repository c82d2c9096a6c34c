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
	stepLike    = regexp.MustCompile(`^[*_]*(?i:step) ?#?\d`)
	numbering   = regexp.MustCompile(`^\d+[.)] `)
	checksLike  = regexp.MustCompile(`verif|criteria|regression|end.to.end`)
)

// sectionName is a heading without its numbering, emphasis and case.
func sectionName(text string) string {
	return strings.ToLower(strings.Trim(numbering.ReplaceAllString(text, ""), "*_: "))
}

// shape tells Voyage's documents from a PRD. Anything meant as a task's heading
// makes a PRD, so that a slip in one is reported as that.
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
		success = success || level == 2 && sectionName(text) == successHeading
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
	// listLevel is that of the heading whose list of criteria is open, or 0.
	listLevel int
	// listed holds that list's criteria.
	listed []Criterion
	// unread is the open section's heading if it only sounds like such a list.
	unread string
	// steps holds the line of each step.
	steps map[TaskID]int
}

func (p *parser) readVoyage() {
	v := voyage{parser: p, steps: map[TaskID]int{}}
	for len(p.lines) > 0 {
		l := p.take()
		if level, text := l.heading(); level > 0 {
			v.readHeading(l, level, text)
		} else {
			v.readLine(l)
		}
		if len(v.steps) > maxTasks {
			p.plan, p.problems = Plan{}, []Problem{{Family: Limit, Line: l.number, Message: "the plan is over the limit of 50,000 steps; split it into several"}}
			return
		}
	}
	v.closeStep()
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
	isPlan, name, list := v.plan.Format == VoyagePlan, sectionName(text), successHeading
	if isPlan {
		list = verificationHeading
	}
	if isPlan && stepLike.MatchString(text) {
		v.openStep(l, level, text)
		return
	}
	if v.listLevel > 0 && level > v.listLevel || v.task != nil && level > 3 {
		if role, _, _ := cutRole(text); role != "" || v.task != nil && roleNamed(name) != "" {
			v.fail(l.number, "a heading is never checked; write a line such as %s", verifyForm)
		}
		v.keep(l)
		return
	}
	v.closeStep()
	v.listLevel, v.unread = 0, ""
	switch _, near := Nearest(name, []string{list}); {
	case near && level > 1 && level <= 3:
		if v.listLevel = level; name != list {
			v.fail(l.number, "unknown section %s; did you mean %s?", quote(text), quote(list))
		}
	case level == 1 && v.plan.Title == "":
		v.plan.Title = text
	default:
		if checksLike.MatchString(name) {
			v.unread = text
		}
		v.keep(l)
	}
}

func (v *voyage) openStep(l line, level int, text string) {
	v.closeStep()
	v.background.endPassage()
	v.listLevel, v.unread = 0, ""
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
