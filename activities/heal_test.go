package activities

import (
	"strings"
	"testing"
)

func TestAHealMustTellTheWorkFromItsAbsence(t *testing.T) {
	t.Parallel()
	j := newTestJob(t)
	before := setFiles(t, j, files{"a.go": "old\nbanned\n", "prd.md": "x"})
	left := setFiles(t, j, files{"a.go": "old\nadded\nbanned\n", "notes.go": "fresh\n", "prd.md": "added"})
	for _, c := range []struct{ hint, pattern, file, refusal string }{
		{"grep: aded in a.go", "added", "a.go", ""},
		{"grep: aded in a.go", "old", "a.go", "held before"},
		{"grep: aded in a.go", "missing", "a.go", "red too"},
		{"grep: aded in a.go", ".+", "notes.go", "almost any text"},
		{"grep: aded in a.go", "added|.", "notes.go", "almost any text"},
		{"grep: aded in a.go", "added", "prd.md", "describes the work"},
		{"grep: aded in a.go", "aded", "a.go", "already"},
		{"no-grep: banned in a.go", "banned", "notes.go", "looks away"},
		{"no-grep: fresh in notes.go", "stale", "notes.go", "never there"},
		{"no-grep: banned in note.go", "banned", "notes.go", ""},
	} {
		task := taskWith(t, c.hint)
		h := healer{HealRequest{PRD: "prd.md", Task: task, Hint: task.Criteria[0].Hints[0], Before: before, Left: left}, j}
		_, err := h.vet(t.Context(), `{"pattern": "`+c.pattern+`", "file": "`+c.file+`"}`)
		if (err == nil) != (c.refusal == "") || (err != nil && !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("[%s] to %s in %s: got %v, want %q", c.hint, c.pattern, c.file, err, c.refusal)
		}
	}
}
