package guard

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

func TestUndoKeepsWhatTheUserDidSince(t *testing.T) {
	t.Parallel()
	const original = "def test_a():\n    assert 1\n\n\n\n# end\n"
	s := lang.Parse("test_a.py", []byte(original))
	canary := insert(s, s.Language.Guards.Canary(s.Functions[0], code.Canary{Stamp: newStamp()}))
	undone := edit{Path: s.Path, Before: []byte(original), After: []byte(strings.Replace(original, "1", "0", 1))}
	for name, c := range map[string]struct {
		edit
		old, now, want string
		clash          bool
	}{
		"untouched":                {edit: canary, want: original},
		"next to the canary":       {edit: canary, old: "assert 1", now: "assert 2", want: strings.Replace(original, "1", "2", 1)},
		"inside the canary":        {edit: canary, old: "canary-", now: "mine-", want: "mine-", clash: true},
		"away from an undone line": {edit: undone, old: "end", now: "mine", want: strings.Replace(original, "end", "mine", 1)},
		"on an undone line":        {edit: undone, old: "assert 0", now: "assert 7", want: "assert 7", clash: true},
	} {
		in := input(t, files{s.Path: original}, nil)
		path := filepath.Join(in.Root, s.Path)
		if err := errors.Join(applyEdits(in.Root, in.Store, []edit{c.edit}), os.WriteFile(tempPath(path), nil, 0o600),
			os.WriteFile(path, []byte(strings.Replace(string(c.After), c.old, c.now, 1)), 0o644)); err != nil {
			t.Fatal(err)
		}
		err := Undo(in.Root, in.Store)
		got, _ := os.ReadFile(path)
		saved, _ := os.ReadFile(filepath.Join(in.Store, "guard-saved", s.Path))
		if c.clash != (err != nil) || !c.clash && string(got) != c.want || c.clash && (!strings.Contains(string(got), c.want) || string(saved) != original) {
			t.Errorf("%s: %v, leaving %q", name, err, got)
		}
		if left, _ := os.ReadDir(in.Root); len(left) != 1 || Undo(in.Root, in.Store) != nil {
			t.Errorf("%s: left %v, or a journal", name, left)
		}
	}
}

func TestAFileThatHasMovedOnIsNotEdited(t *testing.T) {
	t.Parallel()
	in := input(t, files{"a.py": "mine"}, nil)
	err := applyEdits(in.Root, in.Store, []edit{{Path: "a.py", Before: []byte("old"), After: []byte("new")}})
	if got, _ := os.ReadFile(filepath.Join(in.Root, "a.py")); !errors.Is(err, errMoved) || string(got) != "mine" {
		t.Errorf("%v, leaving %q", err, got)
	}
}
