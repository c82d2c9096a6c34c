package activities

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// recheck checks the passed tasks again, since later work may have broken them.
func (j job) recheck(ctx context.Context) (step.Result, error) {
	lapses, err := j.lapses(ctx, j.Complete.Verbose)
	if err != nil {
		return step.Result{}, err
	}
	result := step.Result{Tree: j.Input, Completed: &step.Completed{Unmet: lapses}}
	if j.Placement == step.Isolated {
		return result, nil
	}
	return j.recheckIfMoved(ctx, result)
}

// recheckIfMoved checks the tasks once more if the tree is no longer the result's.
// A check that writes to the tree may have broken a task that came before it.
func (j job) recheckIfMoved(ctx context.Context, result step.Result) (step.Result, error) {
	now, err := j.snapshot(j.Base.Rules)
	if err != nil || now == result.Tree {
		return result, err
	}
	lapses, err := j.lapses(ctx, false)
	if err != nil {
		return step.Result{}, err
	}
	for _, old := range result.Completed.Unmet {
		repeated := slices.ContainsFunc(lapses, func(l step.UnmetHint) bool {
			return l.Kind == old.Kind && l.Task == old.Task && l.Check.Hint == old.Check.Hint
		})
		if old.Kind == step.Flaky && !repeated {
			lapses = append(lapses, old)
		}
	}
	result.Completed.Unmet = lapses
	result.Tree, err = j.snapshot(j.Base.Rules)
	return result, err
}

// lapses checks the tasks one by one, and each in the order of its hints, since
// one hint may build what the next reads.
func (j job) lapses(ctx context.Context, verbose bool) ([]step.UnmetHint, error) {
	checker := j.checker()
	checker.OnCheck = nil
	memo := check.NewMemo(func() (step.Tree, error) { return j.snapshot(j.Base.Rules) })

	var all []step.UnmetHint
	for _, t := range j.Complete.Tasks {
		if verbose {
			header := j.Header
			header.TaskID = t.ID
			checker.OnCheck = func(c step.Check) { j.progress.Checked(header, c) }
		}
		ignored, err := j.repo.WouldIgnore(ctx, namedAfterCommand(t))
		if err != nil {
			return nil, err
		}
		checker.Memo = memo
		if len(ignored) > 0 {
			checker.Memo = nil // the task may read what its own test run writes
		}
		lapses, err := lapsesOf(ctx, checker, t)
		if err != nil {
			return nil, err
		}
		all = append(all, lapses...)
	}
	return append(all, j.Complete.Unmet...), nil
}

var pathWord = regexp.MustCompile(`[\pL\pN_./-]+`)

// namedAfterCommand returns all that may be a path in the hints that follow a task's first command.
func namedAfterCommand(t step.PassedTask) []string {
	var (
		paths        []string
		afterCommand bool
	)
	for _, c := range t.Criteria {
		for _, h := range c.Hints {
			if afterCommand {
				paths = slices.Concat(paths, h.Paths(), pathWord.FindAllString(h.Command, -1))
			}
			afterCommand = afterCommand || h.Kind == plan.Shell
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsLocal(path) })
}

// lapsesOf checks a task, and if a hint is red does so a second time. That is all
// of it, since what builds comes before the hint and what cleans up comes after.
func lapsesOf(ctx context.Context, checker check.Checker, t step.PassedTask) ([]step.UnmetHint, error) {
	first, err := checker.Criteria(ctx, t.Criteria)
	if err != nil || len(step.Red(first)) == 0 {
		return nil, err
	}
	checker.Second, checker.OnCheck = true, nil
	second, err := checker.Criteria(ctx, t.Criteria)
	if err != nil {
		return nil, err
	}
	var lapses []step.UnmetHint
	for i := range first {
		switch red := step.Red([]step.Check{first[i], second[i]}); len(red) {
		case 1:
			lapses = append(lapses, step.UnmetHint{Task: t.ID, Kind: step.Flaky, Check: red[0]})
		case 2:
			lapses = append(lapses, step.UnmetHint{Task: t.ID, Kind: step.Regressed, Check: red[0]})
		}
	}
	return lapses, nil
}
