package term

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// Happened prints an event, which the caller has already applied to run.
func (p *Progress) Happened(e workflow.Event, run *report.Run) {
	defer p.forTask(taskOf(e, run))()
	switch {
	case e.Started != nil:
		agent := run.Settings.Roles.Executor.Provider
		p.print(p.paint(Bold, "%s", run.PRD.Path), p.paint(Dim, ": %s, agent %s; %s", Plural(len(run.Tasks), "task"), agent, Place(run.Options)))
	case e.Resumed != nil:
		done := run.Count(workflow.Passed) + run.Count(workflow.PendingReview)
		p.print(p.paint(Bold, "%s", run.PRD.Path), p.paint(Dim, ": resuming, %d of %s passed; %s", done, Plural(len(run.Tasks), "task"), Place(run.Options)))
	case e.Amending != nil:
		p.say(Cyan, "  an amendment has come, and is taken once the steps in hand have ended")
	case e.Steered != nil:
		p.say(Cyan, "  %s", DescribeSteering(*e.Steered))
	case e.Amended != nil:
		p.say(Normal, "  plan amended")
	case e.Scheduled != nil:
		p.starting(*e.Scheduled, run)
	case e.Claimed != nil:
		p.claimed(run.Step(e.Claimed.Step), e.Claimed.Worker)
	case e.Released != nil && e.Released.Failure != nil:
		f := e.Released.Failure
		p.say(Yellow, "  ⚠ the %s step could not run on %s, and is offered to the others: %s", run.Step(e.Released.Step).Kind, f.Worker.Place(), line(f.Reason))
	case e.Released != nil:
		p.say(Yellow, "  ⚠ its worker has been silent for too long, so the %s step is offered again", run.Step(e.Released.Step).Kind)
	case e.Silent != nil && e.Silent.Until.IsZero():
		p.say(Dim, "  worker %s is back", e.Silent.Worker)
	case e.Silent != nil:
		p.waitingFor(run.Step(e.Silent.Step).TaskID, silentWorker(workflow.SilentWorker{Name: e.Silent.Worker, Until: e.Silent.Until}))
	case e.Finished != nil:
		if !p.parallel {
			p.Idle()
		}
		p.finished(*e.Finished, run)
	case e.Waiting != nil && e.Waiting.Until.After(e.At):
		p.waiting(*e.Waiting)
	case e.Unavailable != nil && e.Unavailable.Task != "":
		p.say(Yellow, "  passing over %s until %s", e.Unavailable.Provider, clock(e.Unavailable.Until))
	case e.Unavailable != nil:
		p.say(Dim, "  %s is used again from the next call", e.Unavailable.Provider)
	case e.Stalled != nil:
		s := e.Stalled
		p.say(Yellow, "  ⚠ %s: stalled: %d attempts in a row failed the same way (%s)", s.Task, s.Repeats, report.ShortFingerprint(s.Fingerprint))
	case e.Settled != nil:
		p.settled(run.Task(e.Settled.Task))
	case e.FindingRaised != nil && e.FindingRaised.Finding.Guard == step.FlakyCheck:
		p.say(Yellow, "  ⚠ %s: %s", e.FindingRaised.Task, e.FindingRaised.Finding)
	case e.SignedOff != nil && e.SignedOff.Passes:
		p.say(Green, "  ✓ %s: signed off by %s", e.SignedOff.Task, e.SignedOff.By)
	case e.Rejected != nil:
		p.say(Red, "  ✗ %s: rejected by %s; it goes back to the agent at the next run", e.Rejected.Task, e.Rejected.By)
	case e.Stopping != nil && e.Stopping.Now:
		p.say(Yellow, "  stopping now; this costs no attempt")
	case e.Stopping != nil && e.Stopping.Outcome == workflow.Interrupted:
		p.say(Yellow, "  stopping after the attempt in hand; press Ctrl-C again to stop now")
	case e.Stopping != nil && e.Stopping.Outcome == workflow.TimeCap:
		p.say(Yellow, "  the time is up, so no more calls are paid for")
	case e.Ended != nil:
		p.Idle()
	}
	if e.Started != nil || e.Resumed != nil {
		unlanded := lo.CountBy(run.Tasks, func(t *report.Task) bool { return t.Unlanded })
		p.parallel = (run.Options.JobCount(run.Settings) > 1 && run.Options.InPlace == "") || unlanded > 1
	}
	if steps := currentSteps(run); p.parallel && len(steps) > 0 && e.Ended == nil {
		p.show(func(time.Time) string { return strings.Join(steps, " · ") })
	}
}

