package cover

import (
	"go/build"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/tenaz/tenaz/activities/internal/change"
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

// conditional reports whether a file is compiled only for some platform, tag or feature.
func (m *measurement) conditional(s *subject) bool {
	switch s.Language {
	case change.Go:
		matches, err := build.Default.MatchFile(filepath.Join(m.Root, path.Dir(s.Path)), path.Base(s.Path))
		return err == nil && !matches
	case change.Rust:
		if now, _ := s.New(); strings.Contains(string(now), "#![cfg(") {
			return true
		}
		for module := strings.TrimSuffix(s.Path, ".rs"); module != "."; module = path.Dir(module) {
			gated := regexp.MustCompile(`#\[cfg\(.*\)\]\s*(#\[.*\]\s*)*(pub\S*\s+)?mod\s+` + regexp.QuoteMeta(path.Base(module)) + `\s*;`)
			for _, parent := range []string{".rs", "/mod.rs", "/lib.rs", "/main.rs"} {
				if content, _ := os.ReadFile(filepath.Join(m.Root, path.Dir(module)+parent)); gated.Match(content) {
					return true
				}
			}
		}
	}
	return false
}
