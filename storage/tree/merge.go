package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/git"
	"github.com/tenaz/tenaz/workflow/step"
)

// Merge returns ours with the change from base to theirs applied, and the paths that
// conflict. A text file that conflicts holds conflict markers. For any other conflict,
// such as a binary or deleted file, a copy of one side is added under the same name
// plus a suffix that starts with "~", and that copy is listed too.
func (r *Repo) Merge(ctx context.Context, base, ours, theirs step.Tree) (merged step.Tree, conflicts []string, err error) {
	if ours == base {
		return theirs, nil, nil
	}
	ourPaths, ourErr := r.ChangedPaths(ctx, base, ours)
	theirPaths, theirErr := r.ChangedPaths(ctx, base, theirs)
	if err := errors.Join(ourErr, theirErr); err != nil {
		return "", nil, err
	}
	if !overlaps(ourPaths, theirPaths) && !overlaps(theirPaths, ourPaths) {
		merged, err = r.Take(ctx, ours, theirs, theirPaths)
		return merged, nil, err
	}
	if merged, conflicts, err = r.mergeAroundLarge(ctx, base, ours, theirs); err != nil {
		return "", nil, fmt.Errorf("merge: %w", err)
	}
	return r.keepOtherSides(ctx, merged, conflicts, ours, theirs)
}

// keepOtherSides handles each conflict that markers cannot show, by adding one side's version of the file
// under a name with a "~" suffix.
func (r *Repo) keepOtherSides(ctx context.Context, merged step.Tree, conflicts []string, ours, theirs step.Tree) (step.Tree, []string, error) {
	deltas, err := r.diff(ctx, ours, theirs)
	if err != nil {
		return "", nil, err
	}
	sides := listing{}
	for _, d := range deltas {
		if !slices.Contains(conflicts, d.path) {
			continue
		}
		content, _ := r.ReadFile(ctx, merged, d.path)
		switch marked := bytes.Contains(content, []byte("<<<<<<< ")); {
		case !d.to.exists():
			sides[d.path+"~you-deleted-it"] = d.from
		case !d.from.exists():
			sides[d.path+"~they-deleted-it"] = d.to
		case !marked:
			sides[d.path+"~yours"] = d.to
		}
	}
	merged, err = r.edit(ctx, merged, sides)
	return merged, append(conflicts, slices.Sorted(maps.Keys(sides))...), err
}

// overlaps reports whether one of the paths, or a folder above it, is among the sorted others.
func overlaps(paths, others []string) bool {
	for _, path := range paths {
		for ; path != ""; path = dirOf(path) {
			if _, found := slices.BinarySearch(others, path); found {
				return true
			}
		}
	}
	return false
}

// mergeContent has git merge the trees. It wraps them in commits, since git 2.39 cannot merge bare trees.
func (r *Repo) mergeContent(ctx context.Context, base, ours, theirs step.Tree) (step.Tree, []string, error) {
	root, err := r.commit(ctx, base)
	if err != nil {
		return "", nil, err
	}
	left, leftErr := r.commit(ctx, ours, "-p", root)
	right, rightErr := r.commit(ctx, theirs, "-p", root)
	if err := errors.Join(leftErr, rightErr); err != nil {
		return "", nil, err
	}
	out, err := r.git.Output(ctx, nil, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", left, right)
	hasConflicts := git.ExitCode(err) == git.No && out != ""
	if err != nil && !hasConflicts {
		return "", nil, err
	}
	// Git has synced the merge's loose objects, but not the folders that name them.
	fanOut, _ := fs.Glob(os.DirFS(r.dir), "objects/??")
	for _, dir := range append(fanOut, "objects") {
		if err := storage.SyncDir(filepath.Join(r.dir, dir)); err != nil {
			return "", nil, err
		}
	}
	records := strings.Split(strings.TrimRight(out, "\x00"), "\x00")
	return step.Tree(records[0]), slices.Compact(records[1:]), nil
}

// Every commit in the store has this author and message, no email address and the date 0.
const (
	commitAuthor  = "Tenaz"
	commitMessage = "The code as the task found it"
)

// commit wraps a tree in a commit that no ref points to. The same arguments always give the same id.
func (r *Repo) commit(ctx context.Context, t step.Tree, parentFlags ...string) (string, error) {
	if err := checkIDs("snapshot", t); err != nil {
		return "", err
	}
	// Read the tree first, so that a missing one gives storage.ErrDamaged and not a plain git error.
	if _, err := r.objects.items(ctx, string(t)); err != nil {
		return "", err
	}
	return r.git.WithEnv(
		"GIT_AUTHOR_NAME="+commitAuthor, "GIT_AUTHOR_EMAIL=", "GIT_AUTHOR_DATE=@0 +0000",
		"GIT_COMMITTER_NAME="+commitAuthor, "GIT_COMMITTER_EMAIL=", "GIT_COMMITTER_DATE=@0 +0000",
	).Line(ctx, append([]string{"commit-tree", "-m", commitMessage, string(t)}, parentFlags...)...)
}

// Join combines two changes, from1 to to1 and from2 to to2, into one that leaves out whatever happened between
// them. The result ends at to2 if possible. ok is false if they cannot be combined without conflicts.
func (r *Repo) Join(ctx context.Context, from1, to1, from2, to2 step.Tree) (from, to step.Tree, ok bool, err error) {
	// Undo the first change on the tree where the second starts.
	from, conflicts, err := r.Merge(ctx, to1, from2, from1)
	if err != nil || len(conflicts) == 0 {
		return from, to2, err == nil, err
	}
	// Make the second change on the tree where the first ends.
	to, conflicts, err = r.Merge(ctx, from2, to1, to2)
	return from1, to, err == nil && len(conflicts) == 0, err
}