// currentSteps names the step that each running task is at.
func currentSteps(run *report.Run) (steps []string) {
	for _, s := range run.OpenSteps() {
		if task := run.Step(s.Step).TaskID; task != "" {
			steps = append(steps, fmt.Sprintf("%s: %s", task, s.Kind))
		}
	}
	return steps
}

// DescribeSteering says in words what a person has done to a task.
func DescribeSteering(s workflow.Steered) string {
	text := string(s.Task)
	switch {
	case s.Skip:
		text += " is skipped"
	case s.Restart:
		text += " starts its attempt again"
	default:
		text += " has a note"
	}
	if s.Note != "" {
		text += ": " + line(s.Note)
	}
	return text
}

// Place says where an invocation of `tenaz run` works, and whether it is confined.
func Place(o workflow.Options) string {
	switch {
	case o.InPlace != "" && o.NoSandbox != "":
		return "in your checkout (" + o.InPlace + "), with no sandbox, as " + o.NoSandbox
	case o.InPlace != "":
		return "in your checkout (" + o.InPlace + "), sandboxed"
	case o.NoSandbox != "":
		return "in plain copies of your checkout, with no sandbox, as " + o.NoSandbox
	}
	return "in sandboxed workspaces"
}

// taskOf returns the task with which to label an event's line. It is empty if the line names the task
// itself.
func taskOf(e workflow.Event, run *report.Run) plan.TaskID {
	switch {
	case e.Scheduled != nil:
		return e.Scheduled.TaskID
	case e.Finished != nil:
		return run.Step(e.Finished.Step).TaskID
	case e.Claimed != nil:
		return run.Step(e.Claimed.Step).TaskID
	case e.Released != nil:
		return run.Step(e.Released.Step).TaskID
	case e.Silent != nil:
		return run.Step(e.Silent.Step).TaskID
	case e.Waiting != nil:
		return e.Waiting.Task
	}
	return ""
}

// Header prints the heading of a task's part of the output.
func (p *Progress) Header(t *report.Task) {
	if p.current == t.ID || p.parallel {
		return
	}
	p.current, p.attempt = t.ID, 0
	p.print()
	p.print(p.paint(Dim, "─── "), p.paint(Bold, "%s: %s", t.ID, t.Title), p.paint(Dim, " ─── effort=%s", t.Effort))
}

// Checking prints the heading for criteria that are checked outside a run.
func (p *Progress) Checking(t plan.Task) {
	title := t.Title
	if t.ID != "" {
		title = string(t.ID) + ": " + title
	}
	p.banner(title)
}

