package step

// Applied is the result of an apply, restore or land step, each of which writes a recorded change into
// a work tree.
type Applied struct {
	// Done is the part of the change that was written.
	Done Edits `json:"done"`
	// Conflicts are files that someone else had changed. They were left alone.
	Conflicts []string `json:"conflicts,omitempty"`
}
