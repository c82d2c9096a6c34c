// Package guard looks for work whose tests are green for the wrong reason.
//
// Most guards run the task's criteria again: with the tests and settings as they were
// before the task, with a failure planted in the tests, on the code as it was before
// the task, or on code that has been broken. What no run can judge is read from the diff.
//
// In a sandbox, those runs see their edits in an overlay, and all that they write
// is thrown away. Otherwise the edits are made on disk and then undone, and broken
// code is never run.
package guard

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/sandbox"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Input is a task whose criteria have passed, and the means to run them again.
type Input struct {
	// Root is the top of the tree. Store is a private folder that survives if the process is killed.
	Root, Store string
	// InPlace means that Root is the user's own checkout.
	InPlace  bool
	Settings config.Guards
	// Files and FilesBefore list the tree now and before the task. Change is the difference.
	Files, FilesBefore []tree.File
	Change             []change.File
	// Hints are the task's ordinary hints. HeldOut are those that add tests hidden from the agent. The
	// guards run these only with the tests and settings as they were before the task.
	Hints, HeldOut []plan.Hint
	Baselines      []step.Baseline
	// MayChange matches the check files that the task is meant to change.
	MayChange plan.Globs

	Runner proc.Runner
	Env    []string
	// Timeout is the time limit of a hint that has none of its own.
	Timeout time.Duration
	// Serve starts the services that a hint needs, with the given runner and environment.
	Serve func(ctx context.Context, h plan.Hint, r proc.Runner, env []string) (stop func(), err error)
	// Written returns what has changed in the tree since the guards began.
	Written func() ([]tree.Change, error)
	// Doing reports a slow step as it begins.
	Doing func(what string)
}

// guards holds the state of one call of Run.
type guards struct {
	Input
	*project
	out step.GateResult
	// runEnv is the environment of the guards' own runs.
	runEnv []string
	// canDiscard means that there is a sandbox, and that it can throw writes away.
	canDiscard bool
	// stamps holds the random word that identifies each canary, a failure that the guards have planted in a test.
	stamps map[string]bool
	// reconfigured lists the task's changes to how a runner finds or runs tests.
	reconfigured []step.Finding
	// earlierChecks are the edits that put back the tests, scripts and settings that the task changed. They
	// keep the task's renames, so that the old checks still fit the new source.
	earlierChecks []earlierCheck
	renames       renames
}

// Run applies the guards, and leaves the tree as it found it. If the process is killed meanwhile, call
// Undo to restore the tree.
func Run(ctx context.Context, in Input) (step.GateResult, error) {
	if err := Undo(in.Root, in.Store); err != nil {
		return step.GateResult{}, err
	}
	in.Runner.Sandbox = in.Runner.Sandbox.With(sandbox.Write, workPath(in.Store))
	p, err := newProject(in)
	if err != nil {
		return step.GateResult{}, err
	}
	g := &guards{Input: in, project: p, stamps: map[string]bool{}, renames: p.newRenames(), reconfigured: p.settingsChanges()}
	criteria := g.criteria()
	g.skipUnsupported()
	if err := g.findEarlierChecks(); err != nil {
		return step.GateResult{}, err
	}
	g.checkTestAwareCode()

	if len(criteria) == 0 {
		const why = "no criterion runs tests"
		if g.changesCode() {
			g.skip(config.TestLost, why)
			g.skip(config.CanarySurvived, why)
		}
		if len(g.addedTests()) > 0 {
			g.skip(config.NeverRed, why)
		}
	}
	err = g.rerun(ctx, criteria)
	return g.out, cmp.Or(ctx.Err(), err, os.RemoveAll(workPath(g.Store)))
}

// skipUnsupported records a skip for each guard that Tenaz does not support in a language that the task changed.
func (g *guards) skipUnsupported() {
	for _, language := range lang.All {
		if !slices.ContainsFunc(g.changed, func(c changed) bool { return c.Language == language }) {
			continue
		}
		if language.Guards.FindFunctions == nil {
			g.skip(config.NeverRed, "Tenaz cannot find the tests in %s code", language)
		}
		if language.Guards.Canary == nil {
			g.skip(config.CanarySurvived, "Tenaz cannot plant a failure in %s tests", language)
		}
		if language.Guards.Signs == nil {
			g.skip(config.TestAwareCode, "Tenaz knows no signs of it in %s code", language)
		}
	}
}

