package tree

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/tenaz/tenaz/workflow/step"
)

// Adopt brings the user's new commits into the snapshot base: it applies the changes from commit since to
// commit head. now is a snapshot of the work tree, and decides details such as line endings, so that a
// committed file with no later edit is the same in the result as in now.
//
// If since is "", all of head is new. If since has been pruned, head's changes are unknown,
// so Adopt takes head's version of each file that differs between base and now, and deletes nothing.
func (r *Repo) Adopt(ctx context.Context, base, now step.Tree, since, head step.Commit) (step.Tree, error) {
	user, inGit := r.user()
	if since == head || head == "" || !inGit {
		return base, nil
	}
	if err := checkIDs("commit", head); err != nil {
		return "", err
	}
	if err := checkIDs("commit", since); err != nil && since != "" {
		return "", err
	}
	t, err := r.convert(ctx, base, now, func(c *converter, base listing) error { return c.addChanged(user, base, since, head) })
	if err != nil {
		return "", fmt.Errorf("take in commit %s: %w", head, err)
	}
	return t, nil
}

// CommitTree returns a commit's content as a snapshot, for comparing with the snapshot passed as like. Line
// endings, filters, submodules, a sparse checkout and .tenaz/ cause no differences between the two.
func (r *Repo) CommitTree(ctx context.Context, commit step.Commit, like step.Tree) (step.Tree, error) {
	if err := checkIDs("commit", commit); err != nil {
		return "", err
	}
	user, inGit := r.user()
	if !inGit {
		return "", fmt.Errorf("cannot read commit %s: %s is not a git repository", commit, r.checkout.Root)
	}
	t, err := r.convert(ctx, like, like, func(c *converter, base listing) error {
		for path := range base {
			c.result[path] = entry{} // mark the file as removed; addCommit overrides this if the commit has it
		}
		return c.addCommit(user, commit)
	})
	if err != nil {
		return "", fmt.Errorf("read commit %s: %w", commit, err)
	}
	return t, nil
}

// addCommit adds to c.result all the files of a commit and of its submodules, as a work tree would have them.
func (c *converter) addCommit(u userRepo, commit step.Commit) error {
	files, err := c.committed(u, commit)
	if err != nil {
		return err
	}
	for name, e := range files {
		if e.Mode != submodule {
			continue
		}
		delete(files, name)
		path := join(u.path, name)
		if sub, ok := c.repo.nested(path); ok && sub.has(c.ctx, step.Commit(e.ID)) {
			if err := c.addCommit(sub, step.Commit(e.ID)); err != nil {
				return err
			}
			continue
		}
		// The submodule's commit is not available, so assume that its files have not changed.
		for file, e := range c.reference {
			if strings.HasPrefix(file, path+"/") {
				c.result[file] = e
			}
		}
	}
	return c.addFiles(u, commit, files)
}

// addChanged adds to c.result the files that differ between two commits, as a work tree would have them.
func (c *converter) addChanged(u userRepo, base listing, since, head step.Commit) error {
	after, err := c.committed(u, head)
	if err != nil {
		return err
	}
	var before listing
	pruned := since != "" && !u.has(c.ctx, since)
	if since != "" && !pruned {
		if before, err = c.committed(u, since); err != nil {
			return err
		}
	}
	for name, old := range before {
		path := join(u.path, name)
		switch {
		case old.Mode == submodule && after[name].Mode != submodule:
			// Git may leave a removed submodule's files where they are.
			for file := range base {
				if strings.HasPrefix(file, path+"/") && !c.reference[file].exists() {
					c.result[file] = entry{}
				}
			}
		case old != after[name]:
			c.result[path] = entry{}
		}
	}
	changed := listing{}
	for name, e := range after {
		path := join(u.path, name)
		switch {
		case e == before[name]:
		case e.Mode == submodule:
			if err := c.addChangedSubmodule(path, base, before[name], pruned); err != nil {
				return err
			}
		case !pruned || base[path] != c.reference[path]:
			changed[name] = e
		}
	}
	return c.addFiles(u, head, changed)
}

// addChangedSubmodule adds a submodule's changed files to c.result. It uses the submodule's own HEAD, since a
// pull changes the commit that the parent names without updating the submodule's files.
func (c *converter) addChangedSubmodule(path string, base listing, old entry, pruned bool) error {
	sub, ok := c.repo.nested(path)
	if !ok {
		return nil
	}
	head, err := sub.find(c.ctx, "HEAD^{commit}")
	if err != nil || head == "" {
		return err
	}
	var since step.Commit
	switch {
	case old.Mode == submodule:
		since = step.Commit(old.ID)
	case pruned:
		since = step.Commit(strings.Repeat("0", len(head))) // a commit id that does not exist, so that the submodule's old commit also counts as missing
	}
	return c.addChanged(sub, base, since, head)
}

// committed lists a commit's files, without those that snapshots never record, such as the ones in .tenaz.
func (c *converter) committed(u userRepo, commit step.Commit) (listing, error) {
	files, err := u.list(c.ctx, string(commit))
	maps.DeleteFunc(files, func(name string, _ entry) bool { return !c.repo.canContain(join(u.path, name)) })
	return files, err
}

func (u userRepo) has(ctx context.Context, commit step.Commit) bool {
	found, err := u.find(ctx, string(commit)+"^{tree}")
	return err == nil && found != ""
}
