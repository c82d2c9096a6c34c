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

// Lessons returns the lessons in the work tree and the unpublished ones in the store.
// It also returns an error for each file that it skipped.
func (c Checkout) Lessons() (library []lesson.Lesson, skipped []error) {
	for _, top := range []string{c.Root, c.Store} {
		// If the folder is missing, or is a file, there are no lessons in it.
		entries, _ := os.ReadDir(filepath.Join(top, lesson.Dir))
		for _, e := range entries {
			if path.Ext(e.Name()) != ".md" || e.IsDir() {
				continue
			}
			name := path.Join(lesson.Dir, e.Name())
			if l, err := readLesson(top, name); err != nil {
				skipped = append(skipped, fmt.Errorf("%s is skipped: %w", name, err))
			} else {
				library = append(library, l)
			}
		}
	}
	return library, skipped
}

func readLesson(top, name string) (lesson.Lesson, error) {
	content, err := ReadAtMost(filepath.Join(top, name), lesson.MaxBytes+1)
	if err != nil {
		return lesson.Lesson{}, err
	}
	return lesson.Parse(name, content)
}

// HoldLesson saves a lesson in the store, where Lessons finds it. The work tree gets it only at PublishLessons.
func (c Checkout) HoldLesson(l lesson.Lesson) error {
	content, err := l.Render()
	if err != nil {
		return err
	}
	return WriteFile(filepath.Join(c.Store, l.Path), content)
}

// PublishLessons moves the lessons from the store into the work tree. It overwrites no file.
func (c Checkout) PublishLessons() error {
	from, to := filepath.Join(c.Store, lesson.Dir), filepath.Join(c.Root, lesson.Dir)
	if info, err := os.Lstat(to); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder, so the new lessons stay in %s", lesson.Dir, from)
	}
	entries, _ := os.ReadDir(from)
	for _, e := range entries {
		content, err := os.ReadFile(filepath.Join(from, e.Name()))
		_, statErr := os.Lstat(filepath.Join(to, e.Name()))
		if err == nil && statErr != nil && path.Ext(e.Name()) == ".md" {
			removeTempFiles(to, e.Name()) // a killed call may have left one, which would get into a commit
			err = WriteFile(filepath.Join(to, e.Name()), content)
		}
		if err != nil {
			return err
		}
	}
	return os.RemoveAll(from)
}

// usagePath returns the file of usage counts. It is in the store, so that using a lesson does not change the work tree.
func (c Checkout) usagePath() string { return filepath.Join(c.Store, "lesson-usage.json") }

// LessonUsage returns how many prompts each lesson has been in, by path. The
// counts only decide which lesson is removed first to make room, so a damaged file counts as empty.
func (c Checkout) LessonUsage() map[string]int {
	var usage map[string]int
	if content, err := os.ReadFile(c.usagePath()); err != nil || json.Unmarshal(content, &usage) != nil || usage == nil {
		return map[string]int{}
	}
	return usage
}

// usageMu guards the file of usage counts. No file lock is needed, since a checkout has one run at a time.
var usageMu sync.Mutex

// CountLessons notes that the lessons went into a prompt.
func (c Checkout) CountLessons(paths []string) error {
	usageMu.Lock()
	defer usageMu.Unlock()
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

// ClearLessonUsage deletes the usage counts. The lessons themselves stay.
func (c Checkout) ClearLessonUsage() error {
	if err := os.Remove(c.usagePath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
