package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// LogLine is one line of progress.log. Its shape is public, and does not change with the history's
// format.
type LogLine struct {
	lineHeader
	data payload
}

type lineHeader struct {
	At      time.Time   `json:"ts"`
	Task    plan.TaskID `json:"task_id,omitempty"`
	Attempt int         `json:"attempt,omitempty"`
}

type payload interface{ event() string }

// MarshalJSON writes the header and the payload as one flat object.
func (f LogLine) MarshalJSON() ([]byte, error) {
	head, err := json.Marshal(struct {
		Event string `json:"event"`
		lineHeader
	}{f.data.event(), f.lineHeader})
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(f.data)
	if err != nil || string(data) == "{}" {
		return head, err
	}
	return bytes.Join([][]byte{head[:len(head)-1], data[1:]}, []byte(",")), nil
}

type (
	runStart struct {
		PRDHash string `json:"prd_hash"`
		Resumed bool   `json:"resumed"`
	}
	planAmended struct{}
	treeMoved   struct {
		Files int `json:"files"`
	}
	iterationStart struct{}
	agentInvoked   struct {
		Provider config.Provider `json:"provider"`
		Model    string          `json:"model"`
	}
	agentCompleted struct {
		ExitCode    int   `json:"exit_code"`
		DurationMS  int64 `json:"duration_ms"`
		TimedOut    bool  `json:"timed_out"`
		Interrupted bool  `json:"interrupted"`
		step.Usage
	}
	criterionResult struct {
		Hint       string      `json:"hint"`
		Passed     bool        `json:"passed"`
		DurationMS int64       `json:"duration_ms"`
		Reason     plan.Reason `json:"failure_reason,omitempty"`
		Step       step.Kind   `json:"step"`
	}
	frozenViolation struct {
		Paths []string `json:"paths"`
	}
	iterationEnd struct {
		Passed bool        `json:"passed"`
		Reason plan.Reason `json:"failure_reason,omitempty"`
	}
	taskStalled struct {
		Fingerprint string `json:"fingerprint"`
		RepeatCount int    `json:"repeat_count"`
	}
	diagnosisOutcome struct {
		Role       step.Purpose    `json:"kind"`
		Verdict    step.Verdict    `json:"verdict,omitempty"`
		Confidence step.Confidence `json:"confidence,omitempty"`
		Discarded  string          `json:"discarded,omitempty"`
	}
	lessonExtracted struct {
		Path      string `json:"path"`
		Duplicate bool   `json:"duplicate"`
	}
	transientRetry struct {
		Kind    step.FaultKind `json:"kind"`
		Message string         `json:"message"`
		Until   time.Time      `json:"until"`
	}
	providerUnavailable struct {
		Provider config.Provider `json:"provider"`
		transientRetry
	}
	reviewOutcome struct {
		Objections int    `json:"objections"`
		Discarded  string `json:"discarded,omitempty"`
	}
	taskStatus struct {
		Status   workflow.Status `json:"status"`
		Attempts int             `json:"attempts"`
		Reason   plan.Reason     `json:"failure_reason,omitempty"`
	}
	taskSignedOff struct {
		Items []int `json:"items"`
		verdictBy
	}
	taskRejected struct{ verdictBy }
	taskSteered  struct {
		By      string `json:"by"`
		Note    string `json:"note"`
		Restart bool   `json:"restart"`
		Skip    bool   `json:"skip"`
	}
	verdictBy struct {
		By   string    `json:"by"`
		Tree step.Tree `json:"tree"`
		Note string    `json:"note"`
	}
	completionGate struct {
		Passed bool `json:"passed"`
	}
	runComplete struct {
		Outcome workflow.Outcome `json:"outcome"`
		Passed  int              `json:"tasks_passed"`
		Failed  int              `json:"tasks_failed"`
		Blocked int              `json:"tasks_blocked"`
		Fault   *step.Fault      `json:"fault,omitempty"`
	}
)

func (runStart) event() string            { return "run_start" }
func (planAmended) event() string         { return "plan_amended" }
func (treeMoved) event() string           { return "tree_moved" }
func (iterationStart) event() string      { return "iteration_start" }
func (agentInvoked) event() string        { return "agent_invoked" }
func (agentCompleted) event() string      { return "agent_completed" }
func (criterionResult) event() string     { return "criterion_result" }
func (frozenViolation) event() string     { return "frozen_violation" }
func (iterationEnd) event() string        { return "iteration_end" }
func (taskStalled) event() string         { return "task_stalled" }
func (diagnosisOutcome) event() string    { return "diagnosis_outcome" }
func (lessonExtracted) event() string     { return "lesson_extracted" }
func (transientRetry) event() string      { return "transient_retry" }
func (providerUnavailable) event() string { return "provider_unavailable" }
func (reviewOutcome) event() string       { return "review_outcome" }
func (taskStatus) event() string          { return "task_status" }
func (taskSignedOff) event() string       { return "task_signed_off" }
func (taskRejected) event() string        { return "task_rejected" }
func (taskSteered) event() string         { return "task_steered" }
func (completionGate) event() string      { return "completion_gate" }
func (runComplete) event() string         { return "run_complete" }

func statusLine(at time.Time, t *Task, status workflow.Status, reason plan.Reason) LogLine {
	return LogLine{lineHeader{At: at, Task: t.ID}, taskStatus{status, len(t.Judged()), reason}}
}

// hasStatusLine reports whether one of the lines gives the task's status.
func hasStatusLine(lines []LogLine, task plan.TaskID) bool {
	return slices.ContainsFunc(lines, func(f LogLine) bool {
		_, ok := f.data.(taskStatus)
		return ok && f.Task == task
	})
}

