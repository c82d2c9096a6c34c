package cover

import (
	"os"
	"path"
	"path/filepath"
	"strings"
)

// merge adds a report to the targets. byCommand says whether the report is that of
// coverage.command or one that Tenaz measured itself. Each target takes only one of the two kinds.
func (m *measurement) merge(p profile, byCommand bool) {
	named := map[string]*target{}
	for _, s := range m.targets {
		named[s.Path] = s
		if c := s.Language.Coverage; c != nil && c.ReportName != nil {
			named[c.ReportName(m.read, s.Path)] = s
		}
	}
	for name, found := range p {
		name = m.relative(name)
		s := named[name]
		if s == nil && byCommand {
			s = m.guess(name)
		}
		if s == nil || s.byCommand != byCommand {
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

// relative makes a path relative to the root, if it lies in the tree.
func (m *measurement) relative(name string) string {
	if filepath.IsAbs(name) && !strings.HasPrefix(name, m.Root+"/") {
		if resolved, err := filepath.EvalSymlinks(name); err == nil {
			name = resolved
		}
	}
	return strings.TrimPrefix(path.Clean(name), m.Root+"/")
}

// guess finds the target that a report means by a name that is no file of the tree. The name
// may be relative to a subfolder, or a path inside a container. guess returns nil unless
// exactly one target fits.
func (m *measurement) guess(name string) (found *target) {
	if m.exists(name) {
		return nil
	}
	for rest, ok := name, path.IsAbs(name); ok; {
		if _, rest, ok = strings.Cut(rest, "/"); ok && m.exists(rest) {
			name = rest
			break
		}
	}
	for _, s := range m.targets {
		if s.Path == name {
			return s
		}
	}
	for _, s := range m.targets {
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
	_, err := os.Stat(filepath.Join(m.Dir, name))
	return err == nil
}
