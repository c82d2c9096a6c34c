// Package change describes what a task changed between two trees: which files,
// which of their lines, and what kind of file each is.
package change

import (
	"context"
	"slices"
	"sync"

	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/step"
)

// File is one changed file.
type File struct {
	// Path is where the file is now, or was if it is deleted. OldPath is where it
	// was, and empty if it is added. A moved file is Modified, and the two differ.
	Path, OldPath string
	Kind          tree.ChangeKind
	// Language and Role are those of Path.
	Language Language
	Role     Role
	// Old and New read the content, once. A side that does not exist is nil.
	Old, New func() ([]byte, error)
}

// Read returns the files that differ between two trees, sorted by path. It reads
// no content except to recognise moves. Old and New work while ctx lasts.
func Read(ctx context.Context, repo *tree.Repo, from, to step.Tree) ([]File, error) {
	changes, err := repo.Changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	content := func(t step.Tree, name string, exists bool) func() ([]byte, error) {
		return sync.OnceValues(func() ([]byte, error) {
			if !exists {
				return nil, nil
			}
			return repo.ReadFile(ctx, t, name)
		})
	}
	files := make([]File, len(changes))
	for i, c := range changes {
		files[i] = File{
			Path: c.Path, Kind: c.Kind, Language: LanguageOf(c.Path), Role: RoleOf(c.Path),
			Old: content(from, c.Path, c.Kind != tree.Added), New: content(to, c.Path, c.Kind != tree.Deleted),
		}
		if c.Kind != tree.Added {
			files[i].OldPath = c.Path
		}
	}
	has := func(k tree.ChangeKind) bool {
		return slices.ContainsFunc(files, func(f File) bool { return f.Kind == k })
	}
	if !has(tree.Added) || !has(tree.Deleted) {
		return files, nil
	}
	before, err := repo.Files(ctx, from)
	if err != nil {
		return nil, err
	}
	after, err := repo.Files(ctx, to)
	if err != nil {
		return nil, err
	}
	return joinMoves(files, blobs(before), blobs(after))
}

// Lines returns the numbers, from 1, of the lines added to New and of those
// removed from Old.
func (f File) Lines() (added, removed []int, err error) {
	old, err := f.Old()
	if err != nil {
		return nil, nil, err
	}
	now, err := f.New()
	if err != nil {
		return nil, nil, err
	}
	added, removed = Diff(Split(old), Split(now))
	return added, removed, nil
}

// Generated reports whether a program wrote the file, going by its name or its
// header. A header that the change put on an existing file does not count.
func (f File) Generated() (bool, error) {
	if f.Role == Generated {
		return true, nil
	}
	old, err := f.Old()
	if err != nil {
		return false, err
	}
	now, err := f.New()
	return (f.Kind == tree.Added || hasGeneratedHeader(old)) && (f.Kind == tree.Deleted || hasGeneratedHeader(now)), err
}
