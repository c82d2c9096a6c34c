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
func recheck(ctx context.Context, j job) (step.Result, error) {
	unmet, err := recheckTasks(ctx, j, j.Complete.Verbose)
	if err != nil {
		return step.Result{}, err
	}
	result := step.Result{Tree: j.Input, Completed: &step.Completed{Unmet: unmet}}
	if j.Workspace > 0 && j.Placement == step.InPlace {
		if result.Completed.Installs, err = usersInstalls(j); err != nil {
			return step.Result{}, err
		}
	}
	return recheckIfMoved(ctx, j, result)
}

// recheckIfMoved checks the tasks once more if the work tree now differs from result.Tree. A check that
// writes to the tree may have broken a task that was checked before it.
func recheckIfMoved(ctx context.Context, j job, result step.Result) (step.Result, error) {
	if j.Workspace > 0 {
		return result, nil // what checks write there never reaches the user's tree
	}
	now, err := j.snapshot()
	if err != nil || now == result.Tree {
		return result, err
	}
	unmet, err := recheckTasks(ctx, j, false)
	if err != nil {
		return step.Result{}, err
	}
	for _, old := range result.Completed.Unmet {
		repeated := slices.ContainsFunc(unmet, func(l step.UnmetHint) bool {
			return l.Kind == old.Kind && l.Task == old.Task && l.Check.Hint == old.Check.Hint
		})
		if old.Kind == step.Flaky && !repeated {
			unmet = append(unmet, old)
		}
	}
	result.Completed.Unmet = unmet
	result.Tree, err = j.snapshot()
	return result, err
}

// recheckTasks checks the passed tasks one by one, and returns their unmet hints. A task's hints run
// in order, since one may build what the next reads.
func recheckTasks(ctx context.Context, j job, verbose bool) ([]step.UnmetHint, error) {
	checker := j.checker()
	checker.OnCheck = nil
	// No earlier step's verdict counts here. A test may be flaky, or may fail only once the work is committed.
	memo := check.NewMemo(j.snapshot)

	var all []step.UnmetHint
	for _, t := range j.Complete.Tasks {
		if verbose {
			header := j.Header
			header.TaskID = t.ID
			checker.OnCheck = func(c step.Check) { j.executor.progress.Checked(header, c) }
		}
		ignored, err := j.repo.WouldIgnore(ctx, namedAfterCommand(t))
		if err != nil {
			return nil, err
		}
		checker.Memo = memo
		if len(ignored) > 0 {
			checker.Memo = nil // the task may read what its own test run writes
		}
		unmet, err := recheckTask(ctx, checker, t)
		if err != nil {
			return nil, err
		}
		for i := range unmet {
			explainFailure(j, &unmet[i].Check)
		}
		all = append(all, unmet...)
	}
	return append(all, j.Complete.Unmet...), nil
}

var pathWord = regexp.MustCompile(`[\pL\pN_./-]+`)

// namedAfterCommand returns every word that may be a path in the hints after a task's first shell
// hint.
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

// recheckTask checks a task, and checks it again if a hint fails, to tell a regression from a flaky
// hint. The second run covers all its hints, since others may prepare for or clean up after the
// failing one.
func recheckTask(ctx context.Context, checker check.Checker, t step.PassedTask) ([]step.UnmetHint, error) {
	first, err := checker.Criteria(ctx, t.Criteria)
	if err != nil || len(step.Red(first)) == 0 {
		return nil, err
	}
	checker.Second, checker.OnCheck = true, nil
	second, err := checker.Criteria(ctx, t.Criteria)
	if err != nil {
		return nil, err
	}
	var unmet []step.UnmetHint
	for i := range first {
		switch red := step.Red([]step.Check{first[i], second[i]}); len(red) {
		case 1:
			unmet = append(unmet, step.UnmetHint{Task: t.ID, Kind: step.Flaky, Check: red[0]})
		case 2:
			unmet = append(unmet, step.UnmetHint{Task: t.ID, Kind: step.Regressed, Check: red[0]})
		}
	}
	return unmet, nil
}
