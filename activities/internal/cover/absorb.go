package cover

import (
	"path"
	"path/filepath"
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
