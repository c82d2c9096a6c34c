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
	red, afterCommand := hintOf(t, c)
	// What a check writes, or should have written, is no later task's doing.
	if afterCommand || memo.Written(red) {
		return ""
	}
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
		for _, h := range hintsOf(other.Criteria) {
			isRed := slices.ContainsFunc(lapses[other.ID], func(l step.Lapse) bool { return l.Kind == step.Regressed && l.Check.Hint == h.Text })
			if !isRed && clash.Undoes(h, red, then) && !memo.Written(h) {
				return other.ID
			}
		}
	}
	return ""
}

// hintOf returns the hint that c checked, and whether a command precedes it in its criterion.
func hintOf(t step.PassedTask, c step.Check) (hint plan.Hint, afterCommand bool) {
	commandRan := false
	for _, h := range t.Criteria[c.Criterion].Hints {
		if h.Text == c.Hint {
			hint, afterCommand = h, commandRan
		}
		commandRan = commandRan || h.Kind == plan.Shell
	}
	return hint, afterCommand
}
