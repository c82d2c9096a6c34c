package author

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities/lint"
	"github.com/tenaz/tenaz/workflow/plan"
)

// This file decides whether to accept a model's revision of a PRD. Each check returns the reason to
// refuse it, or "".

// noBetter refuses a revision that does not reduce the findings. Lint warnings count before the
// model's critiques, since a model can always find more to say.
func noBetter(revised, best Analysis) string {
	switch order := cmp.Or(len(revised.Warnings)-len(best.Warnings), revised.Critiques()-best.Critiques()); {
	case order < 0 && (revised.Unanswered() == nil || len(revised.Warnings) < len(best.Warnings)):
		return ""
	case order < 0:
		return fmt.Sprintf("it could not be examined (%v)", revised.Unanswered())
	}
	return fmt.Sprintf("it has %d findings, against %d before", len(revised.findings()), len(best.findings()))
}

// newlyStrict refuses a revision that adds a lint warning which --strict makes an error.
func newlyStrict(revised, best Analysis) string {
	for _, w := range revised.Warnings {
		known := func(old plan.Problem) bool { return old.Task == w.Task && old.Family == w.Family }
		if lint.Strict(w.Family) && !slices.ContainsFunc(best.Warnings, known) {
			return fmt.Sprintf("it brings in %s: %s", w.Family, w.Message)
		}
	}
	return ""
}

// lostHint refuses a revision that removes a hint or lowers its min-tests count, unless a lint had reported
// that hint's criterion.
func lostHint(best Analysis, revised plan.Plan) string {
	floor := func(c plan.Criterion) int {
		return lo.SumBy(c.Hints, func(h plan.Hint) int { return h.MinTests })
	}
	now := byID(revised)
	for i, t := range best.Plan.Tasks {
		for _, was := range t.Criteria {
			at := slices.IndexFunc(now[t.ID].Criteria, func(c plan.Criterion) bool { return keeps(c, was) })
			if at < 0 {
				continue // an earlier revision added this criterion, so a later one may drop it
			}
			flagged := func(families ...plan.Family) bool {
				return slices.ContainsFunc(best.Tasks[i].Warnings, func(w plan.Problem) bool {
					return w.Line == was.Line && slices.Contains(families, w.Family)
				})
			}
			c := now[t.ID].Criteria[at]
			fewerHints := len(c.Hints) < len(was.Hints) && !flagged("vacuous-shell", "never-red", "contradiction")
			lowerFloor := floor(c) < floor(was) && !flagged("uncountable-tests")
			if fewerHints || lowerFloor {
				return fmt.Sprintf("it takes a hint or a min-tests floor from the criterion %q of %s", was.Text, t.ID)
			}
		}
	}
	return ""
}

func byID(p plan.Plan) map[plan.TaskID]plan.Task {
	return lo.KeyBy(p.Tasks, func(t plan.Task) plan.TaskID { return t.ID })
}

// dropped refuses a revision that loses a task, description, criterion, requirement or frozen path.
func dropped(original, revised plan.Plan) string {
	tasks := byID(revised)
	for _, was := range original.Tasks {
		now, kept := tasks[was.ID]
		if !kept {
			return fmt.Sprintf("it drops %s", was.ID)
		}
		if was.Description != "" && now.Description == "" {
			return fmt.Sprintf("it drops the description of %s", was.ID)
		}
		left := slices.Clone(now.Criteria)
		for _, c := range was.Criteria {
			i := slices.IndexFunc(left, func(other plan.Criterion) bool { return keeps(other, c) })
			if i < 0 {
				return fmt.Sprintf("it drops or weakens the criterion %q of %s", c.Text, was.ID)
			}
			left = slices.Delete(left, i, i+1)
		}
		for _, r := range was.Requirements {
			if !slices.ContainsFunc(now.Requirements, func(other plan.Requirement) bool { return other.ID == r.ID && other.Text == r.Text }) {
				return fmt.Sprintf("it drops or rewords the requirement %s of %s", r.ID, was.ID)
			}
		}
		for _, glob := range was.Frozen {
			if !slices.Contains(now.Frozen, glob) {
				return fmt.Sprintf("it unfreezes %s in %s", glob, was.ID)
			}
		}
	}
	return changesRetirements(original, revised)
}

// keeps reports whether the criterion now is a revised form of was. The two must have the same automated
// hints, or else the same text with no automated or manual check lost.
func keeps(now, was plan.Criterion) bool {
	automated := func(c plan.Criterion) bool {
		return slices.ContainsFunc(c.Hints, func(h plan.Hint) bool { return h.Kind != plan.Manual })
	}
	sameHints := slices.EqualFunc(now.Hints, was.Hints, func(a, b plan.Hint) bool { return a.Text == b.Text })
	lostCheck := (automated(was) && !automated(now)) || (was.Manual() && !now.Manual())
	return (sameHints && automated(was)) || (now.Text == was.Text && !lostCheck)
}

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
