package report

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Audit is the result of comparing a commit with the code that a run checked.
type Audit struct {
	// Verified is the latest snapshot on which a task passed or the passed tasks were rechecked.
	Verified step.Tree
	// sameTree says that the commit has exactly the files of Verified.
	sameTree bool
	Evidence []AuditedEvidence
	// Unpassed are the tasks that have not passed, or have regressed.
	Unpassed []*Task
	// Unchecked are the tasks that passed, but were not checked on Verified.
	Unchecked []plan.TaskID
	// WithFindings are the tasks with a guard's finding that nobody has signed off.
	WithFindings []*Task
	// Rejected are the tasks that a person has rejected, and not signed off since.
	Rejected []*Task
	// GateFailed says that the run's final checks failed the last time that they ran.
	GateFailed bool
	// GateDue says that the run has a completion command or Verification list that has not run on Verified.
	GateDue bool
	// Rechecked says that every task's hints ran again on the final tree.
	Rechecked bool
	// Superseded are the hints that are no longer checked, because a later task is meant to undo them.
	Superseded []step.UnmetHint
}

// EvidenceState says how a file that a passing hint read compares with the same file in a commit.
type EvidenceState string

const (
	same    EvidenceState = "same"
	changed EvidenceState = "changed"
	missing EvidenceState = "missing"
	// rechecked means that a later task changed the file, and the hint passed again on the new content.
	rechecked EvidenceState = "rechecked"
	// superseded means that a later task changed the file, and the hint no longer applies.
	superseded EvidenceState = "superseded"
	// ignored means that git ignores the file, such as a build's output, so no snapshot has it.
	ignored EvidenceState = "ignored"
)

// AuditedEvidence is one file that one hint read.
type AuditedEvidence struct {
	Task plan.TaskID `json:"task_id"`
	Hint string      `json:"hint"`
	step.Evidence
	State EvidenceState `json:"state"`
}

// Red reports whether the commit holds other bytes than were checked.
func (e AuditedEvidence) Red() bool { return e.State == changed || e.State == missing }

// Matches reports whether the commit is what was checked.
func (a Audit) Matches() bool {
	return a.sameTree && !slices.ContainsFunc(a.Evidence, AuditedEvidence.Red)
}

// Green reports whether the commit is what was checked, and every task passed on it with no open
// finding.
func (a Audit) Green() bool {
	return a.Matches() && !a.GateFailed && !a.GateDue && len(a.Unpassed)+len(a.Unchecked)+len(a.WithFindings) == 0
}

// AuditFiles is what an audit needs to know about trees.
type AuditFiles struct {
	// SameTree says that the commit has exactly the files of Run.Verified.
	SameTree bool
	// Committed and Verified map each path to its blob id, in the commit and in Run.Verified.
	Committed, Verified map[string]string
	// Has reports whether a tree has a file.
	Has func(t step.Tree, path string) bool
}

// Audit compares what the run checked with a commit.
func (r *Run) Audit(files AuditFiles) Audit {
	a := Audit{
		Verified: r.Verified, Unchecked: r.Unchecked(r.Verified), sameTree: files.SameTree,
		GateFailed: r.GateFailed, GateDue: r.GateDue(),
		Rechecked: r.Completed != nil && r.Settings.Verification.Recheck,
	}
	for _, t := range r.Tasks {
		if t.Rejection.Stands() {
			a.Rejected = append(a.Rejected, t)
		}
		if t.HasOpenFindings() {
			a.WithFindings = append(a.WithFindings, t)
		}
		if !t.Status.Green() {
			a.Unpassed = append(a.Unpassed, t)
			continue
		}
		retired := slices.DeleteFunc(slices.Clone(t.Unmet), func(u step.UnmetHint) bool { return u.Kind != step.Superseded })
		a.Superseded = append(a.Superseded, retired...)
		for _, c := range t.Latest.Checks {
			isRetired := slices.ContainsFunc(retired, func(u step.UnmetHint) bool { return u.Check.Hint == c.Hint })
			for _, e := range c.Evidence {
				a.Evidence = append(a.Evidence, AuditedEvidence{t.ID, c.Hint, e, r.evidenceState(t, e, isRetired, files)})
			}
		}
	}
	return a
}

func (r *Run) evidenceState(t *Task, e step.Evidence, retired bool, files AuditFiles) EvidenceState {
	committed := files.Committed[e.Path]
	checkedAgain := committed == files.Verified[e.Path] && t.CheckedOn == r.Verified
	switch {
	case committed == e.Blob:
		return same
	case committed == "" && !files.Has(t.PassedOn, e.Path):
		return ignored
	case checkedAgain && retired:
		return superseded
	case committed == "":
		// The commit lacks the file. Even if the hint passed again, it read a copy that git now ignores.
		return missing
	case checkedAgain:
		return rechecked
	}
	return changed
}
