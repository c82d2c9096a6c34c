package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Committed is the files of a commit or tree, read straight from git.
type Committed struct {
	files map[string]committedFile
	blob  func(id string, limit int64) ([]byte, error)
	err   error
}

type committedFile struct {
	mode fs.FileMode
	id   string
}

// Committed lists the files of the commit or tree with the id. Reading them is
// bound to ctx too.
func (c Checkout) Committed(ctx context.Context, id string) (*Committed, error) {
	out, err := c.git(ctx, "ls-tree", "-r", "-t", "-z", "--full-tree", id)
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
	return &Committed{files: files, blob: func(id string, limit int64) ([]byte, error) { return c.blob(ctx, id, limit) }}, nil
}

func (c Checkout) blob(ctx context.Context, id string, limit int64) ([]byte, error) {
	cmd := c.gitCommand(ctx, "cat-file", "blob", id)
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(out, limit))
	_, rest := io.Copy(io.Discard, out)
	return content, errors.Join(err, rest, cmd.Wait())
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
	content, err := t.blob(f.id, limit)
	if err != nil {
		t.err = fmt.Errorf("git cannot give the committed %s; the clone may be partial or damaged (%w)", name, err)
		return nil, t.err
	}
	return content, nil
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

// Err returns the last failure of git to give a file that the tree lists.
func (t *Committed) Err() error { return t.err }
