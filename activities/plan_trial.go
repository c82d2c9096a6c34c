package activities

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/service"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Trial is what a drafted hint does before any work. It holds nothing that a command printed, since a
// command can print the user's ignored files.
type Trial struct {
	State TrialState
	// Why is set for NotTried and Broken.
	Why string
}

// TrialState is the outcome of a Trial, in words for people.
type TrialState string

// The outcomes of a trial.
const (
	Red      TrialState = "red"
	Green    TrialState = "green"
	NotTried TrialState = "not tried"
	// Broken means that the hint cannot start or gives no verdict, so no work would turn it green.
	Broken TrialState = "broken"
)

// NeedsConsent reports whether Try needs the user's agreement to run a hint. It does for a shell or HTTP
// hint when there is no sandbox.
func (p Planner) NeedsConsent(h plan.Hint) bool {
	return (h.Kind == plan.Shell || h.Kind == plan.HTTP) && WhyNoSandbox(p.job.Settings.Sandbox) != ""
}

// Try checks a drafted hint on the checkout. In the sandbox a command has no network, and its writes are
// thrown away. agreed says that the user lets it run without a sandbox.
func (p Planner) Try(ctx context.Context, h plan.Hint, agreed bool) (Trial, error) {
	j := p.job
	j.confine()
	confined := j.runner.Sandbox != nil
	switch {
	case p.NeedsConsent(h) && !agreed:
		return Trial{NotTried, "there is no sandbox, since " + WhyNoSandbox(j.Settings.Sandbox)}, nil
	case confined && (h.Kind == plan.HTTP || service.Launcher{Services: j.Settings.Services}.Pool([]plan.Hint{h}).Serves(h)):
		return Trial{NotTried, "it calls a server, which the sandbox does not allow"}, nil
	case confined:
		j.runner.Sandbox = j.runner.Sandbox.Discarding()
		j.runner.Sandbox.PrivateNetwork = true
	}
	checker := j.checker()
	checker.Trusted, checker.OnCheck = nil, nil
	criteria := []plan.Criterion{{Hints: []plan.Hint{h}}}
	checks, err := checker.Criteria(ctx, criteria)
	if err != nil {
		return Trial{}, maskError(err)
	}
	c := checks[0]
	maskCheck(&c)
	switch why := whyBroken(criteria, c); {
	case why != "":
		return Trial{Broken, why}, nil
	case c.Passed:
		return Trial{State: Green}, nil
	case confined && h.JUnit != "" && c.Reason == plan.RunnerSilent:
		return Trial{NotTried, "its report is thrown away with its other writes"}, nil
	}
	return Trial{State: Red}, nil
}

var (
	shellSyntaxError = regexp.MustCompile(`(?m)^\S*sh: (-c: )?(line )?\d+: [Ss]yntax error`)
	noPytest         = regexp.MustCompile(`(?m): No module named pytest$`)
)

// whyBroken returns why the only hint of the criteria could not be judged, or "" if it was.
func whyBroken(criteria []plan.Criterion, c step.Check) string {
	missing := missingPrograms(step.Step{Task: plan.Task{Criteria: criteria}}, step.Result{Checked: &step.Checked{Checks: []step.Check{c}}})
	for _, name := range missing {
		// Quote only a name that is in the hint. Any other comes from the command's output, which may be private.
		if strings.Contains(c.Hint, name) {
			return fmt.Sprintf("%s is not installed", name)
		}
	}
	switch c.Reason {
	case plan.SpawnFailed, plan.NotRun, plan.TimedOut, plan.InvalidRegex, plan.HintPathEscapes:
		return c.Message
	case plan.NonZeroExit:
		switch {
		case len(missing) > 0 && *c.ExitCode == 127:
			return "a program that it runs is not installed"
		case shellSyntaxError.MatchString(c.Stderr.Text):
			return "the shell cannot parse it"
		case noPytest.MatchString(c.Stderr.Text):
			return "that Python has no pytest"
		}
	default:
	}
	return ""
}
