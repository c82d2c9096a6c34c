package author

import (
	"fmt"
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
)

// changesRetirements refuses a revision that changes which hints later tasks retire. A retired hint is
// no longer checked, so only the PRD's author may decide that.
func changesRetirements(original, revised plan.Plan) string {
	before, after := byID(original), byID(revised)
	for _, now := range revised.Tasks {
		// A criterion's number may change, if it still names the same criterion.
		same := func(was, is plan.Superseded) bool {
			return was.Task == is.Task && (was.Number == 0) == (is.Number == 0) &&
				(was.Number == 0 || keeps(after[is.Task].Criteria[is.Number-1], before[was.Task].Criteria[was.Number-1]))
		}
		if !slices.EqualFunc(before[now.ID].Supersedes, now.Supersedes, same) {
			return fmt.Sprintf("it changes which criteria Supersedes names in %s", now.ID)
		}
	}
	type hint struct {
		task plan.TaskID
		text string
	}
	retired := map[hint]bool{}
	for _, r := range original.Retirements() {
		retired[hint{r.Task, before[r.Task].Criteria[r.Criterion].Hints[r.Hint].Text}] = true
	}
	for _, r := range revised.Retirements() {
		text := after[r.Task].Criteria[r.Criterion].Hints[r.Hint].Text
		if before[r.Task].HasHint(text) && !retired[hint{r.Task, text}] {
			return fmt.Sprintf("it retires the hint [%s] of %s, by its opposite in %s", text, r.Task, r.By)
		}
	}
	return ""
}
