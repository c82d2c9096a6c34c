package step

// MergeInput is an isolated task's work. Header.Input is the user's tree as last seen.
type MergeInput struct {
	// Origin is the user's tree that Work was built on.
	Origin Tree `json:"origin"`
	Work   Tree `json:"work"`
}

// Merged is that work on top of the user's tree as it is now, which is the result's.
type Merged struct {
	Work Tree `json:"work"`
	// Base is what the work is measured from now. It lists any conflicts.
	Base Base `json:"base"`
}
