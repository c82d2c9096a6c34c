package report

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// The types in this file are the shape of the JSON report.

type reportFile struct {
	SchemaVersion  int               `json:"report_schema_version"`
	GeneratedAt    time.Time         `json:"generated_at"`
	RunID          workflow.RunID    `json:"run_id"`
	Title          string            `json:"title"`
	PRDPath        string            `json:"prd_path"`
	PRDHash        string            `json:"prd_hash"`
	StartedAt      time.Time         `json:"started_at"`
	EndedAt        *time.Time        `json:"ended_at"`
	Outcome        *workflow.Outcome `json:"outcome"`
	Totals         totals            `json:"totals"`
	Tasks          []reportTask      `json:"tasks"`
	CompletionGate *stateGate        `json:"completion_gate"`

	Hotspots           []hotspot           `json:"hotspots"`
	ModelUsage         []modelUsage        `json:"model_usage"`
	Stalled            []stalledTask       `json:"stalled"`
	FingerprintStalls  []fingerprintStall  `json:"fingerprint_stalls"`
	Categories         []category          `json:"categories"`
	StructuralVerdicts []structuralVerdict `json:"structural_verdicts"`
	reasoningSections
}

type totals struct {
	Passed        int   `json:"passed"`
	PendingReview int   `json:"passed_pending_review"`
	Failed        int   `json:"failed"`
	Blocked       int   `json:"blocked_by_dependency"`
	WallClockMS   int64 `json:"wall_clock_ms"`
	Spend
	ReasonerCalls int       `json:"reasoner_calls"`
	Breakdown     breakdown `json:"breakdown"`
}

type breakdown struct {
	Executor Spend `json:"executor"`
	// Transient is the usage of calls that ended in a provider's error, such as a rate limit.
	Transient Spend `json:"transient"`
	SideCalls Spend `json:"side_calls"`
}

type reportTask struct {
	ID             plan.TaskID     `json:"id"`
	Title          string          `json:"title"`
	Category       string          `json:"category"`
	Status         workflow.Status `json:"status"`
	FailureReason  *plan.Reason    `json:"failure_reason"`
	AttemptsUsed   int             `json:"attempts_used"`
	MaxAttempts    int             `json:"max_attempts"`
	WallClockMS    int64           `json:"wall_clock_ms"`
	CriteriaPassed int             `json:"criteria_passed_final"`
	CriteriaTotal  int             `json:"criteria_total"`
	Spend
	PassedAtPreflight bool              `json:"passed_at_preflight"`
	Iterations        []reportIteration `json:"iterations"`
	Regressed         bool              `json:"regressed"`
	Coverage          *step.Covered     `json:"coverage"`
	Findings          []step.Finding    `json:"findings"`
	GuardsSkipped     []step.Skip       `json:"guards_skipped"`
	ProvesNothing     []string          `json:"proves_nothing"`
	DependsOn         []plan.TaskID     `json:"depends_on"`
	Criteria          []string          `json:"criteria"`
	// Problems lists what was wrong when the task was last checked.
	Problems  []Problem    `json:"problems"`
	Review    []ReviewItem `json:"review"`
	Rejection *Signature   `json:"rejection"`
}

type reportIteration struct {
	Attempt        int       `json:"attempt"`
	StartedAt      time.Time `json:"started_at"`
	EndedAt        time.Time `json:"ended_at"`
	Model          string    `json:"model"`
	CriteriaPassed int       `json:"criteria_passed"`
	CriteriaTotal  int       `json:"criteria_total"`
	FailedHints    []string  `json:"failed_hints"`
	// FailedCriteria is FailedHints again, under the key that Zurdo's report has.
	FailedCriteria []string     `json:"failed_criteria"`
	FailureReason  *plan.Reason `json:"failure_reason"`
	Summary        string       `json:"summary"`
}

type hotspot struct {
	Hint         string        `json:"hint"`
	FailureCount int           `json:"failure_count"`
	TaskIDs      []plan.TaskID `json:"task_ids"`
}

type modelUsage struct {
	Provider       config.Provider `json:"provider"`
	Model          string          `json:"model"`
	IterationCount int             `json:"iteration_count"`
	Spend
}

type stalledTask struct {
	ID     plan.TaskID `json:"id"`
	Reason string      `json:"reason"`
}

type fingerprintStall struct {
	ID          plan.TaskID `json:"id"`
	Fingerprint string      `json:"fingerprint"`
	RepeatCount int         `json:"repeat_count"`
}

type category struct {
	Category string `json:"category"`
	Total    int    `json:"total"`
	Passed   int    `json:"passed"`
	Failed   int    `json:"failed"`
}

// WriteJSON writes the report, dated now.
func (r *Run) WriteJSON(w io.Writer, now time.Time) error { return writeJSON(w, r.report(now)) }

