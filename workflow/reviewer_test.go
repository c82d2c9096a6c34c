package workflow

import (
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestReviewer(t *testing.T) {
	const reviewed = "a.agent a.verify a.coverage a.guard a.review"
	for name, c := range map[string]struct {
		script     script
		objections int
		story      string
	}{
		"no objection":               {script{"red", "green"}, 0, reviewed + " a=passed complete END:passed"},
		"its failure fails no task":  {script{"red", "green"}, -1, reviewed + " a=passed complete END:passed"},
		"an objection is mended":     {script{"red", "green"}, 1, reviewed + " " + reviewed + " a=passed complete END:passed"},
		"what remains is a finding":  {script{"red", "green"}, 9, reviewed + " " + reviewed + " a=passed-pending-review complete END:open_findings"},
		"red work is not reviewed":   {script{"red"}, 0, "a.agent a.verify #1:criteria_failed a=failed END:failed"},
		"nor is a task with no work": {script{"green"}, 9, "a=passed complete END:passed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, map[string]script{"a": c.script}, "a")
			w.begin.Settings.Defaults.MaxAttempts = 1
			w.begin.Settings.Roles.Reviewer.Provider, w.objections = config.Codex, map[plan.TaskID]int{"a": c.objections}
			wantStory(t, w.run(), "a.preflight", c.story)
		})
	}
}

func TestAReviewCountsTowardsTheCostCap(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red", "green"}}, "a")
	w.begin.Settings.Roles.Reviewer.Provider, w.objections = config.Codex, map[plan.TaskID]int{"a": 1}
	w.begin.Settings.Defaults.MaxCostUSD = 1.5
	wantStory(t, w.run(), "a.preflight a.agent a.verify a.coverage a.guard a.review END:cost_cap")
}

func TestTheReviewerIsToldWhatAPersonAskedFor(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red", "green"}}, "a")
	w.begin.Settings.Roles.Reviewer.Provider = config.Codex
	w.must(w.boot())
	w.must(w.submit(Steer{Task: "a", Note: "keep v1"}))
	w.workUntil(step.Review)
	wantStory(t, strings.Join(w.offers[0].Review.Notes, ", "), "keep v1")
	w.finish()

	w.must(w.submit(Review{Task: "a", Reject: true, Signature: Signature{Note: "rename it", PassedOn: w.engine.state.tasks["a"].passedOn}}))
	w.must(w.boot())
	w.workUntil(step.Review)
	wantStory(t, strings.Join(w.offers[0].Review.Notes, ", "), "rename it")
}
