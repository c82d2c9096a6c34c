package lint

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/activities/lumen"
)

const (
	// readLimit is the size of the largest file that a lint searches.
	readLimit = 16 << 20
	maxLinks  = 40
)

type fileKind int

const (
	// unknowable is a device, a pipe, a submodule, or the far end of a link out of the tree.
	unknowable fileKind = iota
	missing
	folder
	regular
)

// file describes what a hint's path names, after following symlinks.
type file struct {
	kind fileKind
	// path is the resolved path, without symlinks.
	path string
	// The load method sets these fields. whole means that text is the entire file.
	text          []byte
	loaded, whole bool
}

func (p *pass) file(name string) *file {
	name = path.Clean(name)
	if p.files[name] == nil {
		f := resolve(p.Tree, name)
		p.files[name] = &f
	}
	return p.files[name]
}

func resolve(tree lumen.Files, name string) file {
	at, links := ".", 0
	for rest := strings.Split(name, "/"); ; {
		at, rest = path.Join(at, rest[0]), rest[1:]
		if !check.InProject(at) {
			return file{}
		}
		mode, err := tree.Type(at)
		switch {
		case errors.Is(err, fs.ErrNotExist) && links == 0:
			return file{kind: missing, path: name}
		case err != nil:
			return file{}
		case mode&fs.ModeSymlink != 0:
			target, err := tree.Read(at, readLimit)
			if links++; err != nil || links > maxLinks || path.IsAbs(string(target)) {
				return file{}
			}
			at, rest = path.Dir(at), append(strings.Split(string(target), "/"), rest...)
		case len(rest) == 0 && mode.IsDir():
			return file{kind: folder, path: at}
		case len(rest) == 0 && mode.IsRegular():
			return file{kind: regular, path: at}
		case mode.IsRegular():
			return file{kind: missing, path: name}
		case !mode.IsDir():
			return file{}
		}
	}
}

func (p *pass) load(f *file) *file {
	if !f.loaded && f.kind == regular {
		text, err := p.Tree.Read(f.path, readLimit+1)
		f.loaded, f.whole = true, err == nil && len(text) <= readLimit
		if !f.whole {
			text = text[:min(len(text), 1)] // one byte is enough to show that the file is not empty
		}
		f.text = text
	}
	return f
}

func (p *pass) isPRD(name string) bool {
	return path.Clean(name) == p.Path || (p.file(name).path == p.Path && p.Path != "")
}
