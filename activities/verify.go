package activities

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/activities/internal/sandbox"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// verify runs every hint of a task, and looks for changes to frozen paths.
func verify(ctx context.Context, j job) (step.Result, error) {
	began := time.Now()
	checker := j.checker()
	checker.Memo = standingVerdicts(j)
	checks, err := runChecks(ctx, j, checker, j.Task.Criteria)
	if err != nil {
		return step.Result{}, err
	}
	if j.workspace != nil && j.workspace.failure != nil && j.needsSetUp() {
		// Set-up works without the task's edits. If they landed, it would fail for every later task.
		failed := step.Check{Hint: "the workspace's set-up", Reason: plan.NonZeroExit, Message: j.workspace.failure.Error()}
		checks = append(checks, failed)
		j.executor.progress.Checked(j.Header, failed)
	}
	left, err := j.snapshot()
	if err != nil {
		return step.Result{}, err
	}
	out := step.Checked{Checks: checks, Base: j.Base, Unresolved: unresolved(j.workTree, j.Base, left)}
	if err := noteByProducts(j, &out.Base, left, false); err != nil {
		return step.Result{}, err
	}
	// Look at the tree from before the checks too: the code under test could restore a frozen file
	// after using the edit.
	if out.Violations, err = frozenViolations(j, out.Base, j.Input, left); err != nil {
		return step.Result{}, err
	}
	out.Discarded = j.workspace.discardedPaths()
	if out.Reason() == "" {
		if out.Findings, err = doubts(j, checks, left, began); err != nil {
			return step.Result{}, err
		}
	}
	return step.Result{Tree: left, Checked: &out}, markModified(j, checks, left)
}

// doubts returns the findings about work whose checks have passed. left is the tree after the checks, and
// began is when they started.
func doubts(j job, checks []step.Check, left step.Tree, began time.Time) ([]step.Finding, error) {
	secrets, err := copiedSecrets(j, left)
	if err != nil {
		return nil, err
	}
	if j.workspace != nil {
		return append(workspaceFindings(j, began), secrets...), nil
	}
	findings, err := inPlaceFindings(j, checks, left)
	return append(findings, secrets...), err
}

// standingVerdicts returns the cache of test verdicts for a step's checks, or nil if none may be used. A
// pre-flight reuses the passes of earlier steps in its workspace. A verify step starts with an empty cache,
// so that an agent's work is always checked afresh.
func standingVerdicts(j job) *check.Memo {
	w := j.workspace
	if w == nil {
		return nil // in the checkout, the user may change an ignored file at any time
	}
	earlier := w.verdicts
	w.verdicts = nil
	// A remote worker keeps its workspace when the run stops and resumes, so verdicts there may have been
	// reached with other settings.
	if j.executor.worker != step.Local || !check.OnlyTestsAndReads(j.Task.Criteria) {
		return nil
	}
	w.verdicts = check.NewMemo(j.snapshot)
	if j.Kind != step.Verify {
		w.verdicts.KeepPasses(earlier)
	}
	return w.verdicts
}

// markModified flags the checks whose evidence is a file that the task changed.
func markModified(j job, checks []step.Check, left step.Tree) error {
	if !slices.ContainsFunc(checks, func(c step.Check) bool { return len(c.Evidence) > 0 }) {
		return nil
	}
	changed, err := j.changed(j.Base.Tree, left)
	for i, c := range checks {
		checks[i].EvidenceModified = slices.ContainsFunc(c.Evidence, func(e step.Evidence) bool {
			return slices.Contains(changed, e.Path)
		})
	}
	return err
}

// explainFailure adds to a failed check's message any cause that Tenaz knows of and the output does not show.
func explainFailure(j job, c *step.Check) {
	if c.Passed || c.Kind != plan.Shell {
		return
	}
	if j.runner.Sandbox != nil && sandbox.RefusedWrite(c.Stdout.Text+c.Stderr.Text) {
		c.Message += "; " + sandbox.RefusedWriteCure
	}
	if j.workspace != nil && j.workspace.failure != nil {
		c.Message += "; before it, " + j.workspace.failure.Error()
	}
	if paths := j.workspace.discardedPaths(); len(paths) > 0 && j.Kind == step.Verify {
		c.Message += "; it did not see what the agent wrote to ignored paths (" + strings.Join(paths[:min(len(paths), 3)], ", ") +
			"), which takes workspace.setup or --in-place"
	}
}

// runChecks runs criteria in the work tree, and reports each check as progress.
func runChecks(ctx context.Context, j job, checker check.Checker, criteria []plan.Criterion) ([]step.Check, error) {
	checker.OnCheck = func(c step.Check) {
		explainFailure(j, &c)
		j.executor.progress.Checked(j.Header, c)
	}
	checks, err := checker.Criteria(ctx, criteria)
	for i := range checks {
		explainFailure(j, &checks[i])
	}
	return checks, err
}