func (p *Progress) starting(h step.Header, run *report.Run) {
	t := run.Task(h.TaskID)
	if t != nil {
		p.Header(t)
	}
	if h.Kind == step.Preflight && h.Workspace == 0 && run.Options.InPlace == "" {
		p.say(Yellow, "  in your checkout, since a hint calls a server that you run; [[services]] would let it use a workspace")
	}
	switch {
	case h.Kind == step.Preflight && p.parallel:
		p.print(p.paint(Bold, " %s", t.Title), p.paint(Dim, " (%s)", h.Placement))
	case h.Kind == step.Preflight:
		p.say(Dim, "  pre-flight")
	case h.Kind == step.Agent && len(t.Attempts[len(t.Attempts)-1].Calls) > 0:
		p.print(p.paint(Cyan, "  → attempt %d of %d, continued", h.Attempt, t.LastAttempt), p.paint(Dim, " (%s)", h.Model))
	case h.Kind == step.Agent:
		p.print(p.paint(Cyan, "  → attempt %d of %d", h.Attempt, t.LastAttempt), p.paint(Dim, " (%s)", h.Model))
	case h.Kind.Paid():
		p.print(p.paint(Cyan, "  → %s", roleNames[h.Purpose]), p.paint(Dim, " (%s)", h.Model))
	case h.Kind == step.Verify && p.parallel:
	case h.Kind.IsGate() && p.parallel && !p.Terminal():
		p.say(Dim, "  %s", h.Kind) // without a terminal there is no spinner to name the step
	case h.Kind == step.Verify && h.Attempt != p.attempt, h.Kind == step.Verify && h.Attempt == 0:
		p.say(Dim, "  checking the work so far")
	case h.Kind == step.Recheck && h.Placement == step.InPlace:
		p.print()
		p.banner("checking the passed tasks again")
	case h.Kind == step.Recheck:
		p.say(Dim, "  checking the final tree again on a worker with %s", strings.Join(h.Labels, ", "))
	case h.Kind == step.Complete && (run.Settings.Verification.Recheck || run.HasGate()):
		p.print()
		p.banner("completion gate")
	}
}

// claimed prints which worker has a task, if that has changed.
func (p *Progress) claimed(h step.Header, worker step.Worker) {
	if h.Placement == step.InPlace || worker == cmp.Or(p.workers[h.TaskID], step.Local) {
		return
	}
	if p.workers == nil {
		p.workers = map[plan.TaskID]step.Worker{}
	}
	p.workers[h.TaskID] = worker
	p.say(Dim, "  on worker %s", worker)
}

func (p *Progress) finished(r step.Result, run *report.Run) {
	h := run.Step(r.Step)
	switch {
	case r.Reconciled != nil:
		p.reconciled(*r.Reconciled, run)
	case h.Kind == step.Agent:
		p.Header(run.Task(h.TaskID))
		p.attempt = h.Attempt
		p.called(h.TaskID, r)
	case h.Kind.Paid():
		p.reasoned(run)
	case r.Checked != nil:
		p.checked(*r.Checked, h)
		if paths := r.Checked.Discarded; len(paths) > 0 && r.Checked.Reason() == "" {
			p.say(Dim, "    discarded, since git ignores them: %s", Few(paths))
		}
		if t := run.Task(h.TaskID); h.Kind == step.Preflight && len(t.Attempts) == 0 {
			for _, hint := range t.ProvesNothing() {
				p.say(Yellow, "    ⚠ Verify is green before any work, so it proves nothing: %s", hint)
			}
		}
	case r.Published != nil && r.Published.Failed != "":
		p.say(Yellow, "  ⚠ %s", r.Published.Failed)
	case r.Covered != nil:
		p.covered(*r.Covered)
	case r.Gated != nil:
		p.guarded(*r.Gated)
	case r.Completed != nil && h.Placement == step.InPlace && run.Settings.Verification.Recheck:
		p.rechecked(*r.Completed)
	case r.Merged != nil && len(r.Merged.Base.Conflicts) > 0:
		p.say(Yellow, "  ⚠ its work clashes with what has landed, in %s", Few(r.Merged.Base.Conflicts))
	case r.Merged != nil:
		p.say(Dim, "  merged with what has landed")
	case h.Kind == step.Land && r.Applied != nil && len(r.Applied.Conflicts) > 0:
		p.say(Yellow, "  ⚠ you have just changed %s; merging again", Few(r.Applied.Conflicts))
	case h.Kind == step.Land:
	case r.Applied != nil:
		p.shelved(run.Task(h.TaskID), r.Applied.Conflicts, run)
	}
}

func (p *Progress) reconciled(r step.Reconciled, run *report.Run) {
	if r.Moved > 0 {
		p.say(Yellow, "  the tree has moved since the last run: %s changed, and the edits count as yours", Plural(r.Moved, "file"))
	}
	for _, t := range run.Tasks {
		if t.Waiting != nil && t.Waiting.Until.After(time.Now()) {
			p.Header(t)
			p.waiting(*t.Waiting)
		}
	}
}

