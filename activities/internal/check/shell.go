package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func (r *round) shell(ctx context.Context, h plan.Hint) (step.Check, error) {
	command := runner.Parse(h.Command)
	if command.ReportGlob(h.JUnit) != "" {
		defer takeReportsTurn(r.root)()
	}
	var stdout, stderr proc.Excerpt
	argv, env := r.process(h)
	exit, report, err := command.Run(ctx, r.Runner, proc.Spec{
		Argv: argv, Dir: r.root, Env: env, Stdout: &stdout, Stderr: &stderr, Timeout: cmp.Or(h.Timeout, r.timeout()),
	}, h.JUnit)
	switch {
	case errors.Is(err, proc.ErrSpawn):
		return red(plan.SpawnFailed, "%v", err), nil
	case err != nil:
		return step.Check{}, fmt.Errorf("check [%s]: %w", h.Text, err)
	case exit.Cut:
		return step.Check{}, fmt.Errorf("check [%s]: it was stopped from outside", h.Text)
	}

	var check step.Check
	switch {
	case exit.TimedOut && h.Timeout > 0:
		check = red(plan.TimedOut, "the command took over %s, which is its time limit", h.Timeout)
	case exit.TimedOut:
		check = r.late("the command")
	default:
		report = command.WithOwnHarness(report, os.DirFS(r.root))
		check.Reason, check.Message = command.Judge(report, exit.Code, h.MinTests)
		// Fail a test filter that selects nothing. This is for commands that run without a shell, whose
		// hints may have no min-tests floor to catch that.
		if message := command.EmptyFilter(report); message != "" && check.Reason == "" && h.Words != nil {
			check = red(plan.EmptyTestRun, "%s", message)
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

// reportLocks holds a *sync.Mutex for each tree in which a hint has read report files.
var reportLocks sync.Map

// takeReportsTurn waits until no other hint is writing report files in the tree. Hints that ran
// side by side would otherwise count each other's tests.
func takeReportsTurn(root string) (release func()) {
	stored, _ := reportLocks.LoadOrStore(root, new(sync.Mutex))
	lock := stored.(*sync.Mutex)
	lock.Lock()
	return lock.Unlock
}

// shorten cuts a list of test names to fit in a result. The rest become one entry, "(N more)", so that
// a change in their number is still seen.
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
