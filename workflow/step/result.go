package step

import "time"

// Result is what a step found. Of the pointers at the end, only the one for the step's kind is set.
type Result struct {
	Step    ID        `json:"step"`
	Worker  Worker    `json:"worker"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`
	// Tree is the work tree as the step left it. Head is the commit that was checked out then.
	Tree Tree   `json:"tree"`
	Head Commit `json:"head,omitempty"`
	// Ignored is the state of the user's ignored files, as a reconcile step found it or a re-check checked it.
	Ignored IgnoredStamp `json:"ignored_stamp,omitempty"`
	// Interrupted means that the step was cut short and decides nothing. A step that calls a model still sets
	// Called, to say what it spent.
	Interrupted bool `json:"interrupted,omitempty"`
	// WorkspaceLost says that a gate could not run, because the workspace in which the checks had run
	// is gone.
	WorkspaceLost bool `json:"cold,omitempty"`
	// Changed are the first few files that differ from the task's base after an agent step.
	Changed []string `json:"changed,omitempty"`
	// MissingPrograms are those that the step's checks tried to run, and that its worker lacks.
	MissingPrograms []string `json:"missing_programs,omitempty"`
	// FindingEdits are Step.FindingEdits, with Gone brought up to date.
	FindingEdits []FindingEdit `json:"doubted,omitempty"`

	Reconciled *Reconciled `json:"reconciled,omitempty"`
	Checked    *Checked    `json:"checked,omitempty"`
	Called     *Called     `json:"called,omitempty"`
	Covered    *Covered    `json:"covered,omitempty"`
	Gated      *GateResult `json:"guarded,omitempty"`
	Reasoned   *Reasoned   `json:"reasoned,omitempty"` // set together with Called
	Applied    *Applied    `json:"applied,omitempty"`
	Published  *Published  `json:"published,omitempty"`
	Merged     *Merged     `json:"merged,omitempty"`
	Completed  *Completed  `json:"completed,omitempty"`
}

// NotBegun returns the result of an isolated step that was stopped before it did anything.
func (s Step) NotBegun() Result {
	r := Result{Interrupted: true, Tree: s.Input}
	if s.Kind.Paid() {
		r.Called = &Called{}
	}
	return r
}

// IgnoredStamp stands for the user's ignored files, as a Tree does for the code. It changes when one of them is
// written, added or removed, and is empty if there are none.
type IgnoredStamp string
