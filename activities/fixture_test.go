package activities

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// files are contents by path.
type files map[string]string

type noProgress struct{}

func (noProgress) Doing(step.Header, string)       {}
func (noProgress) Acted(step.Header, step.Action)  {}
func (noProgress) Checked(step.Header, step.Check) {}
func (noProgress) Output(step.Header, []byte)      {}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newTestJob returns a job in an empty checkout of its own.
func newTestJob(t *testing.T) job {
	t.Helper()
	checkout := storage.Checkout{Root: must(filepath.EvalSymlinks(t.TempDir())), Store: t.TempDir(), Workspaces: t.TempDir()}
	e := New(checkout, must(tree.Open(t.Context(), checkout)), storage.NewBlobs(t.TempDir()), noProgress{})
	e.runner.Pool = nil
	return e.newJob(t.Context(), step.Step{Settings: config.Default()})
}

// setFiles makes the job's work tree hold exactly these files, and returns its snapshot.
func setFiles(t *testing.T, j job, contents files) step.Tree {
	t.Helper()
	for _, name := range names(j.checkout.Root) {
		if err := os.RemoveAll(filepath.Join(j.checkout.Root, name)); err != nil {
			t.Fatal(err)
		}
	}
	for name, content := range contents {
		if err := storage.WriteFile(filepath.Join(j.checkout.Root, name), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	return must(j.snapshot())
}

// taskWith returns a task that has one criterion for each hint.
func taskWith(t *testing.T, hints ...string) plan.Task {
	t.Helper()
	source := "## Task: task-a — A\n**Effort**: low\n### Acceptance Criteria\n"
	for _, hint := range hints {
		source += "- [ ] it holds [" + hint + "]\n"
	}
	p, problems := plan.Parse([]byte(source))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return p.Tasks[0]
}
