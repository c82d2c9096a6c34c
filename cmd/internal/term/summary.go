package term

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

const (
	// mostRows is the most tasks that a summary lists in full. Above that it leaves out the passed,
	// pending and blocked ones.
	mostRows   = 50
	mostListed = 10
)

// Standing is what Summary prints: a run, plus facts about it that its history does not record.
type Standing struct {
	*report.Run
	// Name is the PRD as the user would type it.
	Name string
	// Live is set while a process is working on the run, and PID is then that process.
	Live bool
	PID  int
	// Kept holds the files that each failed task left changed.
	Kept map[*report.Task][]string
	// Unchecked are the tasks that have passed, but not on the tree as it is now.
	Unchecked []plan.TaskID
	// IgnoredChanged are the ignored files that changed in the checkout. Backups is the folder of their earlier versions.
	IgnoredChanged []string
	Backups        string
}

// Summary shows where a run stands, and ends with what to do next.
func (s *Screen) Summary(run Standing) {
	s.Idle()
	s.print(s.paint(Dim, "═══ "), s.paint(Bold, "Summary"), s.paint(Dim, " ═══"))
	s.table(run.Run)
	s.print()
	s.totals(run.Run)
	for _, t := range run.Tasks {
		s.details(t, run)
	}
	s.unproven(run.Run)
	s.unmeasured(run.Run)
	s.reasoning(run.Run)
	s.gate(run.Run)
	if len(run.Installs) > 0 {
		s.paragraph(Yellow, "  the run changed the dependencies, so your own install is stale; run: %s", strings.Join(run.Installs, "; "))
	}
	if len(run.IgnoredChanged) > 0 {
		s.paragraph(Yellow, "  ignored files were changed or deleted in your checkout: %s", Few(run.IgnoredChanged))
		s.say(Normal, "    their earlier versions are in numbered folders, oldest first, in %s", run.Backups)
	}
	if len(run.Unchecked) > 0 {
		s.paragraph(Yellow, "  passed, but not checked on the present tree: %s", Few(run.Unchecked))
	}
	s.print()
	for i, advice := range NextSteps(run) {
		label := "      "
		if i == 0 {
			label = "Next: "
		}
		s.print(s.paint(Bold, "%s", label), s.paint(Normal, "%s", advice))
	}
}

func (s *Screen) table(run *report.Run) {
	tasks := run.Tasks
	if len(tasks) > mostRows {
		tasks = slices.DeleteFunc(slices.Clone(tasks), func(t *report.Task) bool {
			return t.Status == workflow.Passed || t.Status == workflow.Pending || t.Status == workflow.Blocked
		})
	}
	idWidth, statusWidth := 0, 0
	for _, t := range tasks {
		idWidth, statusWidth = max(idWidth, len(t.ID)), max(statusWidth, len(statusWords(t)))
	}
	for _, t := range tasks {
		mark, st := Mark(t.Status)
		figures := fmt.Sprintf("%d/%d attempts", len(t.Judged()), t.LastAttempt)
		if t.Worked > 0 {
			figures += fmt.Sprintf("  %6s", report.Elapsed(t.Worked))
		}
		if spend := t.Spend(); spend.CostUSD != nil && *spend.CostUSD > 0 {
			figures += "  " + spend.Cost()
		}
		s.print(s.paint(st, "  %s ", mark), s.paint(Normal, "%-*s  ", idWidth, t.ID),
			s.paint(st, "%-*s  ", statusWidth, statusWords(t)), s.paint(Dim, "%s", figures))
	}
	if hidden := len(run.Tasks) - len(tasks); hidden > 0 {
		s.say(Dim, "  %s not listed; the report has them all", Plural(hidden, "task"))
	}
}

func statusWords(t *report.Task) string {
	if t.Regressed() || t.Reason == plan.Skipped {
		return "failed (" + string(t.Reason) + ")"
	}
	if t.Status == workflow.Passed && t.Free {
		return "passed (pre-flight)"
	}
	return string(t.Status)
}

// Mark returns the symbol and the style for a status.
func Mark(status workflow.Status) (string, Style) {
	switch status {
	case workflow.Passed:
		return "✓", Green
	case workflow.PendingReview:
		return "?", Yellow
	case workflow.Failed:
		return "✗", Red
	case workflow.Blocked:
		return "⊘", Yellow
	case workflow.InProgress:
		return "→", Cyan
	case workflow.Pending:
	}
	return "·", Dim
}

func (s *Screen) totals(run *report.Run) {
	var counts []string
	for _, status := range []workflow.Status{
		workflow.Passed, workflow.PendingReview, workflow.Failed, workflow.Blocked, workflow.InProgress, workflow.Pending,
	} {
		if n := run.Count(status); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, status))
		}
	}
	spend := run.Spend()
	s.say(Normal, "  %s, in %s", strings.Join(counts, ", "), report.Elapsed(run.Worked))
	s.say(Dim, "  tokens: %s; cost: %s", spend.Tokens(), spend.Cost())
	if side := run.SideSpend(); len(run.SideCalls) > 0 {
		who := "reasoner"
		if run.CountSideCalls(step.Reviewing) > 0 {
			who = "reviewer and reasoner"
		}
		s.say(Dim, "  of that, %s: %s; tokens: %s; cost: %s", who, Plural(len(run.SideCalls), "call"), side.Tokens(), side.Cost())
	}
	reasonerCalls := run.CountSideCalls(step.Diagnosing, step.PostMortem, step.Learning)
	if r := run.Settings.Reason; r.Enabled && reasonerCalls >= r.MaxReasonerCallsPerRun {
		s.say(Yellow, "  the reasoner's budget is spent; raise reason.max_reasoner_calls_per_run for more")
	}
	if run.Ended != nil && spend.Partial && run.Options.CostCap(run.Settings) > 0 {
		s.say(Yellow, "  the cost of some calls is unknown, so the cost cap could not count them")
	}
	greenBefore := 0
	for _, t := range run.Tasks {
		passed, _ := t.Score(t.Preflight)
		greenBefore += passed
	}
	if greenBefore > 0 {
		s.say(Dim, "  hints that held before any work, and so prove nothing about it: %d", greenBefore)
	}
}

