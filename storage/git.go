package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"strings"
)

var errOutsideGit = errors.New("not in a git repository")

// GitEnv returns this process's environment without the variables that would
// point git at another repository, as they do inside a hook.
func GitEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		switch name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_PREFIX",
			"GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
			"GIT_QUARANTINE_PATH", "GIT_NAMESPACE", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
			"GIT_REPLACE_REF_BASE", "GIT_CONFIG", "GIT_ATTR_SOURCE", "GIT_INTERNAL_SUPER_PREFIX":
			return true
		}
		return false
	})
}

// askGit returns the path that rev-parse prints for one option. Asking for
// several at once would be ambiguous, since a path may hold a newline.
func askGit(ctx context.Context, dir, option string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", "rev-parse", "--is-bare-repository", option)
	cmd.Dir = dir
	cmd.Env = append(GitEnv(), "LC_ALL=C")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	bare, path, _ := strings.Cut(strings.TrimSuffix(string(out), "\n"), "\n")
	said := strings.TrimSpace(stderr.String())
	switch {
	case err == nil:
		return realPath(path)
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("git is needed, even outside a repository: install git 2.39 or later (%w)", err)
	case strings.Contains(said, "not a git repository (or any"):
		return "", errOutsideGit
	case strings.Contains(said, "dubious ownership"):
		return "", fmt.Errorf("the repository at %s belongs to another user: run as its owner, or add it to git's safe.directory\n%s", dir, said)
	case bare == "true":
		return "", fmt.Errorf("%s is a bare repository, with no files to work on: run in a clone or a worktree of it", dir)
	case strings.Contains(said, "must be run in a work tree"):
		return "", fmt.Errorf("%s is inside a git folder: run in the work tree instead", dir)
	}
	return "", fmt.Errorf("git cannot read the repository at %s: %s (%w)", dir, said, err)
}

func (c Checkout) gitCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = c.Root
	cmd.Env = append(GitEnv(), "LC_ALL=C", "GIT_LITERAL_PATHSPECS=1", "GIT_NO_LAZY_FETCH=1")
	return cmd
}

func (c Checkout) git(ctx context.Context, args ...string) (string, error) {
	cmd := c.gitCommand(ctx, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %s (%w)", args[0], bytes.TrimSpace(stderr.Bytes()), err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// Person returns who is at work in the checkout: git's name and address for
// them, or else their login.
func (c Checkout) Person(ctx context.Context) string {
	name, _ := c.git(ctx, "config", "user.name")
	email, _ := c.git(ctx, "config", "user.email")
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
