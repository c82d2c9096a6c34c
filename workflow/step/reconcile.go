package step

// ReconcileInput opens every run and every resume. The step waits for whatever
// an earlier process left running, then sorts out whose the changes since
// Header.Input are.
type ReconcileInput struct {
	// Head is the last commit that a step saw.
	Head Commit `json:"head,omitempty"`
	// Cut says that a step was running when the last process ended, so an
	// uncommitted change may be that step's rather than the user's.
	Cut bool `json:"cut,omitempty"`
	// Call is that step, if it was an agent's.
	Call ID `json:"call,omitempty"`
	// Calls are all the paid steps that are open, wherever they ran.
	Calls []ID `json:"calls,omitempty"`
	Unaccepted
	// Literals are the frozen paths that the plan spells out.
	Literals []string `json:"literals,omitempty"`
	// Targets are the paths that hints name, if tasks may be isolated.
	Targets []string `json:"targets,omitempty"`
}

// Unaccepted are the edits in the tree that no check has accepted.
type Unaccepted struct {
	// Open are those of tasks in progress.
	Open []Edits `json:"open,omitempty"`
	// Abandoned are those of tasks that were, until a reset or an amendment.
	Abandoned []Edits `json:"abandoned,omitempty"`
	// Leftovers are those of failed tasks.
	Leftovers []Edits `json:"leftovers,omitempty"`
}

// Reconciled returns the same edits with the user's changes joined to their bases,
// less those that the user has undone or committed.
type Reconciled struct {
	Unaccepted
	// Moved counts the files that the user changed.
	Moved int `json:"moved,omitempty"`
	// Rules are those that the result's tree was taken under.
	Rules          Rules          `json:"rules"`
	IgnoredFrozen  []string       `json:"pinned,omitempty"`
	RunnerSettings RunnerSettings `json:"held,omitempty"`
	// IgnoredTargets are the targets that git ignores, and that no workspace would have or land.
	IgnoredTargets []string `json:"unseen,omitempty"`
	// Overruled describes settings outside the tree that have changed since Held
	// was recorded, and so are being ignored.
	Overruled []string `json:"overruled,omitempty"`
}
