package activities

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
	"github.com/tenaz/tenaz/workflow/step"
)

// exitNotFound is the exit code of a shell or a launcher that cannot find its command.
const exitNotFound = 127

var (
	// commandNotFound matches what a shell, make, env or timeout prints when it cannot find a program.
	commandNotFound = regexp.MustCompile(`(?m)^(?:\S+: (?:line )?\d+: (?:exec: )?(\S+): not found` +
		`|.*: (\S+): command not found` +
		`|(?:make(?:\[\d+\])?:|\S*env:|timeout: failed to run command) [‘']?([^\s’']+)[’']?: No such file or directory)$`)
	// programName leaves out a relative path, which is in the tree and so the same on every worker.
	programName = regexp.MustCompile(`^(/.+|[\w.+-]+)$`)
)

// missingPrograms returns the programs that a result's checks tried to run, and that this machine
// lacks. It reads green checks too, because `! tool` passes where there is no such tool.
func missingPrograms(r step.Result) []string {
	var checks []step.Check
	if r.Checked != nil {
		checks = r.Checked.Checks
	}
	if r.Completed != nil {
		for _, unmet := range r.Completed.Unmet {
			checks = append(checks, unmet.Check)
		}
	}
	var names []string
	for _, c := range checks {
		names = append(names, notFoundBy(c)...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil || !programName.MatchString(name)
	})
}

// notFoundBy returns the programs that a check's output says were not found. If the output was thrown
// away and only the exit code tells, it returns all that the command runs.
func notFoundBy(c step.Check) (names []string) {
	for _, m := range commandNotFound.FindAllStringSubmatch(c.Stderr.Text+"\n"+c.Stdout.Text, -1) {
		names = append(names, m[1]+m[2]+m[3])
	}
	if names == nil && c.Kind == plan.Shell && c.ExitCode != nil && *c.ExitCode == exitNotFound {
		for _, call := range shell.Parse(strings.TrimPrefix(c.Hint, "shell:")).Calls {
			names = append(names, call.Words[0])
		}
	}
	return names
}
