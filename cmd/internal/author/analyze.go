// Package author finds weaknesses in a PRD and proposes changes to it.
package author

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/tenaz/tenaz/activities/lint"
	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Model is the model that critiques and revises a PRD.
type Model interface {
	Critique(ctx context.Context, t plan.Task, background string, warnings []string, lessons []lesson.Lesson) ([]string, step.Usage, error)
	Revise(ctx context.Context, prd string, findings []string, refused string) (string, step.Usage, error)
}

// Analyst looks for what is weak in a PRD.
type Analyst struct {
	// Lint returns the warnings for a PRD.
	Lint    func(source []byte, p plan.Plan) []plan.Problem
	Library []lesson.Lesson
	// Model is nil if only the lints are to run.
	Model    Model
	Parallel int

	mu sync.Mutex
	// Calls and Usage total the calls to the model so far.
	Calls int
	Usage step.Usage
}

// Analysis is a PRD and what was found in it.
type Analysis struct {
	Source   []byte
	Plan     plan.Plan
	Warnings []plan.Problem
	// Tasks has an entry for each of Plan.Tasks, in the same order.
	Tasks []TaskAnalysis
}

// TaskAnalysis is what was found in one task.
type TaskAnalysis struct {
	Warnings []plan.Problem
	Lessons  []lesson.Lesson
	Critique []string
	// Unanswered is the error from the call that asked the model for a critique, if it failed.
	Unanswered error
}

// Analyze lints a parsed PRD and, if there is a Model, has it critique each task.
func (a *Analyst) Analyze(ctx context.Context, source []byte, p plan.Plan) (Analysis, error) {
	return a.analyze(ctx, source, p, Analysis{})
}

// analyze is like Analyze, but reuses the earlier critique of each task that has not changed.
func (a *Analyst) analyze(ctx context.Context, source []byte, p plan.Plan, earlier Analysis) (Analysis, error) {
	out := Analysis{Source: source, Plan: p, Warnings: a.Lint(source, p), Tasks: make([]TaskAnalysis, len(p.Tasks))}
	warnings := lo.GroupBy(out.Warnings, func(w plan.Problem) plan.TaskID { return w.Task })
	known := map[plan.TaskID]TaskAnalysis{}
	for i, t := range earlier.Plan.Tasks {
		known[t.ID] = earlier.Tasks[i]
	}
	for _, d := range plan.Compare(earlier.Plan, p) {
		delete(known, d.Task)
	}

	var calls errgroup.Group
	calls.SetLimit(max(a.Parallel, 1))
	for i, t := range p.Tasks {
		found := &out.Tasks[i]
		found.Warnings, found.Lessons = warnings[t.ID], lesson.Advice(a.Library, lesson.Declared(t))
		if old, ok := known[t.ID]; ok || a.Model == nil || ctx.Err() != nil {
			found.Critique, found.Unanswered = old.Critique, old.Unanswered
			continue
		}
		calls.Go(func() error {
			lessons := found.Lessons[:min(len(found.Lessons), 5)]
			critique, usage, err := a.Model.Critique(ctx, t, p.Background, messages(found.Warnings), lessons)
			found.Critique, found.Unanswered = critique, err
			a.count(usage)
			return nil
		})
	}
	return out, cmp.Or(calls.Wait(), ctx.Err())
}

func (a *Analyst) count(usage step.Usage) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.Calls, a.Usage = a.Calls+1, a.Usage.Plus(usage)
}

func messages(problems []plan.Problem) []string {
	return lo.Map(problems, func(p plan.Problem, _ int) string { return fmt.Sprintf("line %d: %s", p.Line, p.Message) })
}

// Critiques counts the findings that came from the model.
func (a Analysis) Critiques() int {
	return lo.SumBy(a.Tasks, func(t TaskAnalysis) int { return len(t.Critique) })
}

// Unanswered returns the first error from the model's calls, if any failed.
func (a Analysis) Unanswered() error {
	first, _ := lo.Find(a.Tasks, func(t TaskAnalysis) bool { return t.Unanswered != nil })
	return first.Unanswered
}

// findings lists what a revision is asked to fix. Warnings about globs are left out, since a revision
// may not change a frozen or protected path.
func (a Analysis) findings() []string {
	lines := messages(slices.DeleteFunc(slices.Clone(a.Warnings), func(w plan.Problem) bool { return w.Family == lint.UnmatchedGlob }))
	for i, t := range a.Tasks {
		for _, text := range t.Critique {
			lines = append(lines, fmt.Sprintf("%s: %s", a.Plan.Tasks[i].ID, text))
		}
	}
	return lines
}
