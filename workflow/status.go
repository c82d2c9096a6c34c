package workflow

// Status is where a task stands.
type Status string

// The statuses.
const (
	Pending       Status = "pending"
	InProgress    Status = "in-progress"
	Passed        Status = "passed"
	PendingReview Status = "passed-pending-review"
	Failed        Status = "failed"
	Blocked       Status = "blocked-by-dependency"
)

// Green reports whether the task has passed its checks, so that its dependants may start.
func (s Status) Green() bool { return s == Passed || s == PendingReview }

// Outcome is how an invocation of `tenaz run` ended.
type Outcome string

// The outcomes.
const (
	AllPassed    Outcome = "passed"
	TasksFailed  Outcome = "failed"
	GateFailed   Outcome = "gate_failed"
	OpenFindings Outcome = "open_findings"
	IterationCap Outcome = "iteration_cap"
	CostCap      Outcome = "cost_cap"
	TimeCap      Outcome = "time_cap"
	Paused       Outcome = "paused"
	ModelRefused Outcome = "model_refused"
	CannotStart  Outcome = "cannot_start"
	Interrupted  Outcome = "interrupted"
)

// Final reports whether the run has finished, as opposed to having stopped with work left.
func (o Outcome) Final() bool {
	return o == AllPassed || o == OpenFindings || o == TasksFailed || o == GateFailed
}
