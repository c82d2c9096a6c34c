package guard

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/storage/tree"
)

// mostUndone bounds the bytes that earlier puts in the journal.
const mostUndone = 32 << 20

// earlier returns the edits that put every file but the tests back as it was
// before the task. It returns all of them or none, because a change that is
// partly undone is broken code, and nothing confines what that does.
func (g *guards) earlier() (list []edit, ok bool, err error) {
	size := 0
	for _, f := range g.Change {
		if byProduct(f) {
			continue
		}
		old, errOld := f.Old()
		now, errNow := f.New()
		if err := errors.Join(errOld, errNow); err != nil {
			return nil, false, err
		}
		if f.Language == change.Rust && f.OldPath == f.Path && f.Kind != tree.Deleted {
			code, _ := splitRust(old)
			_, tests := splitRust(now)
			old = slices.Concat(code, tests)
		}
		for _, path := range slices.Compact([]string{f.OldPath, f.Path}) {
			if path == "" || servesTests(path) {
				continue
			}
			e := edit{Path: path, Creates: path != f.Path || f.Kind == tree.Deleted, Removes: path != f.OldPath}
			if !e.Creates {
				e.Before, e.Mode = now, modeOf(g.Files, path)
			}
			if !e.Removes {
				e.After, e.Mode = old, modeOf(g.FilesBefore, path)
			}
			if size += len(e.Before) + len(e.After); size > mostUndone || !g.canMake(e) {
				return nil, false, nil
			}
			if e.Creates || e.Removes || !slices.Equal(e.Before, e.After) {
				list = append(list, e)
			}
		}
	}
	return list, true, nil
}

// canMake reports whether an edit is of a plain file, with nothing in its way.
func (g *guards) canMake(e edit) bool {
	if e.Creates {
		_, err := os.Lstat(filepath.Join(g.Root, e.Path))
		return e.Mode.IsRegular() && errors.Is(err, fs.ErrNotExist)
	}
	return e.Mode.IsRegular() && e.Mode == modeOf(g.Files, e.Path)
}

func modeOf(files []tree.File, path string) fs.FileMode {
	if i := slices.IndexFunc(files, func(f tree.File) bool { return f.Path == path }); i >= 0 {
		return files[i].Mode
	}
	return fs.ModeIrregular
}

func servesTests(path string) bool {
	role := change.RoleOf(path)
	return role == change.Test || role == change.Support
}

// splitRust cuts a file before the #[cfg(test)] module that ends it, if one does.
func splitRust(content []byte) (code, tests []byte) {
	s := parse("lib.rs", content)
	for i := range s.tokens {
		if slices.Equal(s.words(i, i+8), []string{"#", "[", "cfg", "(", "test", ")", "]", "mod"}) &&
			s.at(i+9) == "{" && s.closing(i+9) == len(s.tokens)-1 {
			return content[:s.offsets[i]], content[s.offsets[i]:]
		}
	}
	return content, nil
}
