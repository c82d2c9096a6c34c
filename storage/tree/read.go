package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/step"
)

// File is one file of a tree.
type File struct {
	Path string
	// Blob is the git blob id of its bytes, or of a symlink's target.
	Blob string
	// Mode is 0o644, 0o755 or fs.ModeSymlink.
	Mode fs.FileMode
}

// Files returns a tree's files, sorted by path.
func (r *Repo) Files(ctx context.Context, t step.Tree) ([]File, error) {
	entries, err := r.list(ctx, t)
	if err != nil {
		return nil, err
	}
	files := make([]File, 0, len(entries))
	for _, path := range slices.Sorted(maps.Keys(entries)) {
		file := File{Path: path, Blob: entries[path].ID, Mode: 0o644}
		switch entries[path].Mode {
		case executable:
			file.Mode = 0o755
		case symlink:
			file.Mode = fs.ModeSymlink
		case regular, subtree, submodule:
		}
		files = append(files, file)
	}
	return files, nil
}

// ReadFile returns the bytes of a tree's file, or a symlink's target. The error is ErrTooLarge for a file
// above MaxFileBytes, and fs.ErrNotExist only if the tree is there and has no such file.
func (r *Repo) ReadFile(ctx context.Context, t step.Tree, name string) ([]byte, error) {
	e, err := r.fileAt(ctx, t, name)
	if err != nil {
		return nil, err
	}
	if large, err := r.objects.large(ctx, []string{e.ID}); err != nil {
		return nil, err
	} else if len(large) > 0 {
		return nil, fmt.Errorf("%s: %w", name, ErrTooLarge)
	}
	return r.objects.readAll(ctx, blobType, e.ID)
}

// Has reports whether a tree has a file or symlink at the path.
func (r *Repo) Has(ctx context.Context, t step.Tree, name string) bool {
	_, err := r.fileAt(ctx, t, name)
	return err == nil
}

// fileAt cleans and validates a caller's path, and returns the tree's entry there or fs.ErrNotExist.
func (r *Repo) fileAt(ctx context.Context, t step.Tree, name string) (entry, error) {
	absent := &fs.PathError{Op: "read from a snapshot", Path: name, Err: fs.ErrNotExist}
	if name = path.Clean(name); !r.canContain(name) || strings.Contains(name, "\x00") {
		return entry{}, absent
	}
	e, err := r.entryAt(ctx, t, name)
	if err != nil {
		return entry{}, fmt.Errorf("read snapshot %s: %w", t, err)
	}
	if !e.exists() {
		return entry{}, absent
	}
	return e, nil
}

// entryAt returns a tree's file or symlink at path, or the zero entry.
func (r *Repo) entryAt(ctx context.Context, t step.Tree, path string) (entry, error) {
	if err := checkIDs("tree", t); err != nil {
		return entry{}, err
	}
	for id := string(t); ; {
		items, err := r.objects.items(ctx, id)
		name, rest, deeper := strings.Cut(path, "/")
		if err != nil || !deeper {
			return find(items, name, regular), err
		}
		id, path = find(items, name, subtree).ID, rest
	}
}

func (r *Repo) list(ctx context.Context, t step.Tree) (listing, error) {
	if err := checkIDs("tree", t); err != nil {
		return nil, err
	}
	deltas, err := r.objects.compare(ctx, nil, "", "", string(t))
	if err != nil {
		return nil, fmt.Errorf("read snapshot %s: %w", t, err)
	}
	entries := make(listing, len(deltas))
	for _, d := range deltas {
		entries[d.path] = d.to
	}
	return entries, nil
}

// list returns the files of a tree or a commit.
func (u userRepo) list(ctx context.Context, id string) (listing, error) {
	records, err := u.Records(ctx, nil, "ls-tree", "-r", "-z", "--full-tree", id)
	if err != nil {
		return nil, err
	}
	entries := make(listing, len(records))
	for _, record := range records {
		about, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(about)
		if len(fields) != 3 {
			return nil, fmt.Errorf("git ls-tree: unexpected line %q", record)
		}
		entries[path] = entry{mode(fields[0]), fields[2]}
	}
	return entries, nil
}

// FindInChanges returns a file that differs between two trees and holds the excerpt's bytes in the second,
// or "" if there is none. It skips files that are too large to read.
func (r *Repo) FindInChanges(ctx context.Context, from, to step.Tree, e step.Excerpt) (string, error) {
	source, err := r.ReadFile(ctx, e.Tree, e.Path)
	if err != nil {
		return "", err
	}
	if e.Offset < 0 || e.Length < 0 || e.Offset+e.Length > len(source) {
		return "", fmt.Errorf("%s has no %d bytes at offset %d", e.Path, e.Length, e.Offset)
	}
	paths, err := r.ChangedPaths(ctx, from, to)
	if err != nil {
		return "", err
	}
	for _, name := range paths {
		content, err := r.ReadFile(ctx, to, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrTooLarge) {
			return "", err
		}
		if bytes.Contains(content, source[e.Offset:e.Offset+e.Length]) {
			return name, nil
		}
	}
	return "", nil
}
