package activities

import (
	"slices"
	"testing"

	"github.com/tenaz/tenaz/workflow/step"
)

func TestRecheckTellsARegressionFromAFlakyHint(t *testing.T) {
	t.Parallel()
	for hint, want := range map[string][]step.UnmetKind{
		"shell: true":                         nil,
		"shell: false":                        {step.Regressed},
		"shell: test -e seen || ! touch seen": {step.Flaky},
	} {
		j := newTestJob(t)
		var got []step.UnmetKind
		for _, u := range must(recheckTask(t.Context(), j.checker(), step.PassedTask{Criteria: taskWith(t, hint).Criteria})) {
			got = append(got, u.Kind)
		}
		if !slices.Equal(got, want) {
			t.Errorf("[%s]: got %q, want %q", hint, got, want)
		}
	}
}

func TestNamedAfterCommand(t *testing.T) {
	t.Parallel()
	task := taskWith(t, "file-exists: first", "shell: make second", "file-exists: out/report", "shell: cat cover.out /etc/hosts")
	want := []string{"out/report", "cat", "cover.out"}
	if got := namedAfterCommand(step.PassedTask{Criteria: task.Criteria}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
