package tree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenaz/tenaz/storage/git"
)

// userRepo is the user's repository, or one nested in it. It is only read, except by WriteBranch.
type userRepo struct {
	git.Runner
	// path is the repository's work tree, relative to the checkout's root.
	path   string
	gitDir string
}

func userGit(dir string) git.Runner {
	return git.User(dir).WithOptions(streamingOptions...).WithOptions("--no-replace-objects")
}

// user returns the repository at the root, which may have been made since Open.
// Without one, the result can still read the user's global settings.
func (r *Repo) user() (repo userRepo, inGit bool) {
	if dir := r.checkout.GitDir; dir != "" {
		return userRepo{Runner: userGit(r.checkout.Root).WithOptions("--git-dir="+dir, "--work-tree=."), gitDir: dir}, true
	}
	if repo, ok := r.nested(""); ok {
		return repo, true
	}
	return userRepo{Runner: userGit(r.checkout.Root).WithOptions("--git-dir=/dev/null")}, false
}

// nested returns the repository whose work tree is at path.
func (r *Repo) nested(path string) (userRepo, bool) {
	dir := filepath.Clean(r.abs(path))
	gitDir := filepath.Join(dir, ".git")
	if target, ok := strings.CutPrefix(readText(gitDir, 0), "gitdir: "); ok {
		gitDir = under(dir, strings.TrimRight(target, "\r\n"))
	}
	if _, err := os.Lstat(filepath.Join(gitDir, "HEAD")); err != nil {
		return userRepo{}, false
	}
	// Without --git-dir, git finds the repository itself and refuses one that another user owns.
	g := userGit(dir).WithOptions("--work-tree=.").WithEnv("GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir))
	return userRepo{Runner: g, path: path, gitDir: gitDir}, true
}

// withIndex returns a Runner that uses a whole index of its own, at path, in place of the user's.
func (u userRepo) withIndex(path string) git.Runner {
	return u.WithEnv("GIT_INDEX_FILE="+path).
		WithOptions("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "index.sparse=false")
}

// commonDir is the git folder that linked worktrees share.
func (u userRepo) commonDir() string {
	return under(u.gitDir, strings.TrimRight(readText(filepath.Join(u.gitDir, "commondir"), 0), "\r\n"))
}

func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// settings are the user's git settings that affect which files a work tree has, and in what form.
type settings struct {
	// excludesFile is nil if it is not set.
	excludesFile                           *string
	ignoreCase, fileMode, symlinks, sparse bool
	autoCRLF                               bool
	// requiredFilters are the filters that may not fail. Git streams a file only to such a filter.
	requiredFilters map[string]bool
}

func (u userRepo) settings(ctx context.Context) (settings, error) {
	records, err := u.Records(ctx, nil, "config", "-z", "--list")
	if err != nil && git.ExitCode(err) != git.No {
		return settings{}, err
	}
	s := settings{fileMode: true, symlinks: true, requiredFilters: map[string]bool{}}
	for _, record := range records {
		key, value, hasValue := strings.Cut(record, "\n")
		on := true
		switch strings.ToLower(value) {
		case "false", "no", "off", "0", "":
			on = !hasValue
		}
		switch key {
		case "core.excludesfile":
			s.excludesFile = &value
		case "core.ignorecase":
			s.ignoreCase = on
		case "core.filemode":
			s.fileMode = on
		case "core.symlinks":
			s.symlinks = on
		case "core.sparsecheckout":
			s.sparse = on
		case "core.autocrlf":
			s.autoCRLF = on
		}
		if rest, ok := strings.CutPrefix(key, "filter."); ok && strings.HasSuffix(rest, ".required") {
			s.requiredFilters[strings.TrimSuffix(rest, ".required")] = on
		}
	}
	return s, nil
}

// excludesPath returns the path of the user's global ignore file. A relative setting starts from root.
func (s settings) excludesPath(root string) string {
	home := os.Getenv("HOME")
	if s.excludesFile == nil {
		if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
			return dir + "/git/ignore"
		}
		return home + "/.config/git/ignore"
	}
	if rest, ok := strings.CutPrefix(*s.excludesFile, "~/"); ok {
		return home + "/" + rest
	}
	return under(root, *s.excludesFile)
}

// trackedFiles caches the paths in a repository's git index, with the index file's metadata when it was read.
type trackedFiles struct {
	index stamp
	paths pathSet
}

// trackedIn returns the files that the repository at dir tracks.
func (r *Repo) trackedIn(ctx context.Context, dir string) (pathSet, error) {
	u, ok := r.nested(dir)
	if dir == "" {
		u, ok = r.user()
	}
	if !ok {
		return nil, nil
	}
	index, err := stampOf(filepath.Join(u.gitDir, "index"))
	if vanished(err) {
		return nil, nil
	}
	if known, ok := r.tracked.Load(dir); ok && err == nil && known.(*trackedFiles).index == index {
		return known.(*trackedFiles).paths, nil
	}
	// Without --sparse, git would write trees as it expands a sparse index.
	records, err := u.Records(ctx, nil, "ls-files", "-z", "--stage", "--sparse")
	switch {
	case err != nil && dir != "" && ctx.Err() == nil:
		// Treat a broken nested repository as an ordinary folder.
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("list the tracked files: %w", err)
	}
	paths := make(pathSet, len(records))
	for _, record := range records {
		_, path, _ := strings.Cut(record, "\t")
		as := asFile
		if strings.HasPrefix(record, string(submodule)) {
			as = asSubmodule
		}
		paths.add(join(dir, path), as)
	}
	r.tracked.Store(dir, &trackedFiles{index, paths})
	return paths, nil
}
