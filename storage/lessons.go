package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/tenaz/tenaz/workflow/lesson"
)

// Lessons returns the checkout's lessons, and an error that names each file it skipped.
func (c Checkout) Lessons() (library []lesson.Lesson, skipped []error) {
	// No folder is no lesson, and so is a file of that name.
	entries, _ := os.ReadDir(filepath.Join(c.Root, lesson.Dir))
	for _, e := range entries {
		if path.Ext(e.Name()) != ".md" || e.IsDir() {
			continue
		}
		name := path.Join(lesson.Dir, e.Name())
		l, err := c.readLesson(name)
		if err != nil {
			skipped = append(skipped, fmt.Errorf("%s is skipped: %w", name, err))
			continue
		}
		library = append(library, l)
	}
	return library, skipped
}

func (c Checkout) readLesson(name string) (lesson.Lesson, error) {
	content, err := ReadAtMost(filepath.Join(c.Root, name), lesson.MaxBytes+1)
	if err != nil {
		return lesson.Lesson{}, err
	}
	return lesson.Parse(name, content)
}

// The counts are in the store, so that using a lesson does not change the tree.
func (c Checkout) usagePath() string { return filepath.Join(c.Store, "lesson-usage.json") }

// LessonUsage returns how many prompts each lesson has been in, by path. The
// counts only order eviction, so damaged ones start again.
func (c Checkout) LessonUsage() map[string]int {
	var usage map[string]int
	if content, err := os.ReadFile(c.usagePath()); err != nil || json.Unmarshal(content, &usage) != nil || usage == nil {
		return map[string]int{}
	}
	return usage
}

// counting is enough of a lock, since a checkout has one run at a time.
var counting sync.Mutex

// CountLessons notes that the lessons went into a prompt.
func (c Checkout) CountLessons(paths []string) error {
	counting.Lock()
	defer counting.Unlock()
	usage := c.LessonUsage()
	for _, p := range paths {
		usage[p]++
	}
	content, err := json.Marshal(usage)
	if err != nil {
		return err
	}
	return WriteFile(c.usagePath(), content)
}

// ClearLessonUsage forgets the counts, and no lesson.
func (c Checkout) ClearLessonUsage() error {
	if err := os.Remove(c.usagePath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
