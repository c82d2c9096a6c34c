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

// learn asks what got a stalled task through, and adds that to the library. The
// lesson stays out of the tree for now, where a check could find a model's words.
func (j job) learn(ctx context.Context) (step.Result, error) {
	stalledOn := lesson.Failed(j.Task, j.Learn.Stalled)
	result, reply, err := j.consult(ctx, func() (string, error) {
		library, _ := j.checkout.Lessons()
		diff, err := j.diff(j.Base.Tree, j.Learn.Passed)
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
		result.Reasoned.Lesson, err = j.addLesson(lesson.New(body, stalledOn, source, result.Ended))
	}
	return result, err
}

func (j job) addLesson(l lesson.Lesson) (*step.Learned, error) {
	library, _ := j.checkout.Lessons()
	_, err := os.Lstat(filepath.Join(j.checkout.Root, l.Path))
	inTree := err == nil
	if i := slices.IndexFunc(library, l.Repeats); i >= 0 {
		// Unless this very step added it, just before a crash. Two runs can share a
		// second, but what a learn step added is not in the tree yet.
		ours := library[i].Source == l.Source && library[i].CreatedAt.Equal(l.CreatedAt) && (j.Learn == nil || !inTree)
		return &step.Learned{Path: library[i].Path, Body: l.Body, Duplicate: !ours}, nil
	}
	if inTree {
		// It was this lesson once, and someone has reworded it.
		return &step.Learned{Path: l.Path, Body: l.Body, Duplicate: true}, nil
	}
	return &step.Learned{Path: l.Path, Body: l.Body}, j.checkout.HoldLesson(l)
}