func (s *Screen) details(t *report.Task, run Standing) {
	switch {
	case t.Regressed():
		for _, c := range step.Red(t.Checks()) {
			s.paragraph(Red, "  %s passed, and has regressed since: %s", t.ID, c.Hint)
			s.why(c)
		}
	case t.Reason == plan.Skipped:
	case t.Status == workflow.Failed:
		s.paragraph(Red, "  %s failed:", t.ID)
		problems := t.Problems()
		for _, p := range problems[:min(len(problems), mostListed)] {
			s.print(s.paint(Normal, "    %s", p.What), s.paint(Dim, " — %s", p.Why))
		}
		s.lastWords(t)
		if t.Shelved {
			s.say(Dim, "    its edits are shelved, not in the tree, and come back with --retry")
		} else if kept := run.Kept[t]; len(kept) > 0 {
			s.say(Dim, "    its edits are still in the tree: %s", Few(kept))
		}
	case t.Status == workflow.PendingReview:
		s.paragraph(Yellow, "  %s awaits your review:", t.ID)
		for _, what := range t.ToReview() {
			s.say(Normal, "    %s", what)
		}
	case t.HasOpenFindings():
		s.paragraph(Yellow, "  %s has findings to review once it has passed:", t.ID)
		for _, finding := range t.OpenFindings() {
			s.say(Normal, "    %s", finding.Text)
		}
	}
}

// lastWords shows the end of the agent's last message on a failed task, since that is often a question to the user.
func (s *Screen) lastWords(t *report.Task) {
	attempts := t.Judged()
	if len(attempts) == 0 || t.Reason == plan.Rejected || t.Reason == plan.AgentBlocked {
		return
	}
	const mostLines = 6
	if words := attempts[len(attempts)-1].Last().Ending; words != "" {
		lines := strings.FieldsFunc(words, func(r rune) bool { return r == '\n' })
		s.say(Dim, "    the agent's last words:")
		for _, text := range lines[max(0, len(lines)-mostLines):] {
			s.print(s.paint(Dim, "      │ "), s.paint(Normal, "%s", text))
		}
	}
	if len(attempts) > 1 && !slices.ContainsFunc(attempts, func(a *report.Attempt) bool { return a.Edited }) {
		s.say(Yellow, "    no attempt changed a file. A likely cause is one of your own hooks or plugins for the agent's CLI, "+
			"which may block edits or ask for approval")
	}
}

// unproven lists the steps of a Voyage plan whose Verify command passed before any work was done.
func (s *Screen) unproven(run *report.Run) {
	for _, t := range run.Tasks {
		if hints := t.ProvesNothing(); len(hints) > 0 {
			s.paragraph(Yellow, "  %s: its Verify proves nothing, since it was green before any work: %s", t.ID, Few(hints))
			s.say(Dim, "    aim it at the step's own new test, then run again with --amend")
		}
	}
}

// unmeasured lists the passed tasks to which coverage or a guard could not apply, so that nobody assumes
// that they passed those gates.
func (s *Screen) unmeasured(run *report.Run) {
	type gap struct{ heading, why string }
	var gaps []gap
	tasks := map[gap][]string{}
	add := func(t *report.Task, g gap) {
		if tasks[g] == nil {
			gaps = append(gaps, g)
		}
		tasks[g] = append(tasks[g], string(t.ID))
	}
	for _, t := range run.Tasks {
		if !t.Status.Green() {
			continue
		}
		if t.Latest.Coverage != nil {
			for _, g := range t.Latest.Coverage.Gaps {
				add(t, gap{"coverage is unmeasured for code in", g.Why})
			}
		}
		for _, skip := range t.Latest.Gates.Skipped {
			add(t, gap{string(skip.Guard) + " could not apply to", skip.Why})
		}
	}
	for _, g := range gaps {
		s.paragraph(Yellow, "  %s %s:", g.heading, Few(slices.Compact(tasks[g])))
		s.say(Normal, "    %s", g.why)
	}
}

func (s *Screen) gate(run *report.Run) {
	for _, t := range run.Tasks {
		for _, l := range t.Unmet {
			if l.Kind == step.Superseded {
				s.paragraph(Dim, "  %s: [%s] is %s", l.Task, l.Check.Hint, report.DescribeUnmet(l))
			}
		}
	}
	if run.Completed == nil {
		return
	}
	for _, c := range step.Red(run.Completed.GateChecks()) {
		s.paragraph(Red, "  the completion gate failed: %s", c.Hint)
		s.why(c)
	}
}
