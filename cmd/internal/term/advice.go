package term

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
	"github.com/tenaz/tenaz/workflow/text"
)

// NextSteps says what the user can do about a run. Commands are in backticks.
func NextSteps(run Standing) []string {
	name := Word(run.Name)
	again, rest := runAgain(run.Options, name), runRest(run.Run, run.Options, name)
	switch {
	case run.Live:
		for _, t := range run.Tasks {
			if w := t.Waiting; w != nil {
				return []string{fmt.Sprintf("nothing; the run (pid %d) is waiting until %s: %s", run.PID, clock(w.Until), line(w.Fault.Message))}
			}
			if w := t.SilentWorker; w != nil {
				return []string{fmt.Sprintf("nothing; in the run (pid %d), %s is waiting for %s", run.PID, t.ID, silentWorker(*w))}
			}
		}
		return append([]string{fmt.Sprintf("nothing; the run is live (pid %d)", run.PID)}, currentSteps(run.Run)...)
	case run.Ended == nil:
		return []string{"the run was cut off; carry on with `" + rest + "`"}
	}

	switch run.Ended.Outcome {
	case workflow.TasksFailed:
		return append(afterFailure(run.Run, name), afterRegression(run.Run, name)...)
	case workflow.GateFailed:
		if run.Regressions() > 0 {
			return afterRegression(run.Run, name)
		}
		return []string{"mend what broke, then check again with `" + again + "`"}
	case workflow.IterationCap:
		used := Plural(run.Options.IterationCap(run.Settings), "attempt")
		others := run.Options
		others.MaxIterations = nil
		return []string{fmt.Sprintf("the run has used its %s; raise the cap with `%s --max-iterations N`", used, runRest(run.Run, others, name))}
	case workflow.CostCap:
		limit, others := run.Options.CostCap(run.Settings), run.Options
		others.MaxCostUSD = nil
		return []string{fmt.Sprintf("the run has reached its cost cap of $%g; raise it with `%s --max-cost USD`", limit, runRest(run.Run, others, name))}
	case workflow.TimeCap:
		return []string{"the run has used its time; carry on with `" + rest + "`"}
	case workflow.Interrupted:
		return []string{"carry on with `" + rest + "`"}
	case workflow.AllPassed, workflow.OpenFindings:
		if len(run.Unchecked) > 0 {
			return append([]string{"check the tree as it is now with `" + again + "`"}, afterPass(run.Run, name)...)
		}
		return afterPass(run.Run, name)
	case workflow.Paused, workflow.ModelRefused, workflow.CannotStart:
	}
	fault := *run.Ended.Fault
	return []string{faultName(fault.Kind) + ": " + line(fault.Message), faultAdvice(fault) + ", then carry on with `" + rest + "`"}
}

func silentWorker(w workflow.SilentWorker) string {
	return fmt.Sprintf("worker %s, which has its call and is silent; the call is made again at %s (timeouts.silent_worker_seconds shortens this)",
		w.Name, clock(w.Until))
}

// runAgain returns the command that resumes a run with the same --jobs, workers and caps on attempts and cost.
// A resume inherits no flag, so a command that left a cap out would lift it.
func runAgain(o workflow.Options, name string) string {
	command := "tenaz run " + name
	if o.Jobs > 0 {
		command += fmt.Sprint(" --jobs ", o.Jobs)
	}
	if o.InPlace == workflow.InPlaceFlag {
		command += " --in-place"
	}
	if o.Remote {
		command += " --remote"
	}
	if o.Bus != "" {
		command += " --bus " + Word(o.Bus) + " --creds " + Word(o.Creds)
	}
	if o.MaxIterations != nil {
		command += fmt.Sprint(" --max-iterations ", *o.MaxIterations)
	}
	if o.MaxCostUSD != nil {
		command += fmt.Sprint(" --max-cost ", *o.MaxCostUSD)
	}
	return command
}

// runRest is runAgain for a run that stopped early. It also keeps --only, and passes the time that was
// left as --max-time.
func runRest(run *report.Run, o workflow.Options, name string) string {
	command := runAgain(o, name)
	if len(o.Only) > 0 {
		command += " --only " + Word(strings.Join(text.Strings(o.Only), ","))
	}
	if o.Deadline.After(run.UpdatedAt) {
		left := max(o.Deadline.Sub(run.UpdatedAt).Round(time.Minute), time.Minute)
		command += " --max-time " + strings.TrimSuffix(left.String(), "0s")
	}
	return command
}

