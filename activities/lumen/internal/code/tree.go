package code

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// Files is a tree of code. Names are relative to its root.
type Files interface {
	// Type returns a file's type bits, or fs.ErrNotExist. It follows no link.
	Type(name string) (fs.FileMode, error)
	// Read returns up to limit bytes of a regular file, or a symlink's target.
	Read(name string, limit int64) ([]byte, error)
	// List returns the names in a folder, sorted.
	List(dir string) ([]string, error)
}

// Tree is the only way in which a language may read the code under test. It records every lookup, so that Answer
// can tell when a cached answer is out of date. It hides symlinks, and the folders of git and Tenaz.
type Tree struct {
	ctx      context.Context
	files    Files
	cache    Cache
	maxBytes int64

	types        Memo[string, fs.FileMode]
	looked       map[look]string
	unrepeatable bool
}

// look is one lookup that was made through a Tree.
type look struct {
	Of   aspect `json:"of"`
	Path string `json:"path"`
}

// aspect is what a lookup asked about its path.
type aspect string

const (
	lookType    aspect = "type"
	lookContent aspect = "content"
	lookList    aspect = "list"
	lookLacks   aspect = "lacks"
)

// NewTree returns a tree in which a file of more than maxBytes cannot be read.
func NewTree(ctx context.Context, files Files, cache Cache, maxBytes int64) *Tree {
	return &Tree{ctx: ctx, files: files, cache: cache, maxBytes: maxBytes, types: map[string]fs.FileMode{".": fs.ModeDir}, looked: map[look]string{}}
}

// Context is cancelled when the caller gives up. From then on every Read fails.
func (t *Tree) Context() context.Context { return t.ctx }

// typeOf returns a path's type bits, or fs.ModeIrregular if the path is missing or hidden.
func (t *Tree) typeOf(name string) fs.FileMode {
	name = path.Clean(name)
	return t.types.Get(name, func() fs.FileMode {
		mode := fs.ModeIrregular
		top, _, _ := strings.Cut(strings.ToLower(name), "/")
		if !slices.Contains([]string{"", "..", ".git", ".tenaz", ".zurdo"}, top) && t.IsDir(path.Dir(name)) {
			if found, err := t.files.Type(name); err == nil {
				mode = found
			}
		}
		t.looked[look{lookType, name}] = mode.String()
		return mode
	})
}

// IsFile reports whether name is a regular file.
func (t *Tree) IsFile(name string) bool { return t.typeOf(name).IsRegular() }

// FirstFile returns the first of the names that is a regular file, or "".
func (t *Tree) FirstFile(names ...string) string { return lo.FindOrElse(names, "", t.IsFile) }

// IsDir reports whether name is a folder. The root is ".".
func (t *Tree) IsDir(name string) bool { return t.typeOf(name).IsDir() }

// List returns the names in a folder, sorted, or none if it is no folder.
func (t *Tree) List(dir string) []string {
	if !t.IsDir(dir) {
		return nil
	}
	dir = path.Clean(dir)
	names, _ := t.files.List(dir)
	t.looked[look{lookList, dir}] = hash([]byte(strings.Join(names, "/")))
	return names
}

// Read returns a file's content. The error matches fs.ErrNotExist if there is none.
func (t *Tree) Read(name string) ([]byte, error) {
	content, _, err := t.read(path.Clean(name))
	return content, err
}

func (t *Tree) read(name string) (content []byte, id string, err error) {
	if err := t.ctx.Err(); err != nil {
		return nil, "", err
	}
	if !t.IsFile(name) {
		return nil, "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	content, err = t.files.Read(name, t.maxBytes+1)
	switch {
	case err != nil:
		err = fmt.Errorf("%s cannot be read", name)
	case int64(len(content)) > t.maxBytes:
		content, err = nil, fmt.Errorf("%s has more than %d bytes; raise lumen.max_file_bytes", name, t.maxBytes)
	default:
		id = hash(content)
	}
	t.looked[look{lookContent, name}] = id
	return content, id, err
}

// hash identifies content in the cache.
func hash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// Upward returns a folder and those above it, the nearest first.
func Upward(dir string) []string {
	if dir == path.Dir(dir) {
		return []string{dir}
	}
	return append([]string{dir}, Upward(path.Dir(dir))...)
}
