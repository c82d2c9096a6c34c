package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/step"
)

// Version is a file as one commit has it.
type Version struct {
	Commit step.Commit
	// Path is the name that the file had then.
	Path string
	// Baseline is the id of the commit's first parent, or of the empty tree if it has none.
	Baseline string
}

var errShallow = errors.New("this clone is shallow, and lacks the earlier commits; run `git fetch --unshallow`")

// FirstVersion returns the commit that added a file of HEAD, under this name or
// an earlier one.
func (c Checkout) FirstVersion(ctx context.Context, path string) (Version, error) {
	if err := c.hasHistory(path); err != nil {
		return Version{}, err
	}
	if !c.commitHas(ctx, "HEAD", path) {
		return Version{}, fmt.Errorf("%s has not been committed; commit it, or judge it against the work tree", path)
	}
	versions, err := c.renames(ctx, path)
	if err != nil {
		return Version{}, err
	}
	return versions[len(versions)-1], nil
}

// VersionAt returns a file as a revision has it, under this name or an earlier one.
func (c Checkout) VersionAt(ctx context.Context, rev, path string) (Version, error) {
	if err := c.hasHistory(path); err != nil {
		return Version{}, err
	}
	// Resolve the revision before adding ^{commit}, since one such as ":/text" would take that as part of its
	// text.
	commit, err := c.git().Line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev)
	if err == nil {
		commit, err = c.git().Line(ctx, "rev-parse", "--verify", "--quiet", commit+"^{commit}")
	}
	if err != nil || strings.HasPrefix(commit, "^") {
		if shallow, _ := c.git().Line(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
			return Version{}, fmt.Errorf("%q names no commit here; %w", rev, errShallow)
		}
		return Version{}, fmt.Errorf("%q names no commit; give a branch, a tag or a commit's id", rev)
	}
	if c.commitHas(ctx, commit, path) {
		return c.version(ctx, commit, path)
	}
	// The file may have had another name in that commit. Ignore errors, as a partial list of names may still
	// include it.
	earlier, _ := c.renames(ctx, path)
	for _, v := range earlier {
		if c.commitHas(ctx, commit, v.Path) {
			return c.version(ctx, commit, v.Path)
		}
	}
	return Version{}, fmt.Errorf("%s is not in %s; `git log --follow -- %[1]s` lists the commits that have it", path, rev)
}

func (c Checkout) hasHistory(path string) error {
	switch {
	case c.GitDir == "":
		return fmt.Errorf("%s is not a git repository, so it has no history to read", c.Root)
	case !fs.ValidPath(path):
		return fmt.Errorf("%s is outside the repository, so it has no history there", path)
	}
	return nil
}

func (c Checkout) commitHas(ctx context.Context, commit, path string) bool {
	entry, err := c.git().Line(ctx, "ls-tree", commit, "--", path)
	return err == nil && entry != ""
}

// renames returns the commit that brought in each of a file's names, newest first. `git log --follow` would not
// do, because it follows copies as well as renames.
func (c Checkout) renames(ctx context.Context, path string) (versions []Version, err error) {
	for from := "HEAD"; ; {
		out, err := c.git().Line(ctx, "rev-list", "--topo-order", "--remove-empty", from, "--", path)
		commits := strings.Fields(out)
		if err != nil || len(commits) == 0 {
			return versions, errors.Join(err, fmt.Errorf("cannot find the commit that added %s", path))
		}
		v, err := c.version(ctx, commits[len(commits)-1], path)
		if err != nil {
			return versions, err
		}
		versions = append(versions, v)
		out, err = c.git().Line(ctx,
			"diff-tree", "-r", "-z", "-M", "-l0", "--name-status", "--diff-filter=R", v.Baseline, string(v.Commit))
		if err != nil {
			return versions, err
		}
		for rename := range slices.Chunk(strings.Split(out, "\x00"), 3) {
			if len(rename) == 3 && rename[2] == v.Path {
				from, path = v.Baseline, rename[1]
			}
		}
		if path == v.Path {
			return versions, nil
		}
	}
}

func (c Checkout) version(ctx context.Context, commit, path string) (Version, error) {
	v := Version{Commit: step.Commit(commit), Path: path}
	// Read the raw commit, which names its parent even if a shallow clone lacks that parent.
	object, err := c.git().Line(ctx, "cat-file", "commit", commit)
	if err != nil {
		return v, err
	}
	_, second, _ := strings.Cut(object, "\n")
	if !strings.HasPrefix(second, "parent ") {
		v.Baseline, err = c.git().Line(ctx, "hash-object", "-t", "tree", "--stdin")
		return v, err
	}
	v.Baseline, err = c.git().Line(ctx, "rev-parse", "--verify", "--quiet", commit+"^")
	if err != nil {
		return v, errShallow
	}
	return v, nil
}
