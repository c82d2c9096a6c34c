package views

import (
	"io/fs"
	"os"
	"path/filepath"
)

const othersMay = 0o077

// closeViews takes other people's access away from every run's folder of views
// in top, and from all that is in one. What is not the user's own stays as it is.
func closeViews(top string) {
	entries, _ := os.ReadDir(top)
	for _, e := range entries {
		dir := filepath.Join(top, e.Name())
		info, err := e.Info()
		if _, noRun := os.Lstat(filepath.Join(dir, ".run")); err != nil || noRun != nil || info.Mode()&othersMay == 0 {
			continue
		}
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			if info, err := os.Lstat(path); err == nil && info.Mode().Type() != fs.ModeSymlink {
				_ = os.Chmod(path, info.Mode()&^othersMay)
			}
			return nil
		})
	}
}
