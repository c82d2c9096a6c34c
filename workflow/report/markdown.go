package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
	"github.com/tenaz/tenaz/workflow/text"
)

// WriteMarkdown writes the report for people, dated now.
func (r *Run) WriteMarkdown(w io.Writer, now time.Time) error {
	file := r.report(now)
	var p page
	outcome := "not finished"
	if r.Ended != nil {
		outcome = strings.ReplaceAll(string(r.Ended.Outcome), "_", " ")
	}
	fmt.Fprintf(&p, "# Run report: %s\n\n", escapeMarkdown(r.PRD.Path))
	fmt.Fprintf(&p, "Outcome: **%s**. %d passed, %d pending review, %d failed, %d blocked, of %d tasks.\n\n",
		outcome, file.Totals.Passed, file.Totals.PendingReview, file.Totals.Failed, file.Totals.Blocked, len(r.Tasks))
	fmt.Fprintf(&p, "Started %s and worked for %s. Tokens: %s. Cost: %s.\n",
		r.StartedAt.Format(time.RFC3339), Elapsed(r.Worked), file.Totals.Tokens(), file.Totals.Cost())
	if side := r.SideSpend(); len(r.SideCalls) > 0 {
		fmt.Fprintf(&p, "\nOf that, the reasoner and analyzer. Calls: %d. Tokens: %s. Cost: %s.\n", len(r.SideCalls), side.Tokens(), side.Cost())
	}

	section(&p, "Tasks", file.Tasks, "Task|Title|Status|Attempts|Criteria|Time|Cost", func(t reportTask) row {
		status := string(t.Status)
		if t.Regressed {
			status += " (regressed)"
		} else if t.PassedAtPreflight {
			status += " (pre-flight)"
		}
		return row{
			t.ID, t.Title, status, fmt.Sprintf("%d/%d", t.AttemptsUsed, t.MaxAttempts),
			fmt.Sprintf("%d/%d", t.CriteriaPassed, t.CriteriaTotal),
			Elapsed(time.Duration(t.WallClockMS) * time.Millisecond), t.Cost(),
		}
	})
	rows := r.taskRows()
	p.table("Failures", "Task|What|Why", rows.failures)
	p.table("Awaiting Review", "Task|What", rows.review)
	p.table("Steps That Prove Nothing", "Task|Green before any work", rows.unproven)
	section(&p, "Structural Verdicts", file.StructuralVerdicts, "Task|Hint|Verdict", structuralVerdict.row)
	p.table("Coverage", "Task|Status|Detail", rows.coverage)
	p.table("Guards That Could Not Apply", "Task|Guard|Why", rows.skipped)
	p.table("Completion Gate", "Task|Check|Verdict", append(rows.unmet, r.gateRows()...))
	section(&p, "Hotspots", file.Hotspots, "Hint|Failures|Tasks", func(h hotspot) row {
		return row{h.Hint, h.FailureCount, strings.Join(text.Strings(h.TaskIDs), ", ")}
	})
	section(&p, "Fingerprint Stalls", file.FingerprintStalls, "Task|Fingerprint|Repeats", func(s fingerprintStall) row {
		return row{s.ID, ShortFingerprint(s.Fingerprint), s.RepeatCount}
	})
	file.writeMarkdown(&p)
	if len(file.Categories) == 1 && file.Categories[0].Category == uncategorized {
		file.Categories = nil // the row would only repeat the totals
	}
	section(&p, "Categories", file.Categories, "Category|Tasks|Passed|Failed", func(c category) row {
		return row{c.Category, c.Total, c.Passed, c.Failed}
	})
	section(&p, "Model Usage", file.ModelUsage, "Provider|Model|Attempts|Tokens|Cost", func(m modelUsage) row {
		return row{m.Provider, m.Model, m.IterationCount, m.Tokens(), m.Cost()}
	})
	_, err := io.WriteString(w, p.String())
	return err
}

// taskRows are the rows of the tables to which each task may add.
type taskRows struct{ failures, review, unproven, coverage, skipped, unmet []row }

func (r *Run) taskRows() (rows taskRows) {
	for _, t := range r.Tasks {
		if t.Status == workflow.Blocked {
			rows.failures = append(rows.failures, row{t.ID, "not run", "blocked by " + t.BlockedBy})
		}
		if t.Status == workflow.Failed {
			for _, p := range t.Problems() {
				rows.failures = append(rows.failures, row{t.ID, p.What, p.Why})
			}
		}
		for _, what := range t.ToReview() {
			rows.review = append(rows.review, row{t.ID, what})
		}
		for _, hint := range t.ProvesNothing() {
			rows.unproven = append(rows.unproven, row{t.ID, hint})
		}
		if c := t.Latest.Coverage; c != nil {
			if c.Status != step.Unmeasured {
				rows.coverage = append(rows.coverage, row{t.ID, c.Status, c})
			}
			for _, gap := range c.Gaps {
				rows.coverage = append(rows.coverage, row{t.ID, step.Unmeasured, gap})
			}
		}
		for _, skip := range t.Latest.Gates.Skipped {
			rows.skipped = append(rows.skipped, row{t.ID, skip.Guard, skip.Why})
		}
		for _, u := range t.Unmet {
			rows.unmet = append(rows.unmet, row{u.Task, u.Check.Hint, DescribeUnmet(u)})
		}
	}
	return rows
}

func (r *Run) gateRows() []row {
	if r.Completed == nil {
		return nil
	}
	return each(r.Completed.GateChecks(), func(c step.Check) row { return row{"all", c.Hint, verdict(c)} })
}
