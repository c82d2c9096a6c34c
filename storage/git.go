package storage

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"os/user"
	"strings"

	"github.com/tenaz/tenaz/storage/git"
)

var errOutsideGit = errors.New("not in a git repository")

// revParsePath returns the path that `git rev-parse` prints for one option. Asking
// for several paths at once would be ambiguous, since a path may contain a newline.
func revParsePath(ctx context.Context, dir, option string) (string, error) {
	out, err := git.User(dir).Line(ctx, "rev-parse", "--is-bare-repository", option)
	bare, path, _ := strings.Cut(out, "\n")
	failed, isGitError := errors.AsType[*git.Error](err)
	switch {
	case err == nil:
		return realPath(path)
	case !isGitError:
		return "", err
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("git is needed, even outside a repository: install git 2.39 or later (%w)", failed.Err)
	case strings.Contains(failed.Stderr, "not a git repository (or any"):
		return "", errOutsideGit
	case strings.Contains(failed.Stderr, "dubious ownership"):
		return "", fmt.Errorf("the repository at %s belongs to another user: run as its owner, or add it to git's safe.directory\n%s",
			dir, failed.Stderr)
	case bare == "true":
		return "", fmt.Errorf("%s is a bare repository, with no files to work on: run in a clone or a worktree of it", dir)
	case strings.Contains(failed.Stderr, "must be run in a work tree"):
		return "", fmt.Errorf("%s is inside a git folder: run in the work tree instead", dir)
	}
	return "", fmt.Errorf("git cannot read the repository at %s: %s (%w)", dir, failed.Stderr, failed.Err)
}

func (c Checkout) git() git.Runner { return git.User(c.Root).WithOptions("--literal-pathspecs") }

// Person returns the user's name and email address from git's settings, or else their login name.
func (c Checkout) Person(ctx context.Context) string {
	name, _ := c.git().Line(ctx, "config", "user.name")
	email, _ := c.git().Line(ctx, "config", "user.email")
	if email = strings.TrimSpace(email); email != "" {
		email = " <" + email + ">"
	}
	if who := strings.TrimSpace(strings.TrimSpace(name) + email); who != "" {
		return who
	}
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return "unknown"
}
