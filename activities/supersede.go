package activities

import (
	"github.com/tenaz/tenaz/activities/internal/clash"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// supersededBy returns a later task with a hint that holds now, and that could
// not while t's red hint did.
func (j job) supersededBy(red plan.Hint, t step.PassedTask, later []step.PassedTask, stillRed map[string]step.Check) plan.TaskID {
	files, err := j.repo.Files(j.keep, t.Tree)
	if err != nil {
		return "" // in doubt it has regressed
	}
	then := clash.Then{Read: func(path string) ([]byte, error) { return j.repo.ReadFile(j.keep, t.Tree, path) }}
	for _, f := range files {
		then.Files = append(then.Files, f.Path)
	}
	for _, other := range later {
		for _, h := range hintsOf(other) {
			if _, isRed := stillRed[h.Text]; !isRed && clash.Undoes(h, red, then) {
				return other.ID
			}
		}
	}
	return ""
}
