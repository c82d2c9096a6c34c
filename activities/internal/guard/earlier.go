package guard

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/storage/tree"
)

// maxUndone limits, in bytes, the file content that the edits which restore the earlier code may hold. All
// of it may have to be saved in the journal, from which the edits are undone after a crash.
const maxUndone = 32 << 20

// earlier returns the edits that restore every file, except the tests, to its state before the task.
// ok is false if any edit is impossible. A partly restored tree would be broken code, which is unsafe
// to run.
func (g *guards) earlier() (list []edit, ok bool, err error) {
	size := 0
	for _, f := range g.Change {
		if byProduct(f) {
			continue
		}
		if f.TooLarge {
			return nil, false, nil
		}
		old, now, err := f.Contents()
		if err != nil {
			return nil, false, err
		}
		if split := f.Language.Guards.SplitTests; split != nil && f.OldPath == f.Path && f.Kind != tree.Deleted {
			product, _ := split(f.Language.Lex(f.Path, old))
			_, tests := split(f.Language.Lex(f.Path, now))
			old = []byte(product + tests)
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
			if size += len(e.Before) + len(e.After); size > maxUndone || !g.canMake(e) {
				return nil, false, nil
			}
			if e.Creates || e.Removes || !slices.Equal(e.Before, e.After) {
				list = append(list, e)
			}
		}
	}
	return list, true, nil
}

// canMake reports whether an edit is possible: the file is regular, keeps its mode, and would not
// overwrite another.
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
	role := lang.RoleOf(path)
	return role == code.Test || role == code.Support
}
