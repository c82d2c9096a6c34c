package lesson

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/text"
)

// Requires is an obligation: a PRD that the lesson matches must have a criterion that matches a
// pattern.
type Requires struct {
	// InEachTask requires the criterion in every matching task, and not just somewhere in the PRD.
	InEachTask bool
	Criterion  *regexp.Regexp
}

func (k *requiresKeys) compile() (*Requires, error) {
	if k == nil {
		return nil, nil
	}
	if !slices.Contains([]string{"", "prd", "task"}, k.Scope) {
		return nil, fmt.Errorf("requires.scope is %q; use prd or task", k.Scope)
	}
	if k.CriterionMatching == "" {
		return nil, errors.New("requires has no criterion_matching; give it a regular expression")
	}
	if text.PatternTooDeep(k.CriterionMatching) {
		return nil, fmt.Errorf("requires.criterion_matching %w", text.ErrTooDeep)
	}
	pattern, err := regexp.Compile(k.CriterionMatching)
	if err != nil {
		return nil, fmt.Errorf("requires.criterion_matching: %w", err)
	}
	return &Requires{InEachTask: k.Scope == "task", Criterion: pattern}, nil
}

func (r Requires) metBy(t plan.Task) bool {
	return slices.ContainsFunc(t.Criteria, func(c plan.Criterion) bool {
		return r.Criterion.MatchString(c.Text) ||
			slices.ContainsFunc(c.Hints, func(h plan.Hint) bool { return r.Criterion.MatchString(h.Text) })
	})
}

// Unmet is a lesson whose required criterion a plan lacks, with a task that the lesson applies to.
type Unmet struct {
	Lesson Lesson
	Task   plan.Task
}

// Obligations returns the lessons in the library that require a criterion which the plan lacks.
func Obligations(library []Lesson, p plan.Plan) []Unmet {
	var unmet []Unmet
	for _, l := range library {
		if l.Requires == nil || (!l.Requires.InEachTask && slices.ContainsFunc(p.Tasks, l.Requires.metBy)) {
			continue
		}
		for _, t := range p.Tasks {
			if l.Match.score(Declared(t)) >= minScore && !l.Requires.metBy(t) {
				unmet = append(unmet, Unmet{l, t})
				if !l.Requires.InEachTask {
					break
				}
			}
		}
	}
	return unmet
}
