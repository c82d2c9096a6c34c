package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenaz/tenaz/storage/git"
	"github.com/tenaz/tenaz/workflow/step"
)

// Series is a sequence of commits to make in the user's repository.
type Series struct {
	// Parent is the user's commit that the series follows, or "" in a repository that had none. Base is Parent's
	// content.
	Parent  step.Commit
	Base    step.Tree
	Commits []NewCommit
}

// NewCommit is a commit's content, as a snapshot, and its message.
type NewCommit struct {
	Tree    step.Tree
	Message string
}

// CheckNewBranch returns an error for the user unless a branch of that name can be made.
func (r *Repo) CheckNewBranch(ctx context.Context, name string) error {
	user, _ := r.user()
	if _, err := user.Line(ctx, "check-ref-format", "refs/heads/"+name); err != nil || name == "HEAD" || strings.HasPrefix(name, "-") {
		return fmt.Errorf("git allows no branch called %q; choose a name such as feature/login", name)
	}
	current, _ := r.Branch(ctx)
	if existing, _ := user.find(ctx, "refs/heads/"+name); existing != "" || string(current) == name {
		return fmt.Errorf("there is a branch %s already, and it is never moved; choose another name, or delete it", name)
	}
	return nil
}

// WriteBranch makes the commits in the user's repository, and a new branch for them. It is the only
// way in which Tenaz writes to that repository, and it leaves HEAD, the index and the files alone.
func (r *Repo) WriteBranch(ctx context.Context, s Series, name string) (tip step.Commit, err error) {
	err = r.withCommits(ctx, s, false, func(g git.Runner, last step.Commit) error {
		tip = last
		// The empty old value makes git refuse a branch that exists.
		_, err := g.Line(ctx, "update-ref", "-m", "tenaz export", "refs/heads/"+name, string(last), "")
		return err
	})
	return tip, err
}

// WriteMailbox writes the commits as patches for `git am`, and leaves none of them in the user's repository.
func (r *Repo) WriteMailbox(ctx context.Context, w io.Writer, s Series) error {
	return r.withCommits(ctx, s, true, func(g git.Runner, last step.Commit) error {
		// The flags undo the settings that would keep `git am` from reading the result.
		return g.Run(ctx, nil, w, "format-patch", "--stdout", "--binary", "--no-cover-letter", "--no-signature", "--no-attach",
			"--no-base", "--no-signoff", "--no-notes", "--no-textconv", "--no-ext-diff", "--src-prefix=a/", "--dst-prefix=b/",
			"--encoding=UTF-8", fmt.Sprint("-", len(s.Commits)), string(last))
	})
}

// withCommits makes the commits, and passes the last one to use. If temporary is set, the commits are written to a
// scratch folder, and only the Runner passed to use can see them.
func (r *Repo) withCommits(ctx context.Context, s Series, temporary bool, use func(git.Runner, step.Commit) error) error {
	user, _ := r.user()
	if _, err := user.Line(ctx, "var", "GIT_AUTHOR_IDENT"); err != nil {
		return errors.New("git does not know who you are, and the commits are to be yours; set `git config user.name` and `user.email`")
	}
	scratch, err := os.MkdirTemp(r.stateDir, tempPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	g := user.withIndex(filepath.Join(scratch, "index")).WithOptions("-c", "i18n.commitEncoding=UTF-8")
	if temporary {
		g = g.WithEnv("GIT_OBJECT_DIRECTORY="+scratch, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+quotePath(r.ObjectsDir()))
	}
	if _, err := g.Line(ctx, "read-tree", "--no-recurse-submodules", cmp.Or(string(s.Parent), "--empty")); err != nil {
		return err
	}
	parent, from := s.Parent, s.Base
	for _, c := range s.Commits {
		if parent, err = r.commitChange(ctx, g, parent, from, c); err != nil {
			subject, _, _ := strings.Cut(c.Message, "\n")
			return fmt.Errorf("commit %q: %w", subject, err)
		}
		from = c.Tree
	}
	return use(g, parent)
}

// commitChange commits the change between from and c.Tree on top of parent. It applies a patch, because Patch
// converts the files with the user's filters and line endings, as a commit would.
func (r *Repo) commitChange(ctx context.Context, g git.Runner, parent step.Commit, from step.Tree, c NewCommit) (step.Commit, error) {
	patch, w := io.Pipe()
	defer patch.Close()
	go func() { w.CloseWithError(r.Patch(ctx, w, from, c.Tree)) }()
	if _, err := g.Output(ctx, patch, "apply", "--cached", "--allow-empty", "--whitespace=nowarn"); err != nil {
		return "", err
	}
	tree, err := g.Line(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", tree}
	if parent != "" {
		args = append(args, "-p", string(parent))
	}
	id, err := g.Output(ctx, strings.NewReader(c.Message), args...)
	return step.Commit(strings.TrimSpace(id)), err
}

// Empty returns the tree that has no file.
func (r *Repo) Empty(ctx context.Context) (step.Tree, error) { return r.edit(ctx, "", nil) }
