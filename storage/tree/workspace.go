package tree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// In returns a Repo that shares r's snapshots and works in a workspace: a
// checkout that belongs to Tenaz, whose files may be replaced at will.
func (r *Repo) In(workspace storage.Checkout) (*Repo, error) {
	config, err := os.ReadFile(filepath.Join(r.dir, "config"))
	if err != nil {
		return nil, err
	}
	var excluded string
	if user, inGit := r.user(); inGit {
		excluded = readText(filepath.Join(user.commonDir(), "info", "exclude"), 0)
	}
	// Agents and checks expect a repository. This one reads the snapshots' objects as
	// alternates. Its files are written directly, which is much faster than git init.
	for name, content := range map[string]string{
		"config":                  string(config) + "[core]\n\tbare = false\n",
		"objects/info/alternates": filepath.Join(r.dir, "objects") + "\n",
		"info/exclude":            excluded,
		"refs/.keep-folder":       "",
		"HEAD":                    "ref: refs/heads/main\n",
	} {
		path := filepath.Join(workspace.GitDir, name)
		if info, err := os.Stat(path); err == nil && (info.Size() > 0 || content == "") {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return nil, fmt.Errorf("make a workspace: %w", err)
		}
	}
	in, _ := r.workspaces.LoadOrStore(workspace.Root, &Repo{
		checkout: workspace, stateDir: workspace.Store, isWorkspace: true,
		dir: r.dir, git: r.git, objects: r.objects, newHash: r.newHash, rules: r.rules,
	})
	return in.(*Repo), workspace.Create()
}

// LayOut makes a workspace's files those of a tree. Ignored files stay, so that
// builds are warm, unless they are in the way.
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

// CheckOut makes a tree the workspace's HEAD and index, so that `git diff` there
// shows what has changed since. It leaves the files alone.
func (r *Repo) CheckOut(ctx context.Context, t step.Tree) error {
	id, err := r.commit(ctx, t)
	if err != nil {
		return err
	}
	head := filepath.Join(r.checkout.GitDir, "HEAD")
	if now, _ := os.ReadFile(head); string(now) == id+"\n" {
		return nil
	}
	_ = os.Remove(filepath.Join(r.checkout.GitDir, "index.lock")) // left if a git was killed
	user, _ := r.user()
	if _, err := user.Line(ctx, "read-tree", id); err != nil {
		return err
	}
	return os.WriteFile(head, []byte(id+"\n"), 0o644)
}

// Exclude writes the recorded rules from the user's info/exclude and global ignore file
// to the workspace's info/exclude. A workspace on another machine has no other source for them.
func (r *Repo) Exclude(ctx context.Context, id step.Rules) error {
	rules, err := r.readRules(ctx, id)
	if err != nil {
		return err
	}
	path := filepath.Join(r.checkout.GitDir, "info", "exclude")
	if readText(path, 0) == string(rules.Global) {
		return nil
	}
	return storage.WriteFile(path, rules.Global)
}
