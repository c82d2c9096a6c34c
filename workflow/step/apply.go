package step

// Applied is the result of writing the change from Edits.Base to Edits.Left
// into a tree, which is how edits are shelved, brought back and landed.
type Applied struct {
	// Done is the change without its conflicts.
	Done Edits `json:"done"`
	// Conflicts are files that someone else had changed. They were left alone.
	Conflicts []string `json:"conflicts,omitempty"`
}
