package step

// Applied is the result of an apply, restore or land step, each of which writes a recorded change into
// a work tree.
type Applied struct {
	// Done is the part of the change that was written.
	Done Edits `json:"done"`
	// Conflicts are files that someone else had changed. They were left alone.
	Conflicts []string `json:"conflicts,omitempty"`
	// OtherBranch is set if a land step wrote nothing, because the user has switched to that branch.
	OtherBranch *Branch `json:"other_branch,omitempty"`
}
