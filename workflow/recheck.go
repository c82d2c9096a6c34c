package workflow

import (
	"maps"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/step"
)

// Tasks with Runs-on labels may hold only on a worker that has them. So before
// the complete step, a recheck step for each set of labels judges the final tree.

func labelSet(labels []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(labels))), ",")
}

// recheckDue returns labels whose tasks have yet to be checked on the final tree.
func (s *State) recheckDue() []string {
	for _, t := range s.order {
		if len(t.RunsOn) > 0 && s.settings.Verification.Recheck && s.rechecks[labelSet(t.RunsOn)].tree != s.Tree {
			return t.RunsOn
		}
	}
	return nil
}

// completeInput is for the tasks that have just these labels.
func (s *State) completeInput(labels []string) *step.CompleteInput {
	in := &step.CompleteInput{}
	if len(labels) == 0 {
		in.Verification = s.plan.Verification
		for _, set := range slices.Sorted(maps.Keys(s.rechecks)) {
			in.Lapses = append(in.Lapses, s.rechecks[set].Lapses...)
		}
	}
	if !s.settings.Verification.Recheck {
		return in
	}
	for _, t := range s.order {
		in.Tasks = append(in.Tasks, step.PassedTask{ID: t.ID, Criteria: t.Criteria, Tree: t.passedOn, Elsewhere: labelSet(t.RunsOn) != labelSet(labels)})
	}
	return in
}
