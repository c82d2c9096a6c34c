package step

// ReconcileInput is the input of the first step of every invocation of `tenaz run`. That step waits for whatever an
// earlier process left running, then works out which changes since Header.Input are the user's.
type ReconcileInput struct {
	// Head is the last commit that a step saw.
	Head Commit `json:"head,omitempty"`
	// Cut says that a step was running when the last process ended, so an
	// uncommitted change may be that step's rather than the user's.
	Cut bool `json:"cut,omitempty"`
	// Call is the step that was running, if it was a model call.
	Call ID `json:"call,omitempty"`
	// Calls are all the open steps, wherever they ran. The saved answers of their model calls must be kept.
	Calls []ID `json:"calls,omitempty"`
	Unaccepted
	// Literals are the frozen paths that the plan names without a wildcard.
	Literals []string `json:"literals,omitempty"`
}

// Unaccepted are the edits in the tree that no check has accepted.
type Unaccepted struct {
	// Open are the edits of tasks in progress.
	Open []Edits `json:"open,omitempty"`
	// Abandoned are the edits of tasks that were in progress until a reset or an amendment.
	Abandoned []Edits `json:"abandoned,omitempty"`
	// Leftovers are the edits of tasks that failed, or that passed with a finding.
	Leftovers []Edits `json:"leftovers,omitempty"`
}

// Reconciled is the result of a reconcile step. Its edits are those of the input, less any that the user has
// undone or committed. The user's own changes are added to each edit's Base, so that they do not count as the
// task's.
type Reconciled struct {
	Unaccepted
	// Moved counts the files that the user changed.
	Moved int `json:"moved,omitempty"`
	// Rules are the ignore rules under which Result.Tree was taken.
	Rules          Rules          `json:"rules"`
	IgnoredFrozen  []string       `json:"pinned,omitempty"`
	RunnerSettings RunnerSettings `json:"held,omitempty"`
	// Branch is the branch that is checked out. It is nil in a history of format version 1.
	Branch *Branch `json:"branch,omitempty"`
}
