package export

import (
	"context"

	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/workflow/step"
)

// refuseRemovedSecrets returns an error if a commit holds a secret that a task copied into the code, and that
// has since been taken out of the checkout. The branch's history would still publish it.
func (x Exporter) refuseRemovedSecrets(ctx context.Context, base step.Tree, commits []commit) error {
	for _, secret := range x.Run.State().CopiedSecrets() {
		now, err := x.Repo.Snapshot(ctx, step.Scope{Rules: x.Rules})
		if err != nil {
			return err
		}
		if path, err := x.Repo.FindInChanges(ctx, x.Run.Span.From, now, secret); err != nil {
			return err
		} else if path != "" {
			continue // the secret is still there, so its finding was signed off or --with-findings was given
		}
		for _, c := range commits {
			if path, err := x.Repo.FindInChanges(ctx, base, c.tree, secret); err != nil {
				return err
			} else if path != "" {
				return exit.Errorf(exit.Refused, "a secret that is no longer in your files would stay in the history of %s; "+
					"commit the run's work by hand", path)
			}
		}
	}
	return nil
}