// shelved reports that a failed task's edits were taken out of the tree, or put back in it.
func (p *Progress) shelved(t *report.Task, conflicts []string, run *report.Run) {
	if patch := run.ViewPath(t.Patches()[len(t.Patches())-1].Name); t.Shelved {
		p.say(Dim, "  its edits are shelved, as %s", patch)
	} else {
		p.say(Dim, "  its edits are back from %s", patch)
	}
	for _, path := range conflicts {
		p.say(Yellow, "    ⚠ %s may hold changes of yours, and was left as it is", path)
	}
}

func (p *Progress) called(task plan.TaskID, r step.Result) {
	if len(p.raw[task]) > 0 {
		p.output(task, []byte("\n"))
	}
	c := r.Called
	if len(c.Lessons) > 0 {
		p.say(Dim, "    its prompt held %s", Few(c.Lessons))
	}
	details := report.Elapsed(r.Ended.Sub(r.Started))
	spend := report.Spent(c.Usage)
	if spend.TokensIn != nil {
		details += ", tokens " + spend.Tokens()
	}
	if spend.CostUSD != nil {
		details += ", " + spend.Cost()
	}
	if c.WriteRefused {
		p.say(Yellow, "  ⚠ the sandbox refused a write of the agent's; if it is needed, add the path to sandbox.write in .tenaz/config.toml")
	}
	switch {
	case c.Fault != nil:
		p.say(Yellow, "  ⚠ %s, which costs no attempt: %s", faultName(c.Fault.Kind), line(c.Fault.Message))
	case r.Interrupted:
		p.say(Yellow, "  ⚠ the agent was cut off; its edits are kept")
	case c.TimedOut:
		p.say(Yellow, "  ⚠ the agent ran out of time (%s); checking what it left", details)
	default:
		p.say(Dim, "  agent finished: exit %d, %s", c.ExitCode, details)
	}
}

var faultNames = map[step.FaultKind]string{
	step.Transient:   "provider error",
	step.Login:       "login error",
	step.Billing:     "billing error",
	step.OtherBranch: "the branch has changed",
	step.WorkerLost:  "a worker keeps stopping",
	step.CannotStart: "the agent could not start",
}

func faultName(kind step.FaultKind) string {
	return cmp.Or(faultNames[kind], strings.ReplaceAll(string(kind), "_", " "))
}

func (p *Progress) waiting(w workflow.Waiting) {
	p.say(Yellow, "  waiting until %s (%s)", clock(w.Until), time.Until(w.Until).Round(time.Second))
	if !p.parallel {
		p.countdown(w.Until)
	}
}

func clock(t time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) != time.Now().Format(time.DateOnly) {
		return t.Format("Mon 2 Jan 15:04 MST")
	}
	return t.Format("15:04:05 MST")
}

func (p *Progress) settled(t *report.Task) {
	attempts := fmt.Sprintf("%s (%s)", Plural(len(t.Judged()), "attempt"), report.Elapsed(t.Worked))
	if t.Status.Green() {
		attempts = "in " + attempts
		if t.Free {
			attempts = "at pre-flight, with no agent call"
		}
	}
	switch t.Status {
	case workflow.Passed:
		p.say(Green, "  ✓ %s: passed %s", t.ID, attempts)
	case workflow.PendingReview:
		p.print(p.paint(Green, "  ✓ %s: passed %s", t.ID, attempts), p.paint(Yellow, ", and awaits review"))
	case workflow.Blocked:
		p.say(Yellow, "  ⊘ %s: blocked by %s", t.ID, t.BlockedBy)
	case workflow.Failed:
		if t.Reason == plan.Skipped {
			return
		}
		if t.Reason == plan.AgentBlocked {
			p.say(Red, "  the agent gave up: %s", t.Problems()[0].Why)
		}
		p.say(Red, "  ✗ %s: failed after %s", t.ID, attempts)
	case workflow.Pending, workflow.InProgress:
	}
}
