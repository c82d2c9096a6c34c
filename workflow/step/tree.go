package step

import "github.com/tenaz/tenaz/workflow/plan"

// Tree is the git tree id of a snapshot of the code.
type Tree string

// Commit is a commit of the user's. It is empty outside git and before the
// first commit.
type Commit string

// Branch is the name of the branch that is checked out. It is empty outside git and for a detached HEAD.
type Branch string

// Rules identifies the ignore rules that were in force at some moment.
type Rules string

// Scope says which files a snapshot holds.
type Scope struct {
	// Rules decide what is ignored, so that a rule added since hides nothing.
	// Empty means the rules in force now.
	Rules Rules `json:"rules,omitempty"`
	// NewerRules makes a rule added since hide files after all. It is for a checkout in which no agent works, where
	// such a rule is the user's or has landed. Set Holds too, so that it hides nothing that has landed.
	NewerRules bool `json:"-"`
	// Frozen paths that have no wildcard are included even when they are ignored.
	Frozen plan.Globs `json:"frozen,omitempty"`
	// Holds is a tree whose files stay in the snapshot even if the rules ignore them.
	Holds Tree `json:"holds,omitempty"`
	// NoWithheld leaves the user's ignored files out, even those that Frozen names.
	NoWithheld bool `json:"no_withheld,omitempty"`
}

// Base is what a task's change is measured from.
type Base struct {
	Tree  Tree  `json:"tree,omitempty"`
	Rules Rules `json:"rules,omitempty"`
	// Frozen are globs that the task may not change, besides those in its plan. They are the globs of failed tasks
	// whose edits it has taken over, and its own globs with symbolic links resolved.
	Frozen plan.Globs `json:"frozen,omitempty"`
	// ByProducts are files under frozen globs that the checks themselves write.
	ByProducts []string `json:"by_products,omitempty"`
	// Contested are changed files that the user may have written to as well as the agent. They are judged as the
	// agent's work, but never taken out of the checkout when the task fails.
	Contested []string `json:"contested,omitempty"`
	// Conflicts are the files that clashed when the task's work was last merged.
	Conflicts []string `json:"conflicts,omitempty"`
	// Baselines are from the pre-flight of this task, and of any task whose edits it has taken over.
	// Older ones come first.
	Baselines []Baseline `json:"baselines,omitempty"`
	// DotenvFiles are the ignored .env files that the checkout had when the task started. It is set only for a
	// task that works in the checkout.
	DotenvFiles []string `json:"dotenv_files,omitempty"`
}

// Edits are what a task changed, from Base to Left, that no check has accepted.
type Edits struct {
	Task   plan.TaskID `json:"task"`
	Base   Tree        `json:"base"`
	Left   Tree        `json:"left"`
	Rules  Rules       `json:"rules,omitempty"`
	Frozen plan.Globs  `json:"frozen,omitempty"`
	// Conflicts, Contested, ByProducts and Baselines are copied from the task's Base.
	Conflicts  []string   `json:"conflicts,omitempty"`
	Contested  []string   `json:"contested,omitempty"`
	ByProducts []string   `json:"by_products,omitempty"`
	Baselines  []Baseline `json:"baselines,omitempty"`
	// HasFinding says that the task passed, but with a finding. No other task takes such edits over.
	HasFinding bool `json:"doubted,omitempty"`
}
