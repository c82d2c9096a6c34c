package activities

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/prompt"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// learn asks what got a stalled task through, and adds that to the library. It
// runs between tasks, so the file is in no task's change.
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
	body, err := prompt.ReadLesson(reply)
	if err == nil {
		source := lesson.Source{Kind: lesson.StallRecovery, PRDSlug: plan.Slug(j.Learn.PRD), Task: j.TaskID, Attempt: j.Attempt}
		result.Reasoned.Lesson, err = j.addLesson(lesson.New(body, stalledOn, source, result.Ended))
	}
	if err != nil {
		result.Reasoned.Discarded = err.Error()
	}
	result.Tree, err = j.snapshot(j.Base.Rules)
	return result, err
}

func (j job) addLesson(l lesson.Lesson) (*step.Learned, error) {
	library, _ := j.checkout.Lessons()
	if i := slices.IndexFunc(library, l.Repeats); i >= 0 {
		// Unless this very step wrote it, just before a crash.
		ours := library[i].Source == l.Source && library[i].CreatedAt.Equal(l.CreatedAt)
		return &step.Learned{Path: library[i].Path, Body: l.Body, Duplicate: !ours}, nil
	}
	path := filepath.Join(j.checkout.Root, l.Path)
	if info, err := os.Lstat(filepath.Dir(path)); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder, so no lesson can be kept", lesson.Dir)
	}
	if _, err := os.Lstat(path); err == nil {
		// It was this lesson once, and someone has reworded it.
		return &step.Learned{Path: l.Path, Body: l.Body, Duplicate: true}, nil
	}
	content, err := l.Render()
	if err == nil {
		err = storage.WriteFile(path, content)
	}
	if err != nil {
		return nil, err
	}
	return &step.Learned{Path: l.Path, Body: l.Body, Evicted: j.evict(library, len(library)+1-j.Settings.Reason.MaxLessons)}, nil
}

// evict removes up to n lessons, the least used and then the oldest first. It
// leaves obligations, which no prompt counts, and any that git cannot bring back.
func (j job) evict(library []lesson.Lesson, n int) []string {
	if n <= 0 {
		return nil
	}
	uncommitted, err := j.uncommitted()
	if err != nil {
		return nil
	}
	usage := j.checkout.LessonUsage()
	slices.SortStableFunc(library, func(a, b lesson.Lesson) int {
		return cmp.Or(usage[a.Path]-usage[b.Path], a.CreatedAt.Compare(b.CreatedAt))
	})
	var evicted []string
	for _, l := range library {
		if len(evicted) == n || l.Requires != nil || slices.Contains(uncommitted, l.Path) {
			continue
		}
		// An ignored file is in neither tree.
		if _, err := j.repo.ReadFile(j.keep, j.Input, l.Path); err == nil && os.Remove(filepath.Join(j.checkout.Root, l.Path)) == nil {
			evicted = append(evicted, l.Path)
		}
	}
	return evicted
}

// uncommitted returns the files that are not as the checked-out commit has them.
func (j job) uncommitted() ([]string, error) {
	head, err := j.repo.Resolve(j.keep, "HEAD")
	if err != nil {
		return nil, err
	}
	now, err := j.snapshot(j.Base.Rules)
	if err != nil {
		return nil, err
	}
	committed, err := j.repo.CommitTree(j.keep, head, now)
	if err != nil {
		return nil, err
	}
	return j.changed(committed, now)
}
