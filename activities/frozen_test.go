package activities

import (
	"slices"
	"testing"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestFrozenViolations(t *testing.T) {
	t.Parallel()
	j := newTestJob(t)
	j.Task.Frozen = plan.Globs{"tests/**", "tests/named.log"}
	base := step.Base{Tree: setFiles(t, j, files{"tests/a.py": "1"}), ByProducts: []string{"tests/run.log", "tests/named.log"}}
	for _, c := range []struct {
		name string
		now  files
		want []string
	}{
		{"a change elsewhere", files{"tests/a.py": "1", "b.py": "2"}, nil},
		{"an edit", files{"tests/a.py": "2"}, []string{"tests/a.py"}},
		{"a deletion and an addition", files{"tests/b.py": "1"}, []string{"tests/a.py", "tests/b.py"}},
		{"a runner's cache", files{"tests/a.py": "1", "tests/__pycache__/a.pyc": "x"}, nil},
		{"a by-product of the checks", files{"tests/a.py": "1", "tests/run.log": "x"}, nil},
		{"a by-product that is frozen by name", files{"tests/a.py": "1", "tests/named.log": "x"}, []string{"tests/named.log"}},
	} {
		if got := must(frozenViolations(j, base, setFiles(t, j, c.now))); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestWhatTheChecksWriteIsAByProduct(t *testing.T) {
	t.Parallel()
	j := newTestJob(t)
	j.Task.Frozen = plan.Globs{"tests/**"}
	base := setFiles(t, j, files{"tests/old.log": "1", "tests/deleted.txt": "1"})
	j.Input = setFiles(t, j, files{"tests/old.log": "1"})
	left := setFiles(t, j, files{"tests/old.log": "2", "tests/new.log": "1", "tests/deleted.txt": "2", "tests/helper.py": "1", "out.log": "1"})
	for untouched, want := range map[bool][]string{
		false: {"tests/new.log"},
		true:  {"tests/deleted.txt", "tests/new.log", "tests/old.log"},
	} {
		got := step.Base{Tree: base}
		if err := noteByProducts(j, &got, left, untouched); err != nil || !slices.Equal(got.ByProducts, want) {
			t.Errorf("untouched %v: got %q, %v; want %q", untouched, got.ByProducts, err, want)
		}
	}
}

func TestReliesOn(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		hint, file string
		want       bool
	}{
		{"file-exists: a", "frozen", true},
		{"file-exists: a", "protected", false},
		{"file-exists: protected", "protected", true},
		{"shell: make test", "protected", true},
		{"shell: make test", "other", false},
	} {
		s := step.Step{Task: taskWith(t, c.hint)}
		s.Task.Frozen, s.Settings.Verification.ProtectedPaths = plan.Globs{"frozen"}, plan.Globs{"protected"}
		if got := reliesOn(s, c.file); got != c.want {
			t.Errorf("[%s] on %s: got %v", c.hint, c.file, got)
		}
	}
}
