package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/testrun"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func (r *round) shell(ctx context.Context, h plan.Hint) (step.Check, error) {
	command := testrun.Parse(h.Command)
	reader := command.NewReader()
	var stdout, stderr proc.Excerpt
	argv, env := r.process(h)
	exit, err := r.Runner.Run(ctx, proc.Spec{
		Argv: argv, Dir: r.root, Env: env,
		Stdout: io.MultiWriter(&stdout, reader.Stdout()), Stderr: io.MultiWriter(&stderr, reader.Stderr()),
		Timeout: cmp.Or(h.Timeout, r.timeout()),
	})
	switch {
	case errors.Is(err, proc.ErrSpawn):
		return red(plan.SpawnFailed, "%v", err), nil
	case err != nil:
		return step.Check{}, fmt.Errorf("check [%s]: %w", h.Text, err)
	case exit.Cut:
		return step.Check{}, fmt.Errorf("check [%s]: it was stopped from outside", h.Text)
	}

	var check step.Check
	report := reader.Report(exit.Code)
	switch {
	case exit.TimedOut && h.Timeout > 0:
		check = red(plan.TimedOut, "the command took over %s, which is its time limit", h.Timeout)
	case exit.TimedOut:
		check = r.late("the command")
	default:
		check.Reason, check.Message = command.Judge(report, exit.Code, h.MinTests)
		if check.Reason == "" && filteredNothing(h, report) {
			check = red(plan.EmptyTestRun, "go test found no test file; the tests that -run selects must exist and run")
		}
		check.Passed, check.ExitCode = check.Reason == "", &exit.Code
	}
	check.Stdout, check.Stderr = stdout.Output(), stderr.Output()
	check.Tested = len(report.Suites) > 0
	if !check.Passed {
		check.FailingTests = shorten(report.Failing())
	}
	return check, nil
}

// filteredNothing reports whether an allowlisted go test asked for tests by name
// in packages that have none. A Voyage check has no min-tests to catch that.
func filteredNothing(h plan.Hint, report testrun.Report) bool {
	return len(h.Words) > 0 && h.Words[0] == "go" &&
		slices.ContainsFunc(h.Words, func(word string) bool {
			name, _, _ := strings.Cut(word, "=")
			return name == "-run" || name == "--run"
		}) &&
		!slices.ContainsFunc(report.Suites, func(s testrun.Suite) bool { return !s.NoFiles })
}

// shorten keeps a list of names small enough to travel in a result. The count
// that stands for the rest still shows progress.
func shorten(names []string) []string {
	room := 32 << 10
	for i, name := range names {
		if room -= len(name); room < 0 {
			return append(names[:i:i], fmt.Sprintf("(%d more)", len(names)-i))
		}
		names[i] = strings.ToValidUTF8(name, "\uFFFD")
	}
	return names
}
