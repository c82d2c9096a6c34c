package mirror

// The types in this file are the parts of `tenaz report` that the mirror reads. See
// docs/schemas/report.schema.json.

type status string

const (
	pending       status = "pending"
	inProgress    status = "in-progress"
	passed        status = "passed"
	pendingReview status = "passed-pending-review"
	failed        status = "failed"
	blocked       status = "blocked-by-dependency"
	// These two statuses exist only as issue labels, and never appear in a report. A regressed task's issue is
	// also labelled as failed.
	regressed status = "regressed"
	removed   status = "removed"
)

var statuses = []status{pending, inProgress, passed, pendingReview, failed, blocked, regressed, removed}

func (s status) label() string { return "tenaz:" + string(s) }

func (s status) green() bool { return s == passed || s == pendingReview }

// outcome is how a run ended. Only the values that the mirror needs are listed.
type outcome string

const (
	allPassed    outcome = "passed"
	tasksFailed  outcome = "failed"
	gateFailed   outcome = "gate_failed"
	openFindings outcome = "open_findings"
)

type report struct {
	Version int     `json:"report_schema_version"`
	RunID   string  `json:"run_id"`
	Title   string  `json:"title"`
	Path    string  `json:"prd_path"`
	Outcome outcome `json:"outcome"`
	Tasks   []task  `json:"tasks"`
	Gate    *gate   `json:"completion_gate"`
}

type task struct {
	ID        string       `json:"id"`
	Title     string       `json:"title"`
	Status    status       `json:"status"`
	Regressed bool         `json:"regressed"`
	DependsOn []string     `json:"depends_on"`
	Criteria  []string     `json:"criteria"`
	Attempts  []attempt    `json:"iterations"`
	Problems  []problem    `json:"problems"`
	Review    []reviewItem `json:"review"`
	Rejection *signature   `json:"rejection"`
}

type attempt struct {
	Number      int      `json:"attempt"`
	FailedHints []string `json:"failed_hints"`
	Reason      string   `json:"failure_reason"`
}

type problem struct {
	What string `json:"what"`
	Why  string `json:"why"`
	// Hint is set if the problem is a failed check.
	Hint         string   `json:"hint"`
	Reason       string   `json:"reason"`
	FailingTests []string `json:"failing_tests"`
}

type reviewItem struct {
	Text      string     `json:"text"`
	Finding   bool       `json:"finding"`
	SignedOff *signature `json:"signed_off"`
}

type signature struct {
	By   string `json:"by"`
	At   string `json:"at"`
	Note string `json:"note"`
	// withheld keeps the reviewer's name and note from being posted. The note is still hashed, to tell
	// rejections apart.
	withheld bool
}

type gate struct {
	Passed       bool    `json:"passed"`
	Command      *check  `json:"command"`
	Verification []check `json:"verification"`
}

type check struct {
	Hint    string `json:"hint"`
	Passed  bool   `json:"passed"`
	Reason  string `json:"failure_reason"`
	Message string `json:"message"`
}

func (t task) regressed() bool { return t.Regressed && t.Status == failed }

// status returns the status of the PRD as a whole. It is passed only once the final checks have passed
// too.
func (r *report) status() status {
	count := map[status]int{}
	for _, t := range r.Tasks {
		count[t.Status]++
	}
	switch {
	case r.Outcome == tasksFailed, r.Outcome == gateFailed, count[failed] > 0 && count[inProgress]+count[pending] == 0:
		return failed
	case r.Outcome == openFindings:
		return pendingReview
	case count[passed]+count[pendingReview] < len(r.Tasks), r.Outcome != allPassed && (r.Gate == nil || !r.Gate.Passed):
		return inProgress
	case count[pendingReview] > 0:
		return pendingReview
	}
	return passed
}
