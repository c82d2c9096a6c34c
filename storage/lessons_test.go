package storage

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/renameio/v2"

	"github.com/tenaz/tenaz/workflow/lesson"
)

func TestPublishLessonsRemovesWhatAKilledCallLeft(t *testing.T) {
	c := Checkout{Root: t.TempDir(), Store: t.TempDir()}
	to := filepath.Join(c.Root, lesson.Dir)
	for _, path := range []string{filepath.Join(c.Store, lesson.Dir, "a.md"), filepath.Join(to, ".a.md.swp")} {
		if err := WriteFile(path, []byte("text")); err != nil {
			t.Fatal(err)
		}
	}
	left, err := renameio.NewPendingFile(filepath.Join(to, "a.md"), renameio.WithTempDir(to))
	if err != nil {
		t.Fatal(err)
	}
	defer left.Close()

	if err := c.PublishLessons(); err != nil {
		t.Fatal(err)
	}
	var names []string
	entries, _ := os.ReadDir(to)
	for _, e := range entries {
		names = append(names, e.Name())
	}
	if want := []string{".a.md.swp", "a.md"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}
