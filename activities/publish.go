package activities

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// publish writes the lessons that are held in the store, and those of accepted
// heals, into the tree, once the run's last check is over.
func (j job) publish() (step.Result, error) {
	out := step.Published{Healed: map[plan.TaskID][]step.Learned{}}
	for _, heal := range j.Publish {
		learned, err := j.addLesson(lesson.OfHeal(heal))
		if err != nil {
			return step.Result{}, err
		}
		out.Healed[heal.Task] = append(out.Healed[heal.Task], *learned)
	}
	if err := j.checkout.PublishLessons(); err != nil {
		out.Failed = err.Error()
	} else {
		library, _ := j.checkout.Lessons()
		out.Evicted = j.evict(library, len(library)-j.Settings.Reason.MaxLessons)
	}
	left, err := j.snapshot(j.Base.Rules)
	return step.Result{Tree: left, Published: &out}, err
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
