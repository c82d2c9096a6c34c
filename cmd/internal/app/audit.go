package app

import (
	"context"
	"slices"

	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// Audit is how a commit differs from what a run checked.
type Audit struct {
	Commit step.Commit
	// Verified is the last tree on which a task passed, or the passed tasks were checked again.
	Verified step.Tree
	// Changes lead from that tree to the commit.
	Changes  []tree.Change
	Evidence []AuditedEvidence
	// Unpassed are the tasks that have not passed, or have regressed.
	Unpassed []*report.Task
	// Unchecked are those that passed, but were not checked on the verified tree.
	Unchecked []plan.TaskID
	// WithFindings are those with an open finding.
	WithFindings []*report.Task
	// Rejected are the tasks that a person has rejected, and not signed off since.
	Rejected []*report.Task
	// GateFailed says that the run's last look at its final tree was red.
	GateFailed bool
	// GateDue says that there is a completion gate, and that the tree has yet to face it.
	GateDue bool
	// Rechecked says that every task's hints ran again on the final tree.
	Rechecked bool
	// Superseded are the hints that a later task has retired.
	Superseded []step.UnmetHint
}

// EvidenceState says how a commit has a file that a passing hint read.
type EvidenceState string

const (
	same    EvidenceState = "same"
	changed EvidenceState = "changed"
	missing EvidenceState = "missing"
	// rechecked evidence was changed by a later task, and the hint held again on that.
	rechecked EvidenceState = "rechecked"
	// superseded evidence was changed by a later task, which retired the hint.
	superseded EvidenceState = "superseded"
	// ignored evidence, such as a build's output, is in no tree.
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
	return len(a.Changes) == 0 && !slices.ContainsFunc(a.Evidence, AuditedEvidence.Red)
}

// Green reports whether the run vouches for the commit.
func (a Audit) Green() bool {
	return a.Matches() && !a.GateFailed && !a.GateDue && len(a.Unpassed)+len(a.Unchecked)+len(a.WithFindings) == 0
}

// Audit compares a run's evidence and verified tree with a commit.
func (p *Project) Audit(ctx context.Context, doc Document, rev string) (Audit, error) {
	record, err := p.Load(ctx, doc)
	if err != nil {
		return Audit{}, err
	}
	run, repo := record.Run(), record.repo
	a := Audit{
		Verified: run.Verified, Unchecked: run.Unchecked(run.Verified),
		GateFailed: run.GateFailed, GateDue: run.HasGate() && run.Completed == nil,
		Rechecked: run.Completed != nil && run.Settings.Verification.Recheck,
	}
	if a.Verified == "" {
		return a, exit.Errorf(exit.Refused, "no task of %s has passed, so there is nothing to audit", doc.Name)
	}
	if a.Commit, err = repo.Resolve(ctx, rev); err != nil {
		return a, &exit.Error{Code: exit.Usage, Err: err}
	}
	committed, err := repo.CommitTree(ctx, a.Commit, a.Verified)
	if err != nil {
		return a, err
	}
	if a.Changes, err = repo.Changes(ctx, a.Verified, committed); err != nil {
		return a, err
	}
	inCommit, err := blobs(ctx, repo, committed)
	if err != nil {
		return a, err
	}
	inVerified, err := blobs(ctx, repo, a.Verified)
	if err != nil {
		return a, err
	}

	for _, t := range run.Tasks {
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
		retired := slices.DeleteFunc(slices.Clone(t.Unmet), func(l step.UnmetHint) bool { return l.Kind != step.Superseded })
		a.Superseded = append(a.Superseded, retired...)
		for _, c := range t.Latest.Checks {
			for _, e := range c.Evidence {
				isRetired := slices.ContainsFunc(retired, func(l step.UnmetHint) bool { return l.Check.Hint == c.Hint })
				state := record.stateOf(ctx, t, e, inCommit[e.Path], inVerified[e.Path], isRetired)
				a.Evidence = append(a.Evidence, AuditedEvidence{t.ID, c.Hint, e, state})
			}
		}
	}
	return a, nil
}

// stateOf judges a task's evidence by its blobs in the commit and in the
// verified tree. A blob is empty where there is no such file.
func (r *Record) stateOf(ctx context.Context, t *report.Task, e step.Evidence, committed, verified string, retired bool) EvidenceState {
	if committed == e.Blob {
		return same
	}
	if committed == "" {
		if _, err := r.repo.ReadFile(ctx, r.PassedOn(t.ID), e.Path); err != nil {
			return ignored
		}
	}
	checkedAgain := committed == verified && t.CheckedOn == r.Run().Verified
	switch {
	case checkedAgain && retired:
		return superseded
	case committed == "":
		// If the hint held again without it, that was on a file that has become ignored.
		return missing
	case checkedAgain:
		return rechecked
	}
	return changed
}

func blobs(ctx context.Context, repo *tree.Repo, t step.Tree) (map[string]string, error) {
	files, err := repo.Files(ctx, t)
	byPath := make(map[string]string, len(files))
	for _, f := range files {
		byPath[f.Path] = f.Blob
	}
	return byPath, err
}
