package report

import (
	"cmp"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// structuralVerdict is the latest result of a symbol, references or callers hint. File and Line point at the use
// that proves the hint, or else at the symbol's definition, if that was found.
type structuralVerdict struct {
	TaskID  plan.TaskID  `json:"task_id"`
	Hint    string       `json:"hint"`
	Passed  bool         `json:"passed"`
	Reason  *plan.Reason `json:"failure_reason"`
	Message string       `json:"message"`
	File    *string      `json:"file"`
	Line    *int         `json:"line"`
	Defined *step.Place  `json:"defined"`
	Used    *step.Place  `json:"used"`
}

func (r *Run) structuralVerdicts() []structuralVerdict {
	verdicts := []structuralVerdict{}
	for _, t := range r.Tasks {
		for _, c := range t.Latest.Checks {
			if !c.Kind.Structural() {
				continue
			}
			v := structuralVerdict{TaskID: t.ID, Hint: c.Hint, Passed: c.Passed, Message: c.Message, Defined: c.Defined, Used: c.Used}
			if !c.Passed {
				v.Reason = &c.Reason
			}
			if at := cmp.Or(c.Used, c.Defined); at != nil {
				v.File, v.Line = &at.Path, &at.Line
			}
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}

func (v structuralVerdict) row() row {
	if v.Passed {
		return row{v.TaskID, v.Hint, "holds at " + cmp.Or(v.Used, v.Defined).String()}
	}
	return row{v.TaskID, v.Hint, v.Message}
}
