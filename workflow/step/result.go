package step

import "time"

// Result is what a step found. Of the parts at the end, only that of its kind
// is set.
type Result struct {
	Step    ID        `json:"step"`
	Worker  Worker    `json:"worker"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`
	// Tree and Head are what the step left.
	Tree Tree   `json:"tree"`
	Head Commit `json:"head,omitempty"`
	// Interrupted means that the step was cut short and decides nothing. Only a
	// paid step then has its part, for what it spent.
	Interrupted bool `json:"interrupted,omitempty"`
	// WorkspaceLost says that this was for want of the workspace in which the checks ran.
	WorkspaceLost bool `json:"cold,omitempty"`
	// FindingEdits are the step's doubted edits, with Gone brought up to date.
	FindingEdits []FindingEdit `json:"doubted,omitempty"`

	Reconciled *Reconciled `json:"reconciled,omitempty"`
	Checked    *Checked    `json:"checked,omitempty"`
	Called     *Called     `json:"called,omitempty"`
	Covered    *Covered    `json:"covered,omitempty"`
	Gated      *GateResult `json:"guarded,omitempty"`
	Reasoned   *Reasoned   `json:"reasoned,omitempty"` // beside Called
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

// Fits reports whether the result has the part that a step of the kind returns.
func (r Result) Fits(k Kind) bool {
	if r.Interrupted && !k.Paid() {
		return true
	}
	switch k {
	case Reconcile:
		return r.Reconciled != nil
	case Preflight, Verify:
		return r.Checked != nil
	case Agent:
		return r.Called != nil
	case Diagnose, Learn:
		return r.Called != nil && (r.Reasoned != nil || r.Interrupted)
	case Coverage:
		return r.Covered != nil
	case Guard:
		return r.Gated != nil
	case Publish:
		return r.Published != nil
	case Merge:
		return r.Merged != nil
	case Apply, Restore, Land:
		return r.Applied != nil
	case Recheck, Complete:
		return r.Completed != nil
	}
	return false
}
