package tree

import (
	"context"
	"fmt"
	"os"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// In returns a Repo that shares r's snapshots and works in a workspace: a
// checkout that belongs to Tenaz, whose files may be replaced at will.
func (r *Repo) In(workspace storage.Checkout) (*Repo, error) {
	in, _ := r.workspaces.LoadOrStore(workspace.Root, &Repo{
		checkout: workspace, stateDir: workspace.Store, isWorkspace: true,
		dir: r.dir, git: r.git, objects: r.objects, newHash: r.newHash, rules: r.rules, notes: r.notes,
	})
	return in.(*Repo), workspace.Create()
}

// Reading returns a Repo for another checkout that shares r's snapshots and recorded ignore rules. It is fit only
// for listing that checkout's files.
func (r *Repo) Reading(c storage.Checkout) *Repo {
	return &Repo{checkout: c, rules: r.rules, objects: r.objects}
}

// LayOut makes a workspace's files match a tree. Ignored files stay unless they are in the way, so that builds can
// reuse their earlier output.
func (r *Repo) LayOut(ctx context.Context, t step.Tree, scope step.Scope) error {
	for range 2 {
		now, err := r.Snapshot(ctx, scope)
		if err != nil || now == t {
			return err
		}
		conflicts, err := r.apply(ctx, now, t, syncByTheEnd)
		if err != nil || len(conflicts) == 0 {
			return err
		}
		for _, path := range conflicts {
			if err := r.clear(path); err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("something keeps writing in the workspace %s; stop it, or delete that folder", r.checkout.Root)
}

// clear removes what stands at path, or in the place of a folder above it.
func (r *Repo) clear(path string) error {
	root, err := os.OpenRoot(r.checkout.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for dir := dirOf(path); dir != ""; dir = dirOf(dir) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			path = dir
		}
	}
	return root.RemoveAll(path)
}
