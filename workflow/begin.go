package workflow

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Begin starts a run, or resumes it if it has a history. A resume ignores Run and Inherited.
type Begin struct {
	Started
	// Amend accepts a plan or settings that differ from the stored ones.
	Amend bool
	// LeaveHub resumes without the hub, even though a worker there may hold the answer to a paid call.
	LeaveHub bool
	// live says that the command was sent to a running process, so it cannot be a repeat after a crash.
	live bool
}

// ChangedError is returned for a resume that changes the plan, or the settings that decide whether a task passes.
type ChangedError struct {
	changes []string
}

func (e *ChangedError) Error() string {
	return "the plan has changed since this run began:\n  " + strings.Join(e.changes, "\n  ")
}

// UsageError is returned for a command that the user has to correct, such as one that names an unknown
// task.
type UsageError struct {
	Message string
}

func (e *UsageError) Error() string { return e.Message }

func usageErrorf(format string, args ...any) error { return &UsageError{fmt.Sprintf(format, args...)} }

func (c Begin) decide(s *State, now time.Time) ([]Event, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	if s.run == "" {
		return append([]Event{{Started: &c.Started}}, c.notes()...), nil
	}

	forgotHub := s.options.Bus != "" && c.Options.Bus == "" && !c.LeaveHub
	for _, o := range s.open {
		if forgotHub && o.paidFor && o.worker != step.Local {
			return nil, usageErrorf("a worker on the hub may hold the answer to a call for %s; "+
				"carry on with --bus %s --creds %s, or with --bus none to make that call again", o.TaskID, s.options.Bus, s.options.Creds)
		}
	}
	changes := Changes(s.plan, c.Plan, s.settings, c.Settings)
	if len(changes) > 0 && !c.Amend && !s.onlyHealed(c) && !s.handedOver(c) {
		return nil, &ChangedError{changes: changes}
	}
	differences := plan.Compare(s.plan, c.Plan)
	restart := c.affected(differences)
	selected := c.Options.selects(c.Plan)
	for _, t := range s.order {
		if t.skipped() {
			// A skipped task restarts if it has itself changed, but not if only a dependency has.
			if !slices.ContainsFunc(differences, func(d plan.Difference) bool { return d.Task == t.ID }) {
				delete(restart, t.ID)
			}
		} else if t.rejected() && selected(t.ID) {
			restart[t.ID] = true
		}
	}
	endedWaits, err := s.retry(c, restart, now)
	if err != nil {
		return nil, err
	}

	for _, id := range c.Options.Retry {
		if t := s.tasks[id]; c.Options.Note != "" && t != nil && t.status.Green() && !restart[id] && !slices.Contains(s.options.Retry, id) {
			return nil, usageErrorf("%s has passed, so no agent would get the note; send it back with `tenaz review --reject %[1]s --note TEXT`", id)
		}
	}

	events := []Event{{Resumed: &Resumed{PRD: c.PRD, Settings: c.Settings, SettingsFile: c.SettingsFile, Options: c.Options}}}
	for _, o := range s.open {
		// Keep a model call that a worker has claimed, since its answer may be waiting. Other steps are redone.
		if !o.paidFor {
			events = append(events, Event{Cancelled: &Cancelled{Step: o.ID}})
		}
	}
	for _, t := range s.order {
		switch {
		case t.status == Pending:
		// Blocked tasks are reopened too, and are blocked again if a dependency is still failed.
		case restart[t.ID], t.status == Blocked && len(restart) > 0:
			events = append(events, Event{Reopened: &Reopened{Task: t.ID}})
		case t.status == InProgress && !selected(t.ID) && !t.skipped():
			events = append(events, Event{Reopened: &Reopened{Task: t.ID, SameBudget: true}})
		}
	}
	if len(changes) > 0 {
		events = append(events, Event{Amended: &Amended{Plan: c.Plan}})
		for _, raised := range s.redescribed(c.Plan) {
			events = append(events, Event{FindingRaised: &raised})
		}
	}
	return slices.Concat(events, endedWaits, c.notes()), nil
}

// notes returns an event that gives the note, if there is one, to each task that is retried.
func (c Begin) notes() (events []Event) {
	if note := strings.TrimSpace(c.Options.Note); note != "" {
		for _, id := range c.Options.Retry {
			events = append(events, Event{Steered: &Steered{Task: id, By: c.Options.By, Note: note}})
		}
	}
	return events
}

