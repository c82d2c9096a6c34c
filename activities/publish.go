package activities

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// publish writes new lessons into the user's tree, after the run's last check. They are the lessons waiting
// in the store, and one for each heal (a correction of a hint) that was accepted.
func publish(_ context.Context, j job) (step.Result, error) {
	out := step.Published{Healed: map[plan.TaskID][]step.Learned{}}
	for _, heal := range j.Publish {
		learned, err := addLesson(j, lesson.OfHeal(heal))
		if err != nil {
			return step.Result{}, err
		}
		out.Healed[heal.Task] = append(out.Healed[heal.Task], *learned)
	}
	if err := j.checkout.PublishLessons(); err != nil {
		out.Failed = err.Error()
	} else {
		library, _ := j.checkout.Lessons()
		out.Evicted = evict(j, library, len(library)-j.Settings.Reason.MaxLessons)
	}
	left, err := j.snapshot()
	return step.Result{Tree: left, Published: &out}, err
}

// evict removes up to n lessons, the least used and then the oldest first. It keeps lessons with a
// `requires` rule, whose use is not counted, and any that are not committed.
func evict(j job, library []lesson.Lesson, n int) []string {
	if n <= 0 {
		return nil
	}
	uncommitted, err := uncommittedFiles(j)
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
		// A lesson that is not in the snapshot is ignored by git, and so not committed either.
		if j.has(j.Input, l.Path) && os.Remove(filepath.Join(j.checkout.Root, l.Path)) == nil {
			evicted = append(evicted, l.Path)
		}
	}
	return evicted
}

// uncommittedFiles returns the files that differ from the checked-out commit.
func uncommittedFiles(j job) ([]string, error) {
	head, err := j.repo.Resolve(j.keep, "HEAD")
	if err != nil {
		return nil, err
	}
	now, err := j.snapshot()
	if err != nil {
		return nil, err
	}
	committed, err := j.repo.CommitTree(j.keep, head, now)
	if err != nil {
		return nil, err
	}
	return j.changed(committed, now)
}
