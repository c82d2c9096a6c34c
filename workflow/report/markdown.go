package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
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
	p.table("Failures", "Task|What|Why", r.failureRows())
	p.table("Awaiting Review", "Task|What", r.reviewRows())
	p.table("Steps That Prove Nothing", "Task|Green before any work", r.unprovenRows())
	section(&p, "Structural Verdicts", file.StructuralVerdicts, "Task|Hint|Verdict", structuralVerdict.row)
	p.table("Coverage", "Task|Status|Detail", r.coverageRows())
	p.table("Guards That Could Not Apply", "Task|Guard|Why", r.skippedRows())
	p.table("Completion Gate", "Task|Check|Verdict", r.gateRows())
	section(&p, "Hotspots", file.Hotspots, "Hint|Failures|Tasks", func(h hotspot) row {
		return row{h.Hint, h.FailureCount, strings.Join(each(h.TaskIDs, func(id plan.TaskID) string { return string(id) }), ", ")}
	})
	section(&p, "Fingerprint Stalls", file.FingerprintStalls, "Task|Fingerprint|Repeats", func(s fingerprintStall) row {
		return row{s.ID, ShortFingerprint(s.Fingerprint), s.RepeatCount}
	})
	file.writeMarkdown(&p)
	section(&p, "Categories", file.Categories, "Category|Tasks|Passed|Failed", func(c category) row {
		return row{c.Category, c.Total, c.Passed, c.Failed}
	})
	section(&p, "Model Usage", file.ModelUsage, "Provider|Model|Attempts|Tokens|Cost", func(m modelUsage) row {
		return row{m.Provider, m.Model, m.IterationCount, m.Tokens(), m.Cost()}
	})
	_, err := io.WriteString(w, p.String())
	return err
}

func (r *Run) failureRows() []row {
	var rows []row
	for _, t := range r.Tasks {
		switch t.Status {
		case workflow.Blocked:
			rows = append(rows, row{t.ID, "not run", "blocked by " + t.BlockedBy})
		case workflow.Failed:
			for _, p := range t.Problems() {
				rows = append(rows, row{t.ID, p.What, p.Why})
			}
		default: // other tasks have no failure to list
		}
	}
	return rows
}

func (r *Run) reviewRows() []row {
	var rows []row
	for _, t := range r.Tasks {
		for _, what := range t.ToReview() {
			rows = append(rows, row{t.ID, what})
		}
	}
	return rows
}

func (r *Run) unprovenRows() []row {
	var rows []row
	for _, t := range r.Tasks {
		for _, hint := range t.ProvesNothing() {
			rows = append(rows, row{t.ID, hint})
		}
	}
	return rows
}

func (r *Run) coverageRows() []row {
	var rows []row
	for _, t := range r.Tasks {
		if c := t.Latest.Coverage; c != nil {
			if c.Status != step.Unmeasured {
				rows = append(rows, row{t.ID, c.Status, c})
			}
			for _, gap := range c.Gaps {
				rows = append(rows, row{t.ID, step.Unmeasured, gap})
			}
		}
	}
	return rows
}

func (r *Run) skippedRows() []row {
	var rows []row
	for _, t := range r.Tasks {
		for _, skip := range t.Latest.Gates.Skipped {
			rows = append(rows, row{t.ID, skip.Guard, skip.Why})
		}
	}
	return rows
}

func (r *Run) gateRows() []row {
	var rows []row
	for _, t := range r.Tasks {
		for _, l := range t.Unmet {
			rows = append(rows, row{l.Task, l.Check.Hint, DescribeUnmet(l)})
		}
	}
	if r.Completed == nil {
		return rows
	}
	for _, c := range r.Completed.GateChecks() {
		rows = append(rows, row{"all", c.Hint, verdict(c)})
	}
	return rows
}
