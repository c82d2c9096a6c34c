package activities

import (
	"slices"

	"github.com/tenaz/tenaz/activities/internal/clash"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// supersededBy returns a later task with a hint that holds now, and that could
// not while t's red hint did.
func (j job) supersededBy(red plan.Hint, t step.PassedTask, later []step.PassedTask, lapses map[plan.TaskID][]step.Lapse) plan.TaskID {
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
			if !isRed && clash.Undoes(h, red, then) {
				return other.ID
			}
		}
	}
	return ""
}
