package report

import (
	"io"
	"time"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// The types in this file are the shape of prd.json.

type stateFile struct {
	SchemaVersion  int                       `json:"schema_version"`
	PRDPath        string                    `json:"prd_path"`
	PRDHash        string                    `json:"prd_hash"`
	StartedAt      time.Time                 `json:"started_at"`
	LastUpdated    time.Time                 `json:"last_updated"`
	Tasks          map[plan.TaskID]stateTask `json:"tasks"`
	CompletionGate *stateGate                `json:"completion_gate"`
	SideCalls      []sideCallRow             `json:"side_calls"`
}

type stateTask struct {
	Status        workflow.Status   `json:"status"`
	Attempts      int               `json:"attempts"`
	PassedAt      *time.Time        `json:"passed_at"`
	FailureReason *plan.Reason      `json:"failure_reason"`
	Iterations    []stateIteration  `json:"iterations"`
	Preflight     []preflightResult `json:"preflight_results"`
	Findings      []step.Finding    `json:"findings"`
	Regressed     bool              `json:"regressed"`
	Review        []ReviewItem      `json:"review"`
	Rejection     *Signature        `json:"rejection"`
}

type preflightResult struct {
	Criterion string `json:"criterion"`
	Hint      string `json:"hint"`
	Passed    bool   `json:"passed"`
}

type stateIteration struct {
	Attempt     int       `json:"attempt"`
	StartedAt   time.Time `json:"started_at"`
	EndedAt     time.Time `json:"ended_at"`
	Model       string    `json:"model"`
	ExitCode    int       `json:"agent_exit_code"`
	StdoutPath  string    `json:"agent_stdout_path"`
	StderrPath  string    `json:"agent_stderr_path"`
	StdoutBytes int64     `json:"agent_stdout_bytes"`
	StderrBytes int64     `json:"agent_stderr_bytes"`
	step.Usage
	TimedOut         bool           `json:"timed_out"`
	Results          []checkResult  `json:"criteria_results"`
	FrozenViolations []string       `json:"frozen_violations"`
	OutOfTreeRefs    []string       `json:"out_of_tree_refs"`
	Fingerprint      *string        `json:"failure_fingerprint"`
	FailureReason    *plan.Reason   `json:"failure_reason"`
	Tree             step.Tree      `json:"tree"`
	Worker           step.Worker    `json:"worker"`
	Coverage         *step.Covered  `json:"coverage"`
	GuardFailures    []step.Finding `json:"guard_failures"`
}

type checkResult struct {
	Hint             string          `json:"hint"`
	Passed           bool            `json:"passed"`
	DurationMS       int64           `json:"duration_ms"`
	ExitCode         *int            `json:"exit_code"`
	Stdout           string          `json:"stdout_truncated"`
	Stderr           string          `json:"stderr_truncated"`
	StdoutBytes      int64           `json:"stdout_bytes"`
	StderrBytes      int64           `json:"stderr_bytes"`
	TimedOut         bool            `json:"timed_out"`
	FailureReason    *plan.Reason    `json:"failure_reason"`
	Message          string          `json:"message,omitempty"`
	EvidenceModified bool            `json:"evidence_modified"`
	Redirected       bool            `json:"redirected"`
	Evidence         []step.Evidence `json:"evidence"`
}

type stateGate struct {
	Passed bool `json:"passed"`
	// Command is null when no completion command is set.
	Command *checkResult `json:"command"`
	Lapses  []stateUnmet `json:"lapses"`
	// Verification holds the results of a Voyage plan's final checks.
	Verification []checkResult `json:"verification"`
}

type stateUnmet struct {
	Kind step.UnmetKind `json:"kind"`
	Task plan.TaskID    `json:"task_id"`
	By   *plan.TaskID   `json:"superseded_by"`
	checkResult
}

// WriteState writes prd.json.
func (r *Run) WriteState(w io.Writer) error {
	file := stateFile{
		SchemaVersion: 1, PRDPath: r.PRD.Path, PRDHash: r.PRD.Hash,
		StartedAt: r.StartedAt, LastUpdated: r.UpdatedAt,
		Tasks:          make(map[plan.TaskID]stateTask, len(r.Tasks)),
		CompletionGate: r.stateGate(),
		SideCalls:      each(r.SideCalls, sideCallRowOf),
	}
	for _, t := range r.Tasks {
		file.Tasks[t.ID] = r.stateTask(t)
	}
	return writeJSON(w, file)
}

func (r *Run) stateGate() *stateGate {
	if r.Completed == nil {
		return nil
	}
	gate := &stateGate{Passed: r.Completed.Passed(), Lapses: each(r.Completed.Unmet, func(l step.UnmetHint) stateUnmet {
		return stateUnmet{l.Kind, l.Task, lo.EmptyableToPtr(l.By), resultOf(l.Check)}
	})}
	gate.Verification = each(r.Completed.Verification, resultOf)
	if c := r.Completed.Command; c != nil {
		gate.Command = new(resultOf(*c))
	}
	return gate
}

func (r *Run) stateTask(t *Task) stateTask {
	out := stateTask{
		Status: t.Status, FailureReason: lo.EmptyableToPtr(t.Reason),
		Findings: list(t.Findings), Regressed: t.Regressed(),
		Review: t.ReviewItems(), Rejection: t.RejectedBy(),
		Iterations: each(t.Judged(), func(a *Attempt) stateIteration { return r.stateIteration(t, a) }),
		Preflight: each(t.Preflight, func(c step.Check) preflightResult {
			result := preflightResult{Hint: c.Hint, Passed: c.Passed}
			if c.Criterion < len(t.Criteria) { // the criterion may have been removed from the PRD since
				result.Criterion = t.Criteria[c.Criterion].Text
			}
			return result
		}),
	}
	if t.Status.Green() {
		out.PassedAt = &t.passedAt
	}
	out.Attempts = len(out.Iterations)
	return out
}

func (r *Run) stateIteration(t *Task, a *Attempt) stateIteration {
	_, stdout, stderr := a.Transcripts(t.ID)
	last := a.Last()
	return stateIteration{
		Attempt: a.Number, StartedAt: a.StartedAt, EndedAt: a.EndedAt,
		Model: last.Model.Model, ExitCode: last.ExitCode, TimedOut: last.TimedOut,
		StdoutPath: r.ViewPath(stdout.Name), StdoutBytes: stdout.Bytes,
		StderrPath: r.ViewPath(stderr.Name), StderrBytes: stderr.Bytes,
		Usage:            usageOf(a.Calls),
		Results:          each(a.Checked.Checks, resultOf),
		FrozenViolations: list(a.Checked.Violations),
		OutOfTreeRefs:    a.Outside(),
		Fingerprint:      lo.EmptyableToPtr(a.Verdict.Fingerprint),
		FailureReason:    lo.EmptyableToPtr(a.Verdict.Reason),
		Tree:             a.tree, Worker: a.Worker,
		Coverage: a.Checked.Coverage, GuardFailures: list(a.Checked.Gates.Failures),
	}
}

func resultOf(c step.Check) checkResult {
	return checkResult{
		Hint: c.Hint, Passed: c.Passed, DurationMS: c.Duration.Milliseconds(), ExitCode: c.ExitCode,
		Stdout: c.Stdout.Text, StdoutBytes: c.Stdout.Bytes,
		Stderr: c.Stderr.Text, StderrBytes: c.Stderr.Bytes,
		TimedOut: c.Reason == plan.TimedOut, FailureReason: lo.EmptyableToPtr(c.Reason), Message: c.Message,
		EvidenceModified: c.EvidenceModified, Redirected: c.RedirectedTo != "", Evidence: list(c.Evidence),
	}
}
