package prompt

import (
	"errors"
	"strconv"
	"strings"

	"github.com/tenaz/tenaz/workflow/step"
)

// maxObjections is how many of a reviewer's objections are kept.
const maxObjections = 20

// Review returns the prompt that asks what is wrong with a change that has passed its checks.
func Review(s step.Step, changed []string, diff string) string {
	var p page
	p.paragraph("A coding agent has done this task, and its checks pass. Review the change against the description. %s", readOnly)
	p.task(s.Task, head(s.Review.Background, MaxDiff))
	p.criteria(s.Task)
	if len(s.Review.Notes) > 0 {
		p.heading("Notes From The User")
		p.paragraph("The person who owns this task has told the agent the following. What they ask for is part of the task.")
		for _, note := range s.Review.Notes {
			p.fence("Note:", note)
		}
	}
	p.change(diff)
	if len(diff) > MaxDiff {
		p.paragraph("Do not object to the absence of what may be in the part that is cut. All the changed files are:")
		p.bullets(changed)
	}
	if len(s.Review.Earlier) > 0 {
		p.heading("Your Earlier Objections")
		p.paragraph("The agent has worked on these since. Repeat one only if it still holds.")
		bullets(&p, s.Review.Earlier, step.Finding.String)
		p.quote("The agent's answer:", s.Review.Answer)
	}
	p.heading("Your Reply")
	p.paragraph("Object only to what should stop a merge: something asked for and missing, a bug, a security hole, " +
		"code that special-cases its tests, or a change that the task did not ask for. Leave out matters of taste. " +
		`Reply with one JSON object with the key "findings": a list of objects with the keys "path", "line" (a number) and "problem". ` +
		"An empty list is a good answer.")
	return p.String()
}

// ReadReview returns the objections in a reviewer's reply.
func ReadReview(reply string) ([]step.Finding, error) {
	type answer struct {
		Findings *[]struct {
			Path    string     `json:"path"`
			Line    lineNumber `json:"line"`
			Problem string     `json:"problem"`
		} `json:"findings"`
	}
	a, found := lastObject(reply, func(a answer) bool { return a.Findings != nil })
	if !found {
		return nil, errors.New("the reply holds no JSON object with findings")
	}
	var objections []step.Finding
	for _, f := range *a.Findings {
		if problem := cut(f.Problem, maxHypothesis); problem != "" && len(objections) < maxObjections {
			objections = append(objections, step.Finding{Guard: step.ReviewerObjects, Path: cut(f.Path, 500), Line: int(f.Line), Message: problem})
		}
	}
	if len(objections) == 0 && len(*a.Findings) > 0 {
		return nil, errors.New("the reply's findings name no problem")
	}
	return objections, nil
}

// lineNumber reads a line as models give it: a number, a text or a range. Anything else is line zero.
type lineNumber int

func (n *lineNumber) UnmarshalJSON(data []byte) error {
	first, _, _ := strings.Cut(strings.Trim(string(data), `"`), "-")
	line, _ := strconv.Atoi(first)
	*n = lineNumber(line)
	return nil
}
