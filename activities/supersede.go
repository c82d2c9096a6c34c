package activities

import (
	"slices"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/activities/internal/clash"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// supersededBy returns a later task with a hint that holds now, and that could
// not while t's red hint did.
func (j job) supersededBy(c step.Check, t step.PassedTask, later []step.PassedTask, lapses map[plan.TaskID][]step.Lapse, memo *check.Memo) plan.TaskID {
	// What a check writes, or should have written, is no later task's doing.
	own := t.Criteria[c.Criterion].Hints
	at := len(own) - 1
	for own[at].Text != c.Hint {
		at--
	}
	if hasCommand(own[:at]) {
		return ""
	}
	red, mayBeBuilt := own[at], hasCommand(hintsOf(t.Criteria[:c.Criterion]))

	files, err := j.repo.Files(j.keep, t.Tree)
	if err != nil {
		return "" // in doubt it has regressed
	}
	then := clash.Then{
		Read:    func(path string) ([]byte, error) { return j.repo.ReadFile(j.keep, t.Tree, path) },
		ReadNow: func(path string) ([]byte, error) { return j.repo.ReadFile(j.keep, j.Input, path) },
	}
	for _, f := range files {
		then.Files = append(then.Files, f.Path)
	}
	for _, other := range later {
		for _, criterion := range other.Criteria {
			for i, h := range criterion.Hints {
				isRed := slices.ContainsFunc(lapses[other.ID], func(l step.Lapse) bool { return l.Kind == step.Regressed && l.Check.Hint == h.Text })
				cleansUp := mayBeBuilt && hasCommand(criterion.Hints[:i])
				if !isRed && !cleansUp && clash.Undoes(h, red, then) && !memo.Written(h) {
					return other.ID
				}
			}
		}
	}
	return ""
}

func hasCommand(hints []plan.Hint) bool {
	return slices.ContainsFunc(hints, func(h plan.Hint) bool { return h.Kind == plan.Shell })
}