// logLines returns the log lines for an event. Call it before the event is applied to r.
func (r *Run) logLines(e workflow.Event) []LogLine {
	tell := func(task plan.TaskID, attempt int, payloads ...payload) []LogLine {
		return each(payloads, func(p payload) LogLine { return LogLine{lineHeader{e.At, task, attempt}, p} })
	}
	status := func(task plan.TaskID, s workflow.Status, reason plan.Reason) []LogLine {
		return []LogLine{statusLine(e.At, r.byID[task], s, reason)}
	}
	switch {
	case e.Started != nil:
		return tell("", 0, runStart{e.Started.PRD.Hash, false})
	case e.Resumed != nil:
		return tell("", 0, runStart{e.Resumed.PRD.Hash, true})
	case e.Amended != nil:
		return tell("", 0, planAmended{})
	case e.Reopened != nil:
		return status(e.Reopened.Task, workflow.Pending, "")
	case e.Scheduled != nil && e.Scheduled.TaskID != "":
		h, t := e.Scheduled, r.byID[e.Scheduled.TaskID]
		if t.Status == workflow.Pending {
			return status(t.ID, workflow.InProgress, "")
		}
		if h.Kind == step.Agent && t.open() == nil {
			return tell(t.ID, h.Attempt, iterationStart{})
		}
	case e.Claimed != nil:
		if h := r.steps[e.Claimed.Step]; h.Kind == step.Agent {
			return tell(h.TaskID, h.Attempt, agentInvoked{h.Model.Provider, h.Model.Model})
		}
	case e.Finished != nil:
		h := r.steps[e.Finished.Step]
		return tell(h.TaskID, h.Attempt, resultPayloads(h, *e.Finished, e.Version)...)
	case e.Waiting != nil:
		w := e.Waiting
		return tell(w.Task, len(r.byID[w.Task].Attempts), transientRetry{w.Fault.Kind, w.Fault.Message, w.Until})
	case e.Unavailable != nil && e.Unavailable.Task != "":
		u := e.Unavailable
		return tell(u.Task, len(r.byID[u.Task].Attempts), providerUnavailable{u.Provider, transientRetry{u.Fault.Kind, u.Fault.Message, u.Until}})
	case e.Judged != nil:
		return tell(e.Judged.Task, e.Judged.Attempt, iterationEnd{e.Judged.Reason == "", e.Judged.Reason})
	case e.Stalled != nil:
		return tell(e.Stalled.Task, e.Stalled.Attempt, taskStalled{e.Stalled.Fingerprint, e.Stalled.Repeats})
	case e.Settled != nil && e.Settled.Reason != plan.Skipped: // the Steered event has logged a skip
		return status(e.Settled.Task, e.Settled.Status, e.Settled.Reason)
	case e.SignedOff != nil:
		s := e.SignedOff
		lines := tell(s.Task, 0, taskSignedOff{s.Items, verdictBy{s.By, s.Tree, s.Note}})
		if s.Passes {
			lines = append(lines, status(s.Task, workflow.Passed, "")...)
		}
		return lines
	case e.Steered != nil:
		s := e.Steered
		return tell(s.Task, 0, taskSteered{s.By, s.Note, s.Restart, s.Skip})
	case e.Rejected != nil:
		s := e.Rejected
		lines := tell(s.Task, 0, taskRejected{verdictBy{s.By, s.Tree, s.Note}})
		return append(lines, status(s.Task, workflow.Failed, plan.Rejected)...)
	case e.Ended != nil:
		end := runComplete{
			Outcome: e.Ended.Outcome, Fault: e.Ended.Fault,
			Passed: r.Count(workflow.Passed) + r.Count(workflow.PendingReview),
			Failed: r.Count(workflow.Failed), Blocked: r.Count(workflow.Blocked),
		}
		if n := r.Regressions(); e.Version == 1 { // version 1 counted regressed tasks as passed, and a published event must not change
			end.Passed, end.Failed = end.Passed+n, end.Failed-n
		}
		return tell("", 0, end)
	}
	return nil
}

func resultPayloads(h step.Header, result step.Result, version int) []payload {
	var payloads []payload
	switch {
	case result.Reconciled != nil && result.Reconciled.Moved > 0:
		payloads = append(payloads, treeMoved{result.Reconciled.Moved})
	case result.Reasoned != nil && h.Kind == step.Diagnose:
		d := cmp.Or(result.Reasoned.Diagnosis, &step.Diagnosis{})
		payloads = append(payloads, diagnosisOutcome{h.Purpose, d.Verdict, d.Confidence, result.Reasoned.Discarded})
	case result.Reasoned != nil && h.Kind == step.Review:
		payloads = append(payloads, reviewOutcome{len(result.Reasoned.Objections), result.Reasoned.Discarded})
	case result.Reasoned != nil && result.Reasoned.Lesson != nil:
		l := result.Reasoned.Lesson
		payloads = append(payloads, lessonExtracted{l.Path, l.Duplicate})
	case h.Kind == step.Agent:
		c := result.Called
		took := result.Ended.Sub(result.Started).Milliseconds()
		payloads = append(payloads, agentCompleted{c.ExitCode, took, c.TimedOut, result.Interrupted, c.Usage})
	case result.Checked != nil:
		for _, c := range result.Checked.Checks {
			payloads = append(payloads, criterionResult{c.Hint, c.Passed, c.Duration.Milliseconds(), c.Reason, h.Kind})
		}
		if paths := result.Checked.Violations; len(paths) > 0 {
			payloads = append(payloads, frozenViolation{paths})
		}
	case result.Completed != nil && (h.Kind == step.Complete || version == 1):
		payloads = append(payloads, completionGate{result.Completed.Passed()})
	}
	return payloads
}
