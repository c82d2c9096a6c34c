package prompt

import (
	"errors"
	"regexp"
	"strings"

	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
)

const hintPrimer = "A coding agent will do each task unattended, and is judged only by the checks in brackets: [shell: " +
	"CMD] (exit 0; min-tests:N sets a floor), " +
	"[http: METHOD URL -> STATUS contains \"TEXT\"], [file-exists: PATH], [file-absent: PATH], " +
	"[grep: RE2 in FILE] (count:N or min:N), [no-grep: RE2 in FILE], and [manual] for a person. " +
	"A task's checks must still hold after later tasks, unless a later task has the exact opposite file or grep check, " +
	"or names them in its Supersedes key: task-a:2 is the second criterion of task-a, and task-a is all of them."

// Critique returns the prompt that asks what is weak in a task.
func Critique(t plan.Task, background string, warnings []string, lessons []lesson.Lesson) string {
	var p page
	p.paragraph("Review this task before any work is done on it. %s %s", hintPrimer, readOnly)
	p.lessons(lessons)
	p.task(t, head(background, MaxDiff))
	p.criteria(t)
	if len(warnings) > 0 {
		p.heading("Already Reported")
		p.bullets(warnings)
	}
	p.heading("Your Reply")
	p.paragraph("Look for a criterion that wrong work would pass or right work would fail, something asked for that nothing checks, " +
		"and a decision that the agent would have to guess. " +
		`Reply with one JSON object with the key "findings": a list of objects with the string keys "problem" and "mend". ` +
		`Leave out matters of taste and what is already reported. An empty list is a good answer.`)
	return p.String()
}

// ReadCritique returns a reply's findings. A reply in prose is one finding.
func ReadCritique(reply string) ([]string, error) {
	type answer struct {
		Findings *[]struct {
			Problem string `json:"problem"`
			Mend    string `json:"mend"`
		} `json:"findings"`
	}
	a, found := lastObject(reply, func(a answer) bool { return a.Findings != nil })
	switch {
	case strings.TrimSpace(reply) == "":
		return nil, errors.New("the reply is empty")
	case !found:
		return []string{cut(reply, maxLesson)}, nil
	}
	var findings []string
	for _, f := range *a.Findings {
		if f.Mend != "" {
			f.Problem += " Mend: " + f.Mend
		}
		if text := cut(f.Problem, maxHypothesis); text != "" {
			findings = append(findings, text)
		}
	}
	return findings, nil
}

// Revision returns the prompt that asks a model to rewrite a PRD so as to fix the findings.
func Revision(prd string, findings []string, refused string) string {
	var p page
	p.paragraph("Revise this PRD so that its findings no longer apply. %s %s", hintPrimer, readOnly)
	p.heading("Findings")
	p.bullets(findings)
	if refused != "" {
		p.paragraph("Your last revision was not taken: %s.", refused)
	}
	p.heading("The PRD")
	p.fence("As it stands:", prd)
	p.heading("Your Reply")
	p.paragraph("Reply with the whole revised PRD and nothing else. Keep every task, Frozen path and min-tests floor, " +
		"and the wording of every requirement and criterion: " +
		"mend or add hints but remove none, add criteria, and improve descriptions. Never turn a check into [manual], or put one in backticks. " +
		"Retire no further check, and keep each Supersedes naming the same criteria. Leave everything else as it is.")
	return p.String()
}

var (
	openingFence = regexp.MustCompile("(?m)^(```+|~~~+)\\w*[ \t]*\r?\n")
	firstHeading = regexp.MustCompile(`(?m)^#{1,2} `)
)

// ReadRevision extracts the PRD from a reply. It may be in a code fence, with prose around it.
func ReadRevision(reply string) string {
	fence, heading := openingFence.FindStringSubmatchIndex(reply), firstHeading.FindStringIndex(reply)
	switch {
	case heading == nil:
	case fence != nil && fence[0] < heading[0]:
		mark := reply[fence[2]:fence[3]]
		reply = reply[fence[1]:]
		// Use the last closing fence, since the PRD may have code blocks of its own.
		if end := strings.LastIndex(reply, "\n"+mark); end >= 0 {
			reply = reply[:end]
		}
	case !strings.HasPrefix(reply, "---") && !strings.HasPrefix(reply, "<!--"):
		reply = reply[heading[0]:]
	}
	return strings.TrimSpace(reply) + "\n"
}
