package cover

import (
	"os"
	"path"
	"path/filepath"

	"golang.org/x/mod/modfile"
)

func (m *measurement) exists(name string) bool {
	_, err := os.Stat(filepath.Join(m.Root, name))
	return err == nil
}

// nearest returns the closest folder above a file that holds the manifest.
func (m *measurement) nearest(name, manifest string) (dir string, ok bool) {
	for dir = path.Dir(name); !m.exists(path.Join(dir, manifest)); dir = path.Dir(dir) {
		if dir == "." {
			return "", false
		}
	}
	return dir, true
}

// goModule returns the module that a file belongs to, and its folder.
func (m *measurement) goModule(name string) (module, dir string) {
	dir, _ = m.nearest(name, "go.mod")
	manifest, _ := os.ReadFile(filepath.Join(m.Root, dir, "go.mod"))
	return modfile.ModulePath(manifest), dir
}
