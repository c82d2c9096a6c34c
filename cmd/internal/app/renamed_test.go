package app

import (
	"path/filepath"
	"testing"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
)

func TestARenamedPRDIsOneThatIsGoneAndSharesATask(t *testing.T) {
	t.Parallel()
	p := &Project{Checkout: storage.Checkout{Root: t.TempDir()}}
	if err := storage.WriteFile(filepath.Join(p.Root, "there.md"), nil); err != nil {
		t.Fatal(err)
	}
	task := func(title, description, criterion string) plan.Task {
		return plan.Task{ID: "task-a", Title: title, Description: description, Criteria: []plan.Criterion{{Text: criterion}}}
	}
	a := task("A", "Bill them.", "they pay")
	for _, c := range []struct {
		path string
		now  []plan.Task
		want bool
	}{
		{"gone.md", []plan.Task{{ID: "task-new"}, a}, true},
		{"there.md", []plan.Task{a}, false},
		{"gone.md", []plan.Task{task("Other work", "Bill them.", "they pay")}, false},
		{"gone.md", []plan.Task{task("A", "Bill them monthly.", "they pay")}, true},
		{"gone.md", []plan.Task{task("A", "Bill them.", "they pay up")}, true},
		{"gone.md", []plan.Task{task("A", "Add a search.", "it finds")}, false},
	} {
		var old report.Run
		started := workflow.Started{Run: "run", PRD: workflow.PRD{Path: c.path}, Plan: plan.Plan{Tasks: []plan.Task{a}}}
		if _, err := old.Apply(workflow.Event{Version: workflow.FormatVersion, Started: &started}); err != nil {
			t.Fatal(err)
		}
		if got := p.renamedTo(&old, plan.Plan{Tasks: c.now}); got != c.want {
			t.Errorf("%s, %v: got %v", c.path, c.now, got)
		}
	}
}
