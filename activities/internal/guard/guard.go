// Package guard looks for work whose tests are green for the wrong reason.
//
// Two guards read the task's change. The others run its test criteria again,
// with a failure planted in the tests or on the code as it was before the task,
// and see whether the runner reports one. None of them runs broken code.
package guard

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Input is a task's green work, and the means to run its criteria.
type Input struct {
	// Root is the tree, and Store a private folder that outlives a kill.
	Root, Store string
	Settings    config.Guards
	// Files are those of the tree, FilesBefore those that it had before the
	// task, and Change is what the task did to it.
	Files, FilesBefore []tree.File
	Change             []change.File
	Hints              []plan.Hint
	Baselines          []step.Baseline

	Runner proc.Runner
	Env    []string
	// Timeout is for a hint without its own.
	Timeout time.Duration
	// Serve starts the services that a hint needs, in an environment.
	Serve func(ctx context.Context, h plan.Hint, env []string) (stop func(), err error)
	// Written returns what has changed in the tree since the guards began.
	Written func() ([]tree.Change, error)
	Doing   func(what string)
}

// guards is one call of Run.
type guards struct {
	Input
	*project
	out step.GateResult
	// verbose is the environment of the guards' own runs.
	verbose []string
	stamps  map[string]bool
	// reconfigured means that the task changed how a runner finds or runs tests.
	reconfigured bool
	// restBefore and restNow count the clauses around the tests in all changed files.
	restBefore, restNow map[string]int
}

// Run applies the guards, and leaves the tree as it found it. If it is killed, Undo does.
func Run(ctx context.Context, in Input) (step.GateResult, error) {
	if err := Undo(in.Root, in.Store); err != nil {
		return step.GateResult{}, err
	}
	p, err := newProject(in)
	if err != nil {
		return step.GateResult{}, err
	}
	g := &guards{Input: in, project: p, stamps: map[string]bool{}}
	criteria := g.criteria()
	g.weakened()
	g.replaced()
	g.runnerConfig(criteria)
	g.aware()

	if len(criteria) == 0 {
		for _, guard := range []config.Guard{config.TestLost, config.CanarySurvived, config.NeverRed} {
			if guard == config.NeverRed && len(g.addedTests()) > 0 || guard != config.NeverRed && g.changesCode() {
				g.skip(guard, "no criterion runs tests")
			}
		}
	} else if g.on(config.TestLost) || g.on(config.CanarySurvived) || g.on(config.NeverRed) {
		err = g.rerun(ctx, criteria)
		err = cmp.Or(err, os.RemoveAll(workPath(g.Store)))
	}
	return g.out, cmp.Or(ctx.Err(), err)
}

func (g *guards) rerun(ctx context.Context, criteria []*criterion) error {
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
			err = trial.under(ctx, c)
		}
		if err == nil {
			err = g.settle(ctx, c)
		}
		if err != nil {
			return err
		}
	}
	if len(g.out.Failures) > 0 {
		return nil
	}
	return trial.conclude(ctx, criteria)
}

func (g *guards) on(guard config.Guard) bool { return !slices.Contains(g.Settings.Skip, guard) }

// mostFindings bounds a guard's findings, which travel in a result and a prompt.
const mostFindings = 20

func (g *guards) note(list *[]step.Finding, f step.Finding) {
	count := 0
	for _, other := range *list {
		if other.Guard == f.Guard {
			count++
		}
	}
	switch {
	case !g.on(f.Guard), slices.Contains(*list, f), count > mostFindings:
	case count == mostFindings:
		*list = append(*list, step.Finding{Guard: f.Guard, Message: "there are more of this kind; read the whole diff"})
	default:
		*list = append(*list, f)
	}
}

// fail fails the attempt.
func (g *guards) fail(guard config.Guard, path string, line int, format string, args ...any) {
	g.note(&g.out.Failures, step.Finding{Guard: guard, Path: path, Line: line, Message: fmt.Sprintf(format, args...)})
}

// doubt records a finding.
func (g *guards) doubt(guard config.Guard, path string, line int, format string, args ...any) {
	list := &g.out.Findings
	if g.Settings.Strict {
		list = &g.out.Failures
	}
	g.note(list, step.Finding{Guard: guard, Path: path, Line: line, Message: fmt.Sprintf(format, args...)})
}

func (g *guards) skip(guard config.Guard, format string, args ...any) {
	if g.on(guard) {
		g.out.Skipped = append(g.out.Skipped, step.Skip{Guard: guard, Why: fmt.Sprintf(format, args...)})
	}
}
