package views

import (
	"io/fs"
	"os"
	"path/filepath"
)

const groupAndOthers = 0o077

// makePrivate removes group and other permissions from each run's folder under top, and from
// everything in it. It skips what it may not change.
func makePrivate(top string) {
	entries, _ := os.ReadDir(top)
	for _, e := range entries {
		dir := filepath.Join(top, e.Name())
		info, err := e.Info()
		if _, noRun := os.Lstat(filepath.Join(dir, ".run")); err != nil || noRun != nil || info.Mode()&groupAndOthers == 0 {
			continue
		}
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			if info, err := os.Lstat(path); err == nil && info.Mode().Type() != fs.ModeSymlink {
				_ = os.Chmod(path, info.Mode()&^groupAndOthers)
			}
			return nil
		})
	}
}
