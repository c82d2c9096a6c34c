package activities

import (
	"context"
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// preflight checks a task before any agent works on it, and sets the base that its change will be
// measured from.
func preflight(ctx context.Context, j job) (step.Result, error) {
	leftovers := slices.DeleteFunc(slices.Clone(j.Preflight.Leftovers), func(e step.Edits) bool {
		return e.Task != j.TaskID && (e.HasFinding || e.Base == e.Left)
	})
	rules, err := currentRules(j)
	if err != nil {
		return step.Result{}, err
	}
	if len(leftovers) > 0 {
		// Use the ignore rules from before the failed attempt, which may have added rules to hide its
		// files.
		if rules, err = j.repo.WithholdLike(j.keep, leftovers[0].Rules, rules); err != nil {
			return step.Result{}, err
		}
	}
	checker := j.checker()
	checker.Memo = standingVerdicts(j)
	checks, err := runChecks(ctx, j, checker, j.Task.Criteria)
	if err == nil {
		err = checkReachable(ctx, j, checks)
	}
	if err != nil {
		return step.Result{}, err
	}
	j.Base = step.Base{}
	for _, e := range leftovers {
		j.Base.Frozen = slices.Concat(j.Base.Frozen, e.Frozen)
	}
	left, err := j.snapshotUnder(rules)
	if err != nil {
		return step.Result{}, err
	}

	out := step.Checked{Checks: checks, Base: step.Base{Tree: left, Rules: rules, Frozen: frozenBehindLinks(j)}}
	if j.Workspace == 0 {
		if out.Base.DotenvFiles, err = dotenvFiles(j, rules); err != nil {
			return step.Result{}, err
		}
	}
	for _, c := range checks {
		if c.Kind == plan.Shell || c.Kind == plan.HTTP {
			out.Base.Baselines = append(out.Base.Baselines, step.Baseline{Hint: c.Hint, Passed: c.Passed, FailingTests: c.FailingTests})
		}
	}
	// Go from newest to oldest, so that the oldest base wins for a file that several attempts changed.
	for _, e := range slices.Backward(leftovers) {
		if err := inherit(j, &out, e, left); err != nil {
			return step.Result{}, err
		}
	}
	if err := noteByProducts(j, &out.Base, left, !out.Suspect); err != nil {
		return step.Result{}, err
	}
	out.Unresolved = unresolved(j.workTree, out.Base, left)
	out.Violations, err = frozenViolations(j, out.Base, left)
	return step.Result{Tree: left, Checked: &out}, err
}

// inherit makes the task responsible for a failed attempt's edits that could help it pass. It moves the
// base back to before those edits, so that they are judged as part of this task's change.
func inherit(j job, out *step.Checked, e step.Edits, now step.Tree) error {
	if len(out.Checks) == 0 {
		return nil
	}
	paths, err := j.changed(e.Base, e.Left)
	if err != nil {
		return err
	}
	own, green := e.Task == j.TaskID, len(step.Red(out.Checks)) == 0
	if !own && !green {
		paths = slices.DeleteFunc(paths, func(path string) bool { return !reliesOn(j.Step, path) })
	}
	base, err := j.repo.Take(j.keep, out.Base.Tree, e.Base, paths)
	if err != nil || (base == out.Base.Tree && !own) {
		return err
	}
	if base != out.Base.Tree {
		out.Base.Tree, out.Inherited = base, append(out.Inherited, e.Task)
	}
	if e.Contested, err = contested(j.workTree, e, paths, now); err != nil {
		return err
	}
	out.Suspect = true
	out.Base.Conflicts = slices.Concat(out.Base.Conflicts, e.Conflicts)
	out.Base.Contested = slices.Concat(out.Base.Contested, e.Contested)
	out.Base.Baselines = slices.Concat(e.Baselines, out.Base.Baselines)
	out.Base.ByProducts = slices.Concat(out.Base.ByProducts, e.ByProducts)
	if !own && green {
		out.Base.Frozen = slices.Concat(out.Base.Frozen, e.Frozen)
	}
	return nil
}

// currentRules returns the present ignore rules of the user's tree.
func currentRules(j job) (step.Rules, error) {
	if j.Origin != nil {
		return j.Origin.Rules, nil
	}
	return j.executor.repo.Rules(j.keep, j.Base.Rules)
}