// retry handles --retry. It adds failed and regressed tasks to restart, and returns events that end
// the waits of tasks that are waiting for a provider.
func (s *State) retry(c Begin, restart map[plan.TaskID]bool, now time.Time) (endedWaits []Event, err error) {
	// Repeating the same --retry after a crash must not give the task a second budget of attempts.
	cutShort := !c.live && (s.ended == nil || s.ended.Outcome == Interrupted || s.ended.Fault != nil)
	ids := c.Options.Retry
	for _, id := range ids {
		switch t := s.tasks[id]; {
		case t == nil, restart[id]:
		case t.skipped():
			restart[id] = true
		case t.call.wait != nil:
			endedWaits = append(endedWaits, Event{Waiting: &Waiting{Task: id, Until: now, Fault: t.call.wait.Fault}})
		case cutShort && slices.Contains(s.options.Retry, id):
		case t.status == Failed, t.regressed(), s.onOtherBranch(t):
			restart[id] = true
		case t.status == Blocked && !slices.Contains(ids, s.rootBlocker(t)):
			return nil, usageErrorf("--retry %s: it has not run, because %s failed; retry that task instead", id, s.rootBlocker(t))
		}
	}
	return endedWaits, nil
}

// Changes describes the differences in plan and settings that a resume accepts only with --amend.
func Changes(oldPlan, newPlan plan.Plan, oldSettings, newSettings config.Config) []string {
	var lines []string
	for _, d := range plan.Compare(oldPlan, newPlan) {
		lines = append(lines, d.String())
	}
	return append(lines, config.Compare(oldSettings, newSettings)...)
}

// onlyHealed reports whether the only changes are corrected hints that Tenaz itself proposed.
func (s *State) onlyHealed(c Begin) bool {
	taken := slices.DeleteFunc(slices.Clone(s.heals), func(h plan.Heal) bool { return !includesHeal(c.Plan, h) })
	return len(Changes(s.plan.Healed(taken...), c.Plan, s.settings, c.Settings)) == 0
}

func (c Begin) check() error {
	if len(c.Options.Note) > maxNote {
		return noteTooLong(c.Options.Note)
	}
	for _, t := range c.Plan.Tasks {
		if _, err := c.Settings.Executors(t.Effort); err != nil {
			return usageErrorf("%s:%d: %s: %v", c.PRD.Path, t.Line, t.ID, err)
		}
		if len(t.RunsOn) > 0 && c.Settings.OnUsersServer(t) != nil {
			return usageErrorf("%s:%d: %s has Runs-on, and a hint that calls a local server, "+
				"which on a worker would be running some other code; add that server to [[services]]", c.PRD.Path, t.Line, t.ID)
		}
	}
	for _, id := range slices.Concat(c.Options.Retry, c.Options.Only) {
		if !slices.ContainsFunc(c.Plan.Tasks, func(t plan.Task) bool { return t.ID == id }) {
			return &UsageError{noSuchTask(c.PRD.Path, c.Plan, id)}
		}
	}
	return nil
}

func noSuchTask(prd string, p plan.Plan, id plan.TaskID) string {
	var ids []string
	for _, t := range p.Tasks {
		ids = append(ids, string(t.ID))
	}
	message := fmt.Sprintf("%s has no task %q", prd, id)
	if near, ok := plan.Nearest(string(id), ids); ok {
		message += "; did you mean " + near + "?"
	}
	return message
}

// affected returns the tasks that differ, and all that depend on them.
func (c Begin) affected(differences []plan.Difference) map[plan.TaskID]bool {
	affected := map[plan.TaskID]bool{}
	if len(differences) == 0 {
		return affected
	}
	for _, d := range differences {
		if d.Task != "" {
			affected[d.Task] = true
		}
	}
	dependencies := dependenciesIn(c.Plan)
	for _, id := range c.Plan.Order() {
		if slices.ContainsFunc(dependencies[id], func(dep plan.TaskID) bool { return affected[dep] }) {
			affected[id] = true
		}
	}
	return affected
}

// rootBlocker returns a failed task that keeps t from running.
func (s *State) rootBlocker(t *task) plan.TaskID {
	for t.status == Blocked {
		t = s.tasks[s.blocker(t)]
	}
	return t.ID
}
