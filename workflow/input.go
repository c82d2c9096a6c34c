package workflow

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// maxDependenciesShown is how many of a task's dependencies its prompt describes.
const maxDependenciesShown = 10

// step builds the whole step that a worker needs, from its recorded header and the state.
func (s *State) step(h step.Header) step.Step {
	out := step.Step{
		Header: h, Settings: s.settings, Base: step.Base{Rules: s.Rules},
		IgnoredFrozen: s.ignoredFrozen, RunnerSettings: s.RunnerSettings,
		Start: s.startTree, StartHead: s.startHead, OnHub: s.options.Bus != "",
	}
	if o := s.findOpen(h.ID); o != nil && o.obsolete {
		out.Collect = true
		return out
	}
	t := s.tasks[h.TaskID]
	if t != nil {
		out.Task = s.withoutRetired(t)
		if s.settings.Verification.Policy == config.RunnersOnly {
			// Rewrite the commands here, so that the gates run exactly what the checks ran.
			out.Task = out.Task.Direct()
		}
		if t.base.Tree != "" {
			out.Base = t.base
		}
	}
	switch h.Kind {
	case step.Reconcile:
		out.Reconcile, out.FindingEdits = s.reconcileInput(), s.findingEdits()
	case step.Preflight:
		out.Preflight = &step.PreflightInput{Leftovers: slices.Concat(s.Leftovers, t.restored)}
	case step.Agent:
		out.Agent = &step.AgentInput{
			Background:    s.plan.Background,
			LastAttempt:   s.lastAttempt(t),
			Feedback:      t.feedback,
			RejectionNote: t.rejectionNote(),
			Diagnosis:     t.guidance(),
			Continues:     t.call.continues,
			Session:       t.call.session,
			Notes:         t.notes.texts,
			LastWords:     t.work.LastWords,
		}
		if t.codeReview.objects() {
			out.Agent.Objections = t.codeReview.objections
		}
		for _, id := range t.DependsOn[:min(len(t.DependsOn), maxDependenciesShown)] {
			dep := s.tasks[id]
			out.Agent.Dependencies = append(out.Agent.Dependencies, step.Dependency{ID: id, Title: dep.Title, Work: dep.work})
		}
	case step.Review:
		out.Review = &step.ReviewInput{Background: s.plan.Background, Earlier: t.codeReview.objections, Answer: t.work.LastWords}
		if t.rejection.Stands() {
			out.Review.Notes = []string{t.rejection.Note}
		}
		out.Review.Notes = append(out.Review.Notes, t.notes.texts...)
	case step.Diagnose:
		out.Diagnose = &step.DiagnoseInput{Feedback: t.feedback, Repeats: t.repeats, Actions: t.call.answer.Actions, Followed: t.followed()}
	case step.Learn:
		out.Learn = &step.LearnInput{PRD: s.prd, Stalled: t.stall.feedback, Passed: t.passedOn}
		if t.advice != nil {
			out.Learn.Guidance = t.advice.Guidance
		}
	case step.Publish:
		out.Publish = s.healsToLearn()
	case step.Apply:
		out.Apply = new(*t.shelf)
		out.Apply.Base, out.Apply.Left = t.shelf.Left, t.shelf.Base
	case step.Restore:
		out.Apply = t.shelf
	case step.Merge:
		out.Merge = &step.MergeInput{Origin: t.origin, Work: t.tree}
	case step.Land:
		out.Apply = &step.Edits{Task: t.ID, Base: t.origin, Left: t.tree, Rules: t.base.Rules}
		out.Branch = t.branch
	case step.Recheck, step.Complete:
		out.Complete = s.completeInput(h)
		if h.Placement == step.InPlace {
			out.FindingEdits = s.findingEdits()
		}
	default: // other kinds have no input of their own
	}
	return out
}

func (s *State) reconcileInput() *step.ReconcileInput {
	literals := s.settings.Verification.ProtectedPaths.Literals()
	for _, t := range s.order {
		literals = append(literals, t.Frozen.Literals()...)
	}
	for _, e := range slices.Concat(s.Abandoned, s.Leftovers) {
		literals = append(literals, e.Frozen.Literals()...)
	}
	slices.Sort(literals)
	var calls []step.ID
	for _, o := range s.open {
		calls = append(calls, o.ID)
	}
	return &step.ReconcileInput{
		Head: s.Head, Cut: s.Cut, Call: s.Call, Calls: calls,
		Unaccepted: step.Unaccepted{Open: s.openEdits(), Abandoned: s.Abandoned, Leftovers: s.Leftovers},
		Literals:   slices.Compact(literals),
	}
}
