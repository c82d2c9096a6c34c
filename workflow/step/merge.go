package step

// MergeInput is the work that a task did in its workspace.
type MergeInput struct {
	// Origin is the user's tree that Work was built on.
	Origin Tree `json:"origin"`
	Work   Tree `json:"work"`
}

// Merged is a task's work merged with the user's present tree, which is Result.Tree.
type Merged struct {
	Work Tree `json:"work"`
	// Base is the tree that the task's change is measured from after the merge. It lists any
	// conflicts.
	Base Base `json:"base"`
}
