package activities

import (
	"context"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// lapses checks the passed tasks again, one by one and each in the order of its
// hints, since one hint may build what the next reads.
func (j job) lapses(ctx context.Context) ([]step.Lapse, error) {
	tasks := j.Complete.Tasks
	var hints []plan.Hint
	for _, t := range tasks {
		hints = append(hints, hintsOf(t.Criteria)...)
	}
	r := rechecker{checker: j.checker(), known: map[string][]step.Lapse{}}
	r.checker.OnCheck = nil // only what lapsed is news, and the result says that
	r.watch = r.checker.Watch(hints)

	byTask := map[plan.TaskID][]step.Lapse{}
	built := map[string]bool{}
	for _, t := range tasks {
		if t.Elsewhere {
			continue
		}
		lapses, err := r.task(ctx, t.Criteria)
		if err != nil {
			return nil, err
		}
		byTask[t.ID] = lapses
		for _, l := range lapses {
			built[l.Check.Hint] = built[l.Check.Hint] || r.watch.Written(hintOf(t, l))
		}
	}

	var all []step.Lapse
	for i, t := range tasks {
		for _, l := range byTask[t.ID] {
			// What a check has just written is no later task's doing.
			if l.Task = t.ID; l.Kind == step.Regressed && !built[l.Check.Hint] {
				if l.By = j.supersededBy(hintOf(t, l), t, tasks[i+1:], byTask); l.By != "" {
					l.Kind = step.Superseded
				}
			}
			all = append(all, l)
		}
	}
	return all, nil
}

// rechecker runs a command that several tasks share once, where that cannot
// change a verdict.
type rechecker struct {
	checker check.Checker
	watch   check.Watch
	// known holds what lapsed of each list of commands that has run.
	known map[string][]step.Lapse
}

func (r rechecker) task(ctx context.Context, criteria []plan.Criterion) ([]step.Lapse, error) {
	readsOutput := func() bool { return slices.ContainsFunc(hintsOf(criteria), r.watch.Written) }
	rest, reused, skipped := r.withoutKnown(criteria)
	if skipped && !readsOutput() {
		checks, err := r.checker.Criteria(ctx, rest)
		if err != nil {
			return nil, err
		}
		if !readsOutput() {
			lapses, err := r.confirm(ctx, criteria, checks)
			lapses = append(lapses, reused...)
			slices.SortStableFunc(lapses, func(a, b step.Lapse) int { return a.Check.Criterion - b.Check.Criterion })
			return lapses, err
		}
	}
	checks, err := r.checker.Criteria(ctx, criteria)
	if err != nil {
		return nil, err
	}
	return r.confirm(ctx, criteria, checks)
}

// withoutKnown takes out the commands that have run, and returns what lapsed of them.
func (r rechecker) withoutKnown(criteria []plan.Criterion) (rest []plan.Criterion, reused []step.Lapse, skipped bool) {
	for i, c := range criteria {
		if lapses, ok := r.known[commandsOf(c)]; ok {
			c.Hints, skipped = slices.DeleteFunc(slices.Clone(c.Hints), func(h plan.Hint) bool { return h.Kind == plan.Shell }), true
			for _, l := range lapses {
				l.Check.Criterion = i
				reused = append(reused, l)
			}
		}
		rest = append(rest, c)
	}
	return rest, reused, skipped
}

// confirm gives the red checks a second run, after all that precedes them.
func (r rechecker) confirm(ctx context.Context, criteria []plan.Criterion, checks []step.Check) ([]step.Lapse, error) {
	var lapses []step.Lapse
	if red := step.Red(checks); len(red) > 0 {
		second, err := r.checker.Criteria(ctx, criteria[:red[len(red)-1].Criterion+1])
		if err != nil {
			return nil, err
		}
		for _, c := range red {
			kind := step.Flaky
			if slices.ContainsFunc(step.Red(second), func(again step.Check) bool { return again.Criterion == c.Criterion && again.Hint == c.Hint }) {
				kind = step.Regressed
			}
			lapses = append(lapses, step.Lapse{Kind: kind, Check: c})
		}
	}
	for i, c := range criteria {
		key := commandsOf(c)
		if _, ok := r.known[key]; key != "" && !ok {
			r.known[key] = slices.DeleteFunc(slices.Clone(lapses), func(l step.Lapse) bool { return l.Check.Criterion != i || l.Check.Kind != plan.Shell })
		}
	}
	return lapses, nil
}

// commandsOf names a criterion's commands, which are skipped together or not at
// all. It is empty if they may set up what a request then finds.
func commandsOf(c plan.Criterion) string {
	var commands []string
	for _, h := range c.Hints {
		if h.Kind == plan.HTTP {
			return ""
		}
		if h.Kind == plan.Shell {
			commands = append(commands, h.Text)
		}
	}
	return strings.Join(commands, "\x00")
}

func hintsOf(criteria []plan.Criterion) []plan.Hint {
	var hints []plan.Hint
	for _, c := range criteria {
		for _, h := range c.Hints {
			if h.Kind != plan.Manual {
				hints = append(hints, h)
			}
		}
	}
	return hints
}

func hintOf(t step.PassedTask, l step.Lapse) plan.Hint {
	hints := t.Criteria[l.Check.Criterion].Hints
	return hints[slices.IndexFunc(hints, func(h plan.Hint) bool { return h.Text == l.Check.Hint })]
}