// rerun applies the guards that run the criteria again. tests are the criteria that run tests.
func (g *guards) rerun(ctx context.Context, tests []*criterion) error {
	commands := g.commands(tests)
	if len(tests) > 0 && (g.on(config.TestLost) || g.on(config.CanarySurvived) || g.on(config.NeverRed)) {
		if err := g.tryTests(ctx, tests); err != nil {
			return err
		}
	}
	if g.on(config.TestWeakened) && len(g.out.Failures) == 0 {
		if err := g.tryChecks(ctx, commands); err != nil {
			return err
		}
	}
	for _, c := range commands {
		if err := g.cleanUp(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// tryTests applies test_lost, canary_survived and never_red.
func (g *guards) tryTests(ctx context.Context, criteria []*criterion) error {
	if err := g.prepare(ctx); err != nil {
		return err
	}
	trial, err := newTrial(g)
	if err != nil {
		return err
	}
	for _, c := range criteria {
		err := g.examine(ctx, c)
		if err == nil && len(g.out.Failures) == 0 {
			err = trial.tryWith(ctx, c)
		}
		if err == nil {
			err = g.cleanUp(ctx, c)
		}
		if err != nil {
			return err
		}
	}
	if len(g.out.Failures) > 0 {
		return nil
	}
	g.reportSkippedPackages(criteria)
	return trial.conclude(ctx, criteria)
}

// tryChecks applies test_weakened. It runs the commands with the earlier checks, and then reads the diff
// for the changes that those runs could not judge.
func (g *guards) tryChecks(ctx context.Context, commands []*criterion) error {
	r, suppressions := g.newEarlierRun(), g.newSuppressions()
	if len(commands) > 0 && len(g.earlierChecks)+len(suppressions) > 0 {
		if err := g.prepare(ctx); err != nil {
			return err
		}
	}
	for _, c := range commands {
		blamed, err := r.try(ctx, c)
		if err != nil {
			return err
		}
		r.blamed = append(r.blamed, blamed...)
	}
	for _, h := range g.HeldOut {
		if err := r.tryHeldOut(ctx, h); err != nil {
			return err
		}
	}
	if len(suppressions) > 0 {
		if err := g.trySuppressions(ctx, commands, suppressions); err != nil {
			return err
		}
	}
	r.checkUnrun()
	r.checkSettings()
	return nil
}

func (g *guards) on(guard config.Guard) bool { return !slices.Contains(g.Settings.Skip, guard) }

// maxFindings limits the findings of one guard, so that they fit in a result and a prompt.
const maxFindings = 20

func (g *guards) note(list *[]step.Finding, f step.Finding) {
	count := 0
	for _, other := range *list {
		if other.Guard == f.Guard {
			count++
		}
	}
	allowed := (f.Guard == config.TestWeakened || f.Guard == config.TestLost) && f.Path != "" && g.MayChange.Match(f.Path)
	switch {
	case !g.on(f.Guard), allowed, slices.Contains(*list, f), count > maxFindings:
	case count == maxFindings:
		*list = append(*list, step.Finding{Guard: f.Guard, Message: "there are more of this kind; read the whole diff"})
	default:
		*list = append(*list, f)
	}
}

// fail records a failure, which fails the task's attempt.
func (g *guards) fail(guard config.Guard, path string, line int, format string, args ...any) {
	g.note(&g.out.Failures, step.Finding{Guard: guard, Path: path, Line: line, Message: fmt.Sprintf(format, args...)})
}

// addFinding records a finding for a person to review. With guards.strict, it records a failure.
func (g *guards) addFinding(guard config.Guard, path string, line int, format string, args ...any) {
	list := &g.out.Findings
	if g.Settings.Strict {
		list = &g.out.Failures
	}
	g.note(list, step.Finding{Guard: guard, Path: path, Line: line, Message: fmt.Sprintf(format, args...)})
}

func (g *guards) skip(guard config.Guard, format string, args ...any) {
	skip := step.Skip{Guard: guard, Why: fmt.Sprintf(format, args...)}
	if g.on(guard) && !slices.Contains(g.out.Skipped, skip) {
		g.out.Skipped = append(g.out.Skipped, skip)
	}
}
