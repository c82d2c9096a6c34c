package step

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/config"
)

// Kind says what a step does.
type Kind string

// The kinds of step. Each has a row in the kinds table below.
const (
	Reconcile Kind = "reconcile" // opens an invocation of `tenaz run` by reading the user's tree
	Preflight Kind = "preflight" // checks a task before any agent works on it
	Agent     Kind = "agent"     // has the agent work on a task
	Verify    Kind = "verify"    // checks a task after the agent
	Coverage  Kind = "coverage"  // measures how much of the change the tests run
	Guard     Kind = "guard"     // looks for tests that pass for the wrong reason
	Review    Kind = "review"    // asks the reviewer for objections to green work
	Diagnose  Kind = "diagnose"  // asks the reasoner why a task keeps failing
	Learn     Kind = "learn"     // asks the reasoner for a lesson after such a task passes
	Apply     Kind = "apply"     // takes a failed task's edits out of the user's tree
	Publish   Kind = "publish"   // writes new lessons into the user's tree
	Restore   Kind = "restore"   // brings back a task's edits that were set aside
	Merge     Kind = "merge"     // merges a workspace's work with the user's tree, writing no file
	Land      Kind = "land"      // writes merged work into the user's tree
	Recheck   Kind = "recheck"   // checks the passed tasks again
	Complete  Kind = "complete"  // is Recheck, followed by the completion gate
)

type kindRow struct {
	kind Kind
	// paid steps call a model, and so must never run twice.
	paid bool
	// inCheckout steps run in the user's checkout even if their task has a workspace.
	inCheckout bool
	// gateEnabled is set only for a gate. Work whose criteria pass goes through the enabled
	// gates in the order of the table.
	gateEnabled func(config.Config) bool
	// hasResult reports whether a result has the part that this kind returns.
	hasResult func(Result) bool
}

var kinds = []kindRow{
	{kind: Reconcile, inCheckout: true, hasResult: func(r Result) bool { return r.Reconciled != nil }},
	{kind: Preflight, hasResult: hasChecked},
	{kind: Agent, paid: true, hasResult: func(r Result) bool { return r.Called != nil }},
	{kind: Verify, hasResult: hasChecked},
	{kind: Coverage, gateEnabled: func(c config.Config) bool { return c.Coverage.Enabled }, hasResult: hasCovered},
	{kind: Guard, gateEnabled: func(c config.Config) bool { return c.Guards.Enabled }, hasResult: hasGated},
	{kind: Review, paid: true, hasResult: hasReasoned},
	{kind: Diagnose, paid: true, hasResult: hasReasoned},
	{kind: Learn, paid: true, inCheckout: true, hasResult: hasReasoned},
	{kind: Apply, hasResult: hasApplied},
	{kind: Publish, inCheckout: true, hasResult: func(r Result) bool { return r.Published != nil }},
	{kind: Restore, hasResult: hasApplied},
	{kind: Merge, inCheckout: true, hasResult: func(r Result) bool { return r.Merged != nil }},
	{kind: Land, inCheckout: true, hasResult: hasApplied},
	{kind: Recheck, hasResult: hasCompleted},
	{kind: Complete, inCheckout: true, hasResult: hasCompleted},
}

func hasChecked(r Result) bool   { return r.Checked != nil }
func hasCovered(r Result) bool   { return r.Covered != nil }
func hasGated(r Result) bool     { return r.Gated != nil }
func hasReasoned(r Result) bool  { return r.Called != nil && (r.Reasoned != nil || r.Interrupted) }
func hasApplied(r Result) bool   { return r.Applied != nil }
func hasCompleted(r Result) bool { return r.Completed != nil }

func (k Kind) index() int {
	return slices.IndexFunc(kinds, func(row kindRow) bool { return row.kind == k })
}

// row returns an empty row for a kind that this version does not know.
func (k Kind) row() kindRow {
	if i := k.index(); i >= 0 {
		return kinds[i]
	}
	return kindRow{}
}

// Paid reports whether the step calls a model, and so must never run twice.
func (k Kind) Paid() bool { return k.row().paid }

// InCheckout reports whether the step runs in the user's checkout even if its task has a workspace.
func (k Kind) InCheckout() bool { return k.row().inCheckout }

// IsGate reports whether the step judges work whose criteria have passed.
func (k Kind) IsGate() bool { return k.row().gateEnabled != nil }

// MayBeCut reports whether the step only calls a model or checks work, so that ending it early leaves no
// edits half moved.
func (k Kind) MayBeCut() bool { return k.Paid() || k.IsGate() || k == Preflight || k == Verify }

// NextGate returns the first enabled gate that comes after a step of this kind, or "" if none does.
func (k Kind) NextGate(settings config.Config) Kind {
	for _, row := range kinds[k.index()+1:] {
		if row.gateEnabled != nil && row.gateEnabled(settings) {
			return row.kind
		}
	}
	return ""
}

// Fits reports whether the result has the part that a step of the kind returns.
// An interrupted step needs none, unless it is paid and has to say what it spent.
func (r Result) Fits(k Kind) bool {
	row := k.row()
	if r.Interrupted && !row.paid {
		return true
	}
	return row.hasResult != nil && row.hasResult(r)
}
