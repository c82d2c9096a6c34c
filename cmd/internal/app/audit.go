package app

import (
	"context"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// Audit is the result of comparing a commit with the tree that a run checked.
type Audit struct {
	report.Audit
	Commit step.Commit
	// Changes are the files in which the commit differs from the verified tree.
	Changes []tree.Change
}

// Audit compares what the PRD's run checked with a commit.
func (p *Project) Audit(ctx context.Context, doc Document, rev string) (Audit, error) {
	record, err := p.Load(ctx, doc)
	if err != nil {
		return Audit{}, err
	}
	run, repo := record.Run(), record.repo
	if run.Verified == "" {
		return Audit{}, exit.Errorf(exit.Refused, "no task of %s has passed, so there is nothing to audit", doc.Name)
	}
	var a Audit
	if a.Commit, err = repo.Resolve(ctx, rev); err != nil {
		return a, &exit.Error{Code: exit.Usage, Err: err}
	}
	verified, committed := run.Verified, step.Tree("")
	if run.Exported != "" {
		// `tenaz export` leaves out the user's uncommitted files and checks the result separately, so a
		// commit of exactly that tree counts as verified too.
		if committed, err = repo.CommitTree(ctx, a.Commit, run.Exported); committed == run.Exported {
			verified = run.Exported
		}
	}
	if verified != committed {
		committed, err = repo.CommitTree(ctx, a.Commit, verified)
	}
	if err != nil {
		return a, err
	}
	if a.Changes, err = repo.Changes(ctx, verified, committed); err != nil {
		return a, err
	}
	files := report.AuditFiles{SameTree: len(a.Changes) == 0}
	files.Has = func(t step.Tree, path string) bool { return repo.Has(ctx, t, path) }
	if files.Committed, err = blobsByPath(ctx, repo, committed); err != nil {
		return a, err
	}
	if files.Verified, err = blobsByPath(ctx, repo, verified); err != nil {
		return a, err
	}
	a.Audit = run.Audit(files)
	a.Verified = verified
	return a, nil
}

func blobsByPath(ctx context.Context, repo *tree.Repo, t step.Tree) (map[string]string, error) {
	files, err := repo.Files(ctx, t)
	return lo.Associate(files, func(f tree.File) (string, string) { return f.Path, f.Blob }), err
}
