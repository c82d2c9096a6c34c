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

var (
	// notFoundMessages match what shells, launchers and runtimes print when they cannot find a program.
	notFoundMessages = []*regexp.Regexp{
		regexp.MustCompile(`(?m)^\S+: (?:line )?\d+: (?:exec: )?(\S+): not found$`),
		regexp.MustCompile(`(?m): (\S+): command not found$`),
		regexp.MustCompile(`(?m)^(?:make(?:\[\d+\])?:|\S*env:|xargs:|timeout: failed to run command) [‘']?([^\s’']+)[’']?: No such file or directory$`),
		regexp.MustCompile(`exec: "(\S+)": executable file not found`),
		regexp.MustCompile(`\bspawn(?:Sync)? (\S+) ENOENT`),
		regexp.MustCompile(`(?s)in _execute_child\n.{0,200}No such file or directory: '(\S+)'`),
	}
	// programName matches a bare name or an absolute path. A relative path is left out, since it names a
	// file of the tree, which is the same on every worker.
	programName = regexp.MustCompile(`^(/.+|\w[\w.+-]*)$`)
	// builtins are run by the shell itself, though some systems have a program of the same name.
	builtins = strings.Fields("alias bg break cd command continue eval exec exit export fc fg getopts hash jobs local read readonly return " +
		"set shift trap type ulimit umask unalias unset wait")
)

// missingPrograms returns the programs that a step's checks need, and that this machine lacks. It
// covers green checks too, because `! tool` passes where there is no such tool.
func missingPrograms(s step.Step, r step.Result) []string {
	var (
		criteria []plan.Criterion
		checks   []step.Check
		names    []string
	)
	switch {
	case r.Checked != nil:
		criteria, checks = s.Task.Criteria, r.Checked.Checks
	case r.Completed != nil:
		for _, t := range s.Complete.Tasks {
			criteria = append(criteria, t.Criteria...)
		}
		for _, unmet := range r.Completed.Unmet {
			checks = append(checks, unmet.Check)
		}
	}
	for _, c := range criteria {
		for _, h := range c.Hints {
			names = append(names, programsIn(h.Command)...)
		}
	}
	for _, c := range checks {
		for _, message := range notFoundMessages {
			for _, m := range message.FindAllStringSubmatch(c.Stderr.Text+"\n"+c.Stdout.Text, -1) {
				names = append(names, m[1])
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil || !programName.MatchString(name) || slices.Contains(builtins, name)
	})
}

// programsIn returns the programs that a command always looks for on the worker's own PATH.
func programsIn(command string) (names []string) {
	script := shell.Parse(command)
	if slices.ContainsFunc(script.Assignments, func(a string) bool { return strings.HasPrefix(a, "PATH=") }) {
		return nil
	}
	for _, call := range script.Calls {
		if call.Program == "." || call.Program == "source" {
			break // the sourced file may change PATH
		}
		if !call.Conditional() && len(call.Words) > 0 {
			names = append(names, call.Words[0])
		}
	}
	return names
}
