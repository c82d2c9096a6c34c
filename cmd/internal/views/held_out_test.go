package views

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestHeldOutOutputIsLeftOutOfACopyOfTheEvent(t *testing.T) {
	t.Parallel()
	out := step.Output{Text: "4217"}
	c := step.Check{HeldOut: true, Message: "4217", Stdout: out, Stderr: out, FailingTests: []string{"Test4217"}}
	for _, r := range []step.Result{
		{Checked: &step.Checked{Checks: []step.Check{c}}},
		{Completed: &step.Completed{Unmet: []step.UnmetHint{{Check: c}}}},
		{Completed: &step.Completed{Verification: []step.Check{c}}},
	} {
		e := workflow.Event{Finished: &r}
		twice, _ := json.Marshal(withoutHeldOut(withoutHeldOut(e)))
		if got := string(twice); strings.Contains(got, "4217") || !strings.Contains(got, "1 of the held-out tests failed; their output") {
			t.Errorf("got %s", got)
		}
		if original, _ := json.Marshal(e); strings.Count(string(original), "4217") != 4 {
			t.Errorf("the event itself became %s", original)
		}
	}
}
