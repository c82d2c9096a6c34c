package cover

import (
	"go/build"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
)

// absorb adds what a report says to the subjects that coverage.command does or
// does not answer for.
func (m *measurement) absorb(p profile, reported bool) {
	named := map[string]*subject{}
	for _, s := range m.subjects {
		named[s.Path] = s
		if s.Language == change.Go {
			if module, dir := m.goModule(s.Path); module != "" {
				named[path.Join(module, strings.TrimPrefix(s.Path, dir+"/"))] = s
			}
		}
	}
	for name, found := range p {
		name = m.relative(name)
		s := named[name]
		if s == nil && reported {
			s = m.guess(name)
		}
		if s == nil || s.reported != reported {
			continue
		}
		if s.ran == nil {
			s.ran = lines{}
		}
		for line, ran := range found {
			s.ran.note(line, ran)
		}
	}
}

// relative returns a path from the root if it lies in the tree.
func (m *measurement) relative(name string) string {
	if filepath.IsAbs(name) && !strings.HasPrefix(name, m.Root+"/") {
		if resolved, err := filepath.EvalSymlinks(name); err == nil {
			name = resolved
		}
	}
	return strings.TrimPrefix(path.Clean(name), m.Root+"/")
}

// guess finds the one subject that a report means by a name that is no file of
// the tree: it may be from a subfolder, or from inside a container.
func (m *measurement) guess(name string) (found *subject) {
	if m.exists(name) {
		return nil
	}
	for rest, ok := name, path.IsAbs(name); ok; {
		if _, rest, ok = strings.Cut(rest, "/"); ok && m.exists(rest) {
			name = rest
			break
		}
	}
	for _, s := range m.subjects {
		if s.Path == name {
			return s
		}
	}
	for _, s := range m.subjects {
		if strings.HasSuffix(s.Path, "/"+name) && !m.exists(name) {
			if found != nil {
				return nil
			}
			found = s
		}
	}
	return found
}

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

var moduleLine = regexp.MustCompile(`(?m)^\s*module\s+"?([^\s"]+)`)

// goModule returns the module that a file belongs to, and its folder.
func (m *measurement) goModule(name string) (module, dir string) {
	dir, _ = m.nearest(name, "go.mod")
	manifest, _ := os.ReadFile(filepath.Join(m.Root, dir, "go.mod"))
	if found := moduleLine.FindSubmatch(manifest); found != nil {
		module = string(found[1])
	}
	return module, dir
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