func (r *Run) report(now time.Time) reportFile {
	file := reportFile{
		SchemaVersion: 1, GeneratedAt: now.UTC(), RunID: r.ID, Title: r.Plan.Title,
		PRDPath: r.PRD.Path, PRDHash: r.PRD.Hash, StartedAt: r.StartedAt,
		Totals: r.totals(), Tasks: each(r.Tasks, r.reportTask), CompletionGate: r.stateGate(),
		Hotspots: r.hotspots(), ModelUsage: r.modelUsage(), Categories: r.categories(),
		Stalled: []stalledTask{}, FingerprintStalls: []fingerprintStall{},
		reasoningSections: r.reasoningSections(), StructuralVerdicts: r.structuralVerdicts(),
	}
	if r.Ended != nil {
		file.EndedAt, file.Outcome = &r.activeAt, &r.Ended.Outcome
	}
	for _, t := range r.Tasks {
		switch t.Status {
		case workflow.Failed:
			file.Stalled = append(file.Stalled, stalledTask{t.ID, string(t.Reason)})
		case workflow.Blocked:
			file.Stalled = append(file.Stalled, stalledTask{t.ID, "blocked by " + string(t.BlockedBy)})
		default: // other tasks have not stalled
		}
		for i, s := range t.stalls {
			// A task that keeps failing the same way gets a stall record at each attempt. Report only the last
			// of each series.
			if i+1 == len(t.stalls) || t.stalls[i+1].Repeats != s.Repeats+1 {
				file.FingerprintStalls = append(file.FingerprintStalls, fingerprintStall{t.ID, s.Fingerprint, s.Repeats})
			}
		}
	}
	return file
}

func (r *Run) totals() totals {
	faulted, whole := lo.FilterReject(r.calls(), func(c Call, _ int) bool { return c.Fault != nil })
	return totals{
		Passed: r.Count(workflow.Passed), PendingReview: r.Count(workflow.PendingReview),
		Failed: r.Count(workflow.Failed), Blocked: r.Count(workflow.Blocked),
		WallClockMS: r.Worked.Milliseconds(), Spend: r.Spend(),
		ReasonerCalls: r.CountSideCalls(step.Diagnosing, step.PostMortem, step.Learning),
		Breakdown:     breakdown{Executor: spendOf(whole), Transient: spendOf(faulted), SideCalls: r.SideSpend()},
	}
}

func (r *Run) reportTask(t *Task) reportTask {
	out := reportTask{
		ID: t.ID, Title: t.Title, Category: t.category(), Status: t.Status, FailureReason: lo.EmptyableToPtr(t.Reason),
		MaxAttempts: t.LastAttempt, WallClockMS: t.Worked.Milliseconds(),
		Spend: t.Spend(), PassedAtPreflight: t.Free && len(t.Attempts) == 0,
		Regressed: t.Regressed(), Coverage: t.Latest.Coverage,
		Findings: list(t.Findings), GuardsSkipped: list(t.Latest.Gates.Skipped),
		ProvesNothing: list(t.ProvesNothing()), DependsOn: list(t.DependsOn),
		Criteria: each(t.Criteria, func(c plan.Criterion) string { return c.Text }),
		Problems: list(t.Problems()), Review: t.ReviewItems(), Rejection: t.RejectedBy(),
	}
	out.CriteriaPassed, out.CriteriaTotal = t.Score(t.Checks())
	out.Iterations = each(t.Judged(), func(a *Attempt) reportIteration {
		it := reportIteration{
			Attempt: a.Number, StartedAt: a.StartedAt, EndedAt: a.EndedAt,
			Model: a.Last().Model.Model, Summary: a.Last().Summary, FailureReason: lo.EmptyableToPtr(a.Verdict.Reason),
			FailedHints: each(step.Red(a.Checked.Checks), func(c step.Check) string { return c.Hint }),
		}
		it.FailedCriteria = it.FailedHints
		it.CriteriaPassed, it.CriteriaTotal = t.Score(a.Checked.Checks)
		return it
	})
	out.AttemptsUsed = len(out.Iterations)
	return out
}

// hotspots lists the hints that failed in any attempt, the most frequent first.
func (r *Run) hotspots() []hotspot {
	var hints []string
	failedIn := map[string][]plan.TaskID{}
	for _, t := range r.Tasks {
		for _, a := range t.Judged() {
			for _, c := range step.Red(a.Checked.Checks) {
				hints = append(hints, c.Hint)
				failedIn[c.Hint] = append(failedIn[c.Hint], t.ID)
			}
		}
	}
	spots := each(lo.Uniq(hints), func(hint string) hotspot {
		return hotspot{hint, len(failedIn[hint]), lo.Uniq(failedIn[hint])}
	})
	slices.SortStableFunc(spots, func(a, b hotspot) int { return cmp.Compare(b.FailureCount, a.FailureCount) })
	return spots
}

func (r *Run) modelUsage() []modelUsage {
	attempts := map[config.Role]int{}
	for _, t := range slices.Concat(r.Tasks, r.dropped) {
		for _, a := range t.Judged() {
			attempts[a.Last().Model]++
		}
	}
	byModel := lo.PartitionBy(append(r.calls(), r.sideCalls()...), func(c Call) config.Role { return c.Model })
	return each(byModel, func(calls []Call) modelUsage {
		m := calls[0].Model
		return modelUsage{m.Provider, m.Model, attempts[m], spendOf(calls)}
	})
}

const uncategorized = "Uncategorized"

func (t *Task) category() string { return cmp.Or(t.Category, uncategorized) }

// categories counts the tasks of each category. Those that have none come last.
func (r *Run) categories() []category {
	named, others := lo.FilterReject(r.Tasks, func(t *Task, _ int) bool { return t.Category != "" })
	byCategory := lo.PartitionBy(slices.Concat(named, others), (*Task).category)
	return each(byCategory, func(tasks []*Task) category {
		passed := lo.CountBy(tasks, func(t *Task) bool { return t.Status.Green() })
		failed := lo.CountBy(tasks, func(t *Task) bool { return t.Status == workflow.Failed })
		return category{tasks[0].category(), len(tasks), passed, failed}
	})
}
