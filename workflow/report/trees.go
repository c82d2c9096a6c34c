package report

import (
	"slices"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// Trees returns the run's snapshots in two groups. Resuming, retrying, reviewing or auditing the run requires
// those in needed. Those in spare serve only to show or export the work of passed or removed tasks.
func (r *Run) Trees() (needed, spare []step.Tree) {
	needed, _ = r.state.Snapshots()
	needed = append(needed, r.Span.From, r.Span.To, r.Verified, r.Exported)
	for _, t := range r.Tasks {
		if t.Status == workflow.Passed {
			spare = append(spare, t.trees()...)
		} else {
			needed = append(needed, t.trees()...)
		}
	}
	for _, t := range r.dropped {
		spare = append(spare, t.trees()...)
	}
	return needed, spare
}

func (t *Task) trees() []step.Tree {
	spans := slices.Concat(t.Changes(), []Span{t.Span})
	for _, shelf := range t.Patches() {
		spans = append(spans, shelf.Span)
	}
	for _, a := range t.Attempts {
		spans = append(spans, a.Changes...)
	}
	trees := []step.Tree{t.PassedOn}
	for _, span := range spans {
		trees = append(trees, span.From, span.To)
	}
	return trees
}