func afterPass(run *report.Run, name string) []string {
	var steps []string
	if n := run.Count(workflow.PendingReview); n > 0 {
		steps = append(steps, "sign off or reject what waits for you, in `tenaz review "+name+"`")
	}
	if run.Count(workflow.Pending) > 0 {
		steps = append(steps, "run the other tasks with `"+runAgain(run.Options, name)+"`")
	}
	if run.Span.From != run.Span.To {
		steps = append(steps, "read the change with `tenaz diff "+name+"`, and commit it with `tenaz export "+name+" --branch NAME`")
	}
	if len(steps) == 0 {
		return []string{"nothing; every criterion holds, and no file was changed"}
	}
	return steps
}

func afterRegression(run *report.Run, name string) []string {
	if t, found := lo.Find(run.Tasks, (*report.Task).Regressed); found {
		return ForFailedTask(run, name, t)
	}
	return nil
}

func afterFailure(run *report.Run, name string) []string {
	failed := lo.Filter(run.Tasks, func(t *report.Task, _ int) bool { return t.Status == workflow.Failed && !t.Regressed() })
	if len(failed) == 0 {
		return nil
	}
	if t, found := lo.Find(failed, func(t *report.Task) bool { return t.Reason != plan.Skipped }); found {
		return ForFailedTask(run, name, t)
	}
	// Every failed task is one that the user skipped, so the advice on the passed work comes first.
	steps := ForFailedTask(run, name, failed[0])
	if run.Span.From != run.Span.To && run.Regressions() == 0 {
		steps = append(afterPass(run, name), steps...)
	}
	return steps
}

// ForFailedTask is NextSteps for one failed task. name is the PRD, quoted for a shell.
func ForFailedTask(run *report.Run, name string, t *report.Task) []string {
	again := runAgain(run.Options, name)
	switch {
	case t.Regressed():
		unmet, _ := lo.Find(t.Unmet, func(u step.UnmetHint) bool { return u.Kind == step.Regressed })
		return []string{
			fmt.Sprintf("mend what broke %s, then check again with `%s`", t.ID, again),
			fmt.Sprintf("or hand it back to the agent with `%s --retry %s`", again, t.ID),
			fmt.Sprintf("or, if a later task was meant to change that, give that task `**Supersedes**: %s:%d` and add --amend", t.ID, unmet.Check.Criterion+1),
		}
	case t.Reason == plan.Skipped:
		return []string{fmt.Sprintf("bring %s back with `%s --retry %[1]s`", t.ID, again)}
	case t.Reason == plan.Rejected:
		return []string{fmt.Sprintf("give %s back to the agent with `%s`", t.ID, again)}
	}
	var steps []string
	if last, tried := lo.Last(t.Attempts); tried {
		_, stdout, _ := last.Transcripts(t.ID)
		steps = append(steps, fmt.Sprintf("see what the agent did in `tenaz diff %s %s` and %s", name, t.ID, run.ViewPath(stdout.Name)))
	}
	steps = append(steps, fmt.Sprintf("try again with `%s --retry %s`, which takes a --note for the agent, or edit the PRD and add --amend", again, t.ID))
	if slices.ContainsFunc(run.HealRoutings(), func(c report.SideCall) bool { return hasRedGrep(run.Task(c.Task)) }) {
		steps = append(steps, "if a grep hint is aimed wrongly, `tenaz heal "+name+"` proposes a better one")
	}
	return steps
}

// hasRedGrep reports whether a task has a failing grep or no-grep hint, which `tenaz heal` can try to correct.
func hasRedGrep(t *report.Task) bool {
	return slices.ContainsFunc(step.Red(t.Latest.Checks), func(c step.Check) bool {
		kind, _, _ := strings.Cut(c.Hint, ":")
		return plan.HintKind(kind) == plan.Grep || plan.HintKind(kind) == plan.NoGrep
	})
}

var faultCures = map[step.FaultKind]string{
	step.Login:         "log in to the agent's CLI",
	step.PromptBlocked: "mend or turn off the hook or plugin that refuses the prompt",
	step.OtherBranch:   "switch back, or add --retry TASK to move its work to this branch",
	step.WorkerLost:    "see why its worker keeps stopping, such as for lack of memory",
	step.Billing:       "add credit to the provider's account",
	step.ModelRefused:  "name a model that you can use in the effort map of .tenaz/config.toml",
	step.UsageLimit:    "wait for the limit to reset",
	step.Transient:     "check your network and the provider's status",
}

func faultAdvice(f step.Fault) string {
	if f.Kind == step.UsageLimit && !f.ResetsAt.IsZero() {
		return "wait until " + clock(f.ResetsAt)
	}
	return cmp.Or(faultCures[f.Kind], "find the cause with `tenaz doctor`")
}
