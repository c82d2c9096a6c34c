package storage

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/storage/git"
)

// Committed is the files of a commit or tree, read straight from git.
type Committed struct {
	files map[string]committedFile
	git   git.Runner
	ctx   context.Context
	err   error
}

type committedFile struct {
	mode fs.FileMode
	id   string
}

// Committed lists the files of the commit or tree with the id. Later calls of Read also use ctx.
func (c Checkout) Committed(ctx context.Context, id string) (*Committed, error) {
	out, err := c.git().Line(ctx, "ls-tree", "-r", "-t", "-z", "--full-tree", id)
	if err != nil {
		return nil, err
	}
	modes := map[string]fs.FileMode{"040000": fs.ModeDir, "120000": fs.ModeSymlink, "160000": fs.ModeIrregular}
	files := map[string]committedFile{".": {mode: fs.ModeDir}}
	for entry := range strings.SplitSeq(out, "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(about); len(fields) == 3 {
			files[name] = committedFile{modes[fields[0]], fields[2]}
		}
	}
	return &Committed{files: files, git: c.git(), ctx: ctx}, nil
}

// prefixWriter keeps the first bytes that are written to it, up to limit, and drops the rest.
type prefixWriter struct {
	kept  []byte
	limit int64
}

func (w *prefixWriter) Write(p []byte) (int, error) {
	room := w.limit - int64(len(w.kept))
	w.kept = append(w.kept, p[:min(room, int64(len(p)))]...)
	return len(p), nil
}

// Type returns a file's type bits. A submodule is irregular.
func (t *Committed) Type(name string) (fs.FileMode, error) {
	f, ok := t.files[name]
	if !ok {
		return 0, fs.ErrNotExist
	}
	return f.mode, nil
}

// Read returns up to limit bytes of a regular file, or a symlink's target.
func (t *Committed) Read(name string, limit int64) ([]byte, error) {
	f, ok := t.files[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	content := prefixWriter{limit: limit}
	if err := t.git.Run(t.ctx, nil, &content, "cat-file", "blob", f.id); err != nil {
		t.err = fmt.Errorf("git cannot give the committed %s; the clone may be partial or damaged (%w)", name, err)
		return nil, t.err
	}
	return content.kept, nil
}

// List returns the names in a folder, sorted.
func (t *Committed) List(dir string) ([]string, error) {
	var names []string
	for name := range t.files {
		if name != "." && path.Dir(name) == dir {
			names = append(names, path.Base(name))
		}
	}
	slices.Sort(names)
	return names, nil
}

// Err returns the last error from Read for a file that exists but that git could not read.
func (t *Committed) Err() error { return t.err }
