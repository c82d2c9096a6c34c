package activities

import (
	"github.com/tenaz/tenaz/activities/internal/clash"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// supersededBy returns a later task with a hint that holds now, and that could
// not while t's red hint did.
func (j job) supersededBy(red plan.Hint, t step.PassedTask, later []step.PassedTask, stillRed map[string]step.Check) plan.TaskID {
	readThen := func(path string) ([]byte, error) { return j.repo.ReadFile(j.keep, t.Tree, path) }
	for _, other := range later {
		for _, h := range hintsOf(other) {
			if _, isRed := stillRed[h.Text]; !isRed && clash.Undoes(h, red, readThen) {
				return other.ID
			}
		}
	}
	return ""
}
