package activities

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/prompt"
	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// learn asks the reasoner what got a stalled task to pass, and saves the answer as a lesson. The
// lesson stays in the store until the run ends, so that no check can pass on a model's words.
func learn(ctx context.Context, j job) (step.Result, error) {
	stalledOn := lesson.Failed(j.Task, j.Learn.Stalled)
	result, reply, err := consult(ctx, j, func() (string, error) {
		library, _ := j.executor.checkout.Lessons()
		diff, err := j.promptDiff(j.Base.Rules, j.Base.Tree, j.Learn.Passed)
		return prompt.Lesson(j.Step, diff, lesson.Advice(library, stalledOn)), err
	})
	if err != nil || result.Reasoned.Discarded != "" {
		return result, err
	}
	body, unusable := prompt.ReadLesson(reply)
	if unusable != nil {
		result.Reasoned.Discarded = unusable.Error()
	} else {
		source := lesson.Source{Kind: lesson.StallRecovery, PRDSlug: plan.Slug(j.Learn.PRD), Task: j.TaskID, Attempt: j.Attempt}
		result.Reasoned.Lesson, err = addLesson(j, lesson.New(body, stalledOn, source, result.Ended))
	}
	return result, err
}

func addLesson(j job, l lesson.Lesson) (*step.Learned, error) {
	checkout := j.executor.checkout
	library, _ := checkout.Lessons()
	_, err := os.Lstat(filepath.Join(checkout.Root, l.Path))
	inTree := err == nil
	if i := slices.IndexFunc(library, l.Repeats); i >= 0 {
		// The lesson is a duplicate, unless this very step saved it just before a crash. Another run's
		// lesson could have the same source and time, but it would have been published to the tree by now.
		ours := library[i].Source == l.Source && library[i].CreatedAt.Equal(l.CreatedAt) && (j.Learn == nil || !inTree)
		return &step.Learned{Path: library[i].Path, Body: l.Body, Duplicate: !ours}, nil
	}
	if inTree {
		// The file name comes from the text, so this is the same lesson, reworded by someone since.
		return &step.Learned{Path: l.Path, Body: l.Body, Duplicate: true}, nil
	}
	return &step.Learned{Path: l.Path, Body: l.Body}, checkout.HoldLesson(l)
}
