package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/git"
	"github.com/tenaz/tenaz/workflow/step"
)

// HistoryLink returns the path through which a workspace's repository reads the user's objects.
// It is a symlink. A sandbox hides the user's checkout, so it mounts the objects at this path instead.
func (r *Repo) HistoryLink() string { return filepath.Join(r.stateDir, "history") }

// ObjectsDir returns the folder of the user's git objects, or "" outside git.
func (r *Repo) ObjectsDir() string {
	user, inGit := r.user()
	if !inGit {
		return ""
	}
	return filepath.Join(user.commonDir(), "objects")
}

// ResetGit gives a workspace a new git repository, with the user's history, branches, tags and settings.
// users is nil if their checkout is on another machine. The old repository is deleted first, since git
// runs here outside the sandbox and would obey whatever an agent had configured in it.
func (r *Repo) ResetGit(ctx context.Context, users *Repo, rules step.Rules) error {
	config, err := os.ReadFile(filepath.Join(r.dir, "config"))
	if err != nil {
		return err
	}
	recorded := recordedRules{}
	if rules != "" {
		if recorded, err = r.readRules(ctx, rules); err != nil {
			return err
		}
	}
	// Git takes the repository's format and work tree only from the main file, and not from one that it includes.
	const settings = "[include]\n\tpath = users-config\n" +
		"[core]\n\tbare = false\n\tsparseCheckout = false\n\tsplitIndex = false\n\tfsmonitor = false\n" +
		"[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n"
	files := map[string]string{
		"config":       string(config) + settings,
		"info/exclude": string(recorded.Global) + "\n/.tenaz/\n",
		"HEAD":         "ref: refs/heads/main\n",
	}
	if users != nil {
		if err := r.shareHistory(ctx, users, files); err != nil {
			return fmt.Errorf("give the workspace your history: %w", err)
		}
	}
	if err := storage.RemoveTree(r.checkout.GitDir); err != nil {
		return err
	}
	for _, dir := range []string{"objects/info", "refs", "info", mountPoints} {
		if err := os.MkdirAll(filepath.Join(r.checkout.GitDir, dir), 0o755); err != nil {
			return err
		}
	}
	for name, content := range files {
		if content == "" {
			continue
		}
		if err := os.WriteFile(filepath.Join(r.checkout.GitDir, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// alternates is the file in a workspace's .git that leads git to the user's objects. A workspace without
// history has none.
const alternates = "objects/info/alternates"

// shareHistory adds the files that make a repository see the user's commits.
func (r *Repo) shareHistory(ctx context.Context, users *Repo, files map[string]string) error {
	user, inGit := users.user()
	if !inGit {
		return nil
	}
	if target, _ := os.Readlink(r.HistoryLink()); target != users.ObjectsDir() {
		if err := errors.Join(os.RemoveAll(r.HistoryLink()), os.Symlink(users.ObjectsDir(), r.HistoryLink())); err != nil {
			return err
		}
	}
	refs, err := user.Output(ctx, nil, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
	if err != nil {
		return err
	}
	branch, branchErr := users.Branch(ctx)
	head, headErr := users.Head(ctx)
	files["HEAD"] = "ref: refs/heads/" + string(cmp.Or(branch, "main")) + "\n"
	if branch == "" && head != "" {
		files["HEAD"] = string(head) + "\n"
	}
	files["packed-refs"] = refs
	files[alternates] = r.HistoryLink() + "\n"
	// Keep the old index, since the file metadata in it spares git from reading every file again.
	index, _ := storage.ReadAtMost(filepath.Join(r.checkout.GitDir, "index"), 1<<30)
	files["index"] = string(index)
	for to, from := range map[string]string{"users-config": "config", "shallow": "shallow", "info/attributes": "info/attributes"} {
		files[to] = readText(filepath.Join(user.commonDir(), from), 0)
	}
	return errors.Join(branchErr, headErr)
}

// CommitAll commits whatever differs from HEAD in a workspace that has just had ResetGit. Its status is
// then clean, so `git diff` shows only the task's change, and no stash or clean can drop the user's work.
// The paths in except, and .tenaz, which is in no tree, stay as HEAD has them. It reports whether a commit was needed.
func (r *Repo) CommitAll(ctx context.Context, except []string) (made bool, err error) {
	if _, err := os.Stat(filepath.Join(r.checkout.GitDir, alternates)); err != nil {
		return r.CommitAgain(ctx, except, false) // there is no HEAD to start from
	}
	if made, err := r.commitAll(ctx, except); err == nil {
		return made, nil
	}
	// The kept index may be damaged, or a filter in the user's settings may need their own git folder.
	for _, name := range []string{"index", "index.lock", "users-config"} {
		_ = os.Remove(filepath.Join(r.checkout.GitDir, name))
	}
	return r.commitAll(ctx, except)
}

func (r *Repo) commitAll(ctx context.Context, except []string) (made bool, err error) {
	g := r.committer()
	if _, err := g.Line(ctx, "reset", "--quiet", "--no-refresh"); err != nil {
		return false, err
	}
	kept, err := g.Output(ctx, nil, append([]string{"--literal-pathspecs", "ls-files", "-z", "--", ".tenaz"}, except...)...)
	if err == nil && kept != "" {
		_, err = g.Output(ctx, strings.NewReader(kept), "update-index", "--skip-worktree", "-z", "--stdin")
	}
	if err != nil {
		return false, err
	}
	return r.CommitAgain(ctx, except, false)
}

// CommitAgain is like CommitAll, for a repository that nothing has written to since the last call of either. Pass
// that call's result as amend, so that its commit is amended and no second one is added.
func (r *Repo) CommitAgain(ctx context.Context, except []string, amend bool) (made bool, err error) {
	// With --ignore-errors, git adds what it can, and exits 1 for a file that it cannot read.
	add := []string{"add", "--all", "--verbose", "--ignore-errors", "--"}
	for _, path := range except {
		add = append(add, ":(exclude,literal)"+path)
	}
	added, err := r.committer().Line(ctx, add...)
	if err != nil && git.ExitCode(err) != git.No {
		return false, err
	}
	if added == "" && (amend || r.hasHead(ctx)) {
		return amend, nil
	}
	commit := []string{"commit", "--quiet", "--no-verify", "--no-gpg-sign", "--allow-empty", "--message", commitMessage}
	if amend {
		commit = append(commit, "--amend")
	}
	_, err = r.committer().Line(ctx, commit...)
	return true, err
}

func (r *Repo) committer() git.Runner {
	user, _ := r.user()
	return user.WithOptions("-c", "core.safecrlf=false", "-c", "core.fsync=none", "-c", "core.logAllRefUpdates=false").WithEnv(
		"GIT_AUTHOR_NAME="+commitAuthor, "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME="+commitAuthor, "GIT_COMMITTER_EMAIL=")
}

func (r *Repo) hasHead(ctx context.Context) bool {
	user, _ := r.user()
	head, _ := user.find(ctx, "HEAD")
	return head != ""
}

// mountPoints is the folder in a workspace's .git under which a sandbox mounts parts of the store.
const mountPoints = "tenaz"

// GitWritten returns when a workspace's git repository last changed, or zero if it has none.
func (r *Repo) GitWritten() (last Mark) {
	_ = filepath.WalkDir(r.checkout.GitDir, func(path string, _ fs.DirEntry, _ error) error {
		if path == filepath.Join(r.checkout.GitDir, mountPoints) {
			return filepath.SkipDir
		}
		if s, err := stampOf(path); err == nil {
			last = max(last, Mark(s.Ctime))
		}
		return nil
	})
	return last
}
