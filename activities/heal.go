package activities

import (
	"context"
	"errors"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/prompt"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// HealRequest is a failing grep or no-grep hint that may have the wrong pattern or file.
type HealRequest struct {
	// PRD is the path of the task's PRD.
	PRD  string
	Task plan.Task
	Hint plan.Hint
	// Before is the tree that the task began with, and Left the one that it left.
	Before, Left step.Tree
	// Shelved says that the task's edits have been taken out of the work tree.
	Shelved bool
}

// ErrHolds means that a hint passes now, so no model was asked about it.
var ErrHolds = errors.New("it holds on the tree as it is now")

// Proposal is the analyzer's correction of a hint, after Tenaz has tried it.
type Proposal struct {
	// Hint is unset if the reply held none.
	Hint plan.Hint
	// Refused, if set, says why the correction must not be used.
	Refused string
	Usage   step.Usage
}

// Heal asks a model to correct a hint, and refuses a correction that would prove nothing. Once the
// model has answered, it returns the proposal even if ctx has ended.
func (e *Executor) Heal(ctx context.Context, settings config.Config, model config.Role, answers *Answers, p HealRequest) (Proposal, error) {
	j := e.adHocJob(ctx, settings, model, step.Healing)
	j.TaskID = p.Task.ID
	if err := j.recordRules(ctx); err != nil {
		return Proposal{}, err
	}
	h := healer{HealRequest: p, job: j}
	red, err := h.checkOnWork(ctx, p.Hint)
	if err != nil {
		return Proposal{}, err
	} else if red.Passed {
		return Proposal{}, ErrHolds
	}
	diff, err := j.promptDiff(j.Base.Rules, p.Before, p.Left)
	if err != nil {
		return Proposal{}, err
	}
	library, _ := j.checkout.Lessons()
	lessons := lesson.Advice(library, lesson.Failed(p.Task, step.Feedback{Red: []step.Check{red}}))
	var target []byte
	if ignored, err := j.repo.WouldIgnore(j.keep, []string{p.Hint.Path}); err == nil && ignored == nil {
		target, _ = j.repo.ReadFile(j.keep, p.Left, p.Hint.Path)
	}

	lessons = lessons[:min(len(lessons), settings.Reason.MaxLessonsInjected)]
	reply, usage, err := answers.ask(ctx, j, prompt.Heal(p.Task, red, string(target), diff, lessons))
	proposal := Proposal{Usage: usage}
	if err == nil {
		proposal.Hint, err = h.vet(j.keep, reply)
	} else if ctx.Err() != nil {
		return Proposal{}, ctx.Err()
	}
	if err != nil {
		proposal.Refused = maskError(err).Error()
	}
	return proposal, nil
}

// HealRequests returns the grep and no-grep hints that a run left failing, and that the present plan still has.
func HealRequests(run *report.Run, now plan.Plan) []HealRequest {
	var found []HealRequest
	for _, t := range now.Tasks {
		ran := run.Task(t.ID)
		if ran == nil || ran.Status.Green() || len(ran.Judged()) == 0 {
			continue
		}
		red := step.Red(ran.Latest.Checks)
		for _, c := range t.Criteria {
			for _, h := range c.Hints {
				isGrep := h.Kind == plan.Grep || h.Kind == plan.NoGrep
				if isGrep && slices.ContainsFunc(red, func(c step.Check) bool { return c.Hint == h.Text }) {
					found = append(found, HealRequest{
						PRD: run.PRD.Path, Task: t, Hint: h,
						Before: ran.Span.From, Left: ran.Span.To, Shelved: ran.Shelved,
					})
				}
			}
		}
	}
	return found
}
