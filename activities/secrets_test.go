package activities

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/step"
)

func TestAResultIsMaskedAndItsBaselineIsNot(t *testing.T) {
	t.Parallel()
	token := "ghp_" + strings.Repeat("Z", 36)
	names, output := []string{"TestLogin/" + token}, step.Output{Text: token}
	red := step.Check{Message: token, RedirectedTo: token, FailingTests: names, Stdout: output, Stderr: output}
	r := step.Result{
		Checked:   &step.Checked{Checks: []step.Check{red}, Base: step.Base{Baselines: []step.Baseline{{FailingTests: names}}}},
		Called:    &step.Called{Fault: &step.Fault{Message: token}, Outside: []string{token}},
		Covered:   &step.Covered{Gaps: []step.Gap{{Why: token}}, Findings: []step.Finding{{Message: token}}},
		Gated:     &step.GateResult{Failures: []step.Finding{{Message: token}}, Findings: []step.Finding{{Message: token}}, Skipped: []step.Skip{{Why: token}}, CanFail: names},
		Reasoned:  &step.Reasoned{Discarded: token},
		Completed: &step.Completed{Unmet: []step.UnmetHint{{Check: red}}, Verification: []step.Check{red}, Command: new(red)},
	}
	maskResult(&r)
	// The guards look for a baseline's tests by name.
	if text, _ := json.Marshal(r); strings.Count(string(text), token) != 1 || r.Checked.Base.Baselines[0].FailingTests[0] != "TestLogin/"+token {
		t.Errorf("got %s", text)
	}
}

func TestAStepInAWorkspaceMasksTheCheckoutsSecrets(t *testing.T) {
	t.Parallel()
	const value = "only-in-the-checkout-4821"
	j := newTestJob(t)
	input := setFiles(t, j, files{".gitignore": ".env\n", ".env": "API_KEY=" + value + "\n"})
	s := step.Step{
		Header: step.Header{ID: "run-1", Kind: step.Verify, Placement: step.Isolated, Workspace: 1, Input: input},
		Task:   taskWith(t, "shell: cat "+j.checkout.Root+"/.env && false"), Settings: j.Settings, Base: step.Base{Tree: input},
	}
	got := must(j.executor.Execute(t.Context(), s)).Checked.Checks[0].Stdout.Text
	if !strings.HasPrefix(got, "API_KEY=") || strings.Contains(got, value) {
		t.Errorf("the check printed %q", got)
	}
}
