package report

import (
	"testing"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestAuditOfOneEvidenceFile(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name                             string
		committed, verified              string
		unchecked, retired, inPassedTree bool
		want                             EvidenceState
		green                            bool
	}{
		{name: "as it was read", committed: "read", verified: "read", inPassedTree: true, want: same, green: true},
		{name: "edited after the run", committed: "new", verified: "read", inPassedTree: true, want: changed},
		{name: "left out of the commit", verified: "read", inPassedTree: true, want: missing},
		{name: "edited by a later task", committed: "new", verified: "new", inPassedTree: true, want: rechecked, green: true},
		{name: "edited by a later task, and not checked again", committed: "new", verified: "new", unchecked: true, inPassedTree: true, want: changed},
		{name: "ignored by a later task", inPassedTree: true, want: missing},
		{name: "deleted by a task that retires the hint", retired: true, inPassedTree: true, want: superseded, green: true},
		{name: "a build's output", want: ignored, green: true},
	} {
		check := step.Check{Hint: "file-exists: f", Evidence: []step.Evidence{{Path: "f", Blob: "read"}}}
		task := &Task{TaskView: workflow.TaskView{Status: workflow.Passed, CheckedOn: "final"}}
		task.Latest.Checks = []step.Check{check}
		if c.unchecked {
			task.CheckedOn = "earlier"
		}
		if c.retired {
			task.Unmet = []step.UnmetHint{{Kind: step.Superseded, Check: check}}
		}
		r := Run{Tasks: []*Task{task}, Verified: "final"}
		a := r.Audit(AuditFiles{
			SameTree:  c.committed == c.verified,
			Committed: map[string]string{"f": c.committed}, Verified: map[string]string{"f": c.verified},
			Has: func(step.Tree, string) bool { return c.inPassedTree },
		})
		if got := a.Evidence[0].State; got != c.want || a.Green() != c.green {
			t.Errorf("%s: got %s, and green is %v", c.name, got, a.Green())
		}
	}
}

func TestScore(t *testing.T) {
	t.Parallel()
	shell, manual := plan.Hint{Kind: plan.Shell}, plan.Hint{Kind: plan.Manual}
	task := Task{Task: plan.Task{Criteria: []plan.Criterion{
		{Hints: []plan.Hint{shell, shell}}, {Hints: []plan.Hint{manual}}, {Hints: []plan.Hint{shell}},
	}}}
	green, red, third := step.Check{Passed: true}, step.Check{}, step.Check{Criterion: 2, Passed: true}
	for _, c := range []struct {
		name          string
		checks        []step.Check
		unmet         []step.UnmetHint
		passed, total int
	}{
		{"nothing checked", nil, nil, 0, 3},
		{"all green", []step.Check{green, green, third}, nil, 3, 3},
		{"one hint of two is red", []step.Check{red, green, third}, nil, 2, 3},
		{"a criterion is retired", []step.Check{green, green}, []step.UnmetHint{{Kind: step.Superseded, Check: third}}, 2, 2},
	} {
		task.Unmet = c.unmet
		if passed, total := task.Score(c.checks); passed != c.passed || total != c.total {
			t.Errorf("%s: got %d of %d", c.name, passed, total)
		}
	}
}
