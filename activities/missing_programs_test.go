package activities

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestMissingPrograms(t *testing.T) {
	for command, want := range map[string][]string{
		"no-such-tool && true":            {"no-such-tool"},
		"! no-such-tool":                  {"no-such-tool"},
		"no-such-tool | cat":              {"no-such-tool"},
		"no-such-tool 2>/dev/null":        {"no-such-tool"},
		"sh -c 'exec no-such-tool'":       {"no-such-tool"},
		"env A=b no-such-tool":            {"no-such-tool"},
		"/opt/no-such/tool":               {"/opt/no-such/tool"},
		"! no-such-tool 2>/dev/null":      {"no-such-tool"},
		"echo x | xargs no-such-tool":     {"no-such-tool"},
		"cd . && true":                    nil,
		"if false; then no-such-tool; fi": nil,
		"./no-such-script":                nil,
		"cat no-such-file":                nil,
		"echo 'image x: not found' >&2":   nil,
	} {
		var stderr strings.Builder
		cmd := exec.Command("sh", "-c", command)
		cmd.Dir, cmd.Stderr = t.TempDir(), &stderr
		if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
			t.Fatal(err)
		}
		check := step.Check{Kind: plan.Shell, Hint: "shell: " + command, ExitCode: new(cmd.ProcessState.ExitCode()), Stderr: step.Output{Text: stderr.String()}}
		task := plan.Task{Criteria: []plan.Criterion{{Hints: []plan.Hint{{Kind: plan.Shell, Command: command}}}}}
		if got := missingPrograms(step.Step{Task: task}, step.Result{Checked: &step.Checked{Checks: []step.Check{check}}}); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q, from %q", command, got, want, &stderr)
		}
	}
}
