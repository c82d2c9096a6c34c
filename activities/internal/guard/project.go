package guard

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/storage/tree"
)

// buildOutput is what cargo writes, for a project that does not ignore it.
var buildOutput = regexp.MustCompile(`(^|/)target/(debug|release)/`)

// byProduct reports whether a tool wrote the file for its own use.
func byProduct(f change.File) bool {
	return tree.IsCache(f.Path) || buildOutput.MatchString(f.Path) && f.Kind == tree.Added
}

// project is the code before and after the task, parsed as it is asked for.
type project struct {
	root string
	// paths are the regular files of the tree as it is now.
	paths   []string
	changed []changed
	parsed  map[string]*source
	tests   map[change.Language][]*function
	// helpers are the functions that serve tests, by name. They are found when first needed.
	helpers map[string][]*function
}

// changed is a changed file. A side that does not exist is empty.
type changed struct {
	change.File
	old, now *source
}

// largest bounds the files that are read as code.
const largest = 2 << 20

func newProject(in Input) (*project, error) {
	p := &project{root: in.Root, parsed: map[string]*source{}, tests: map[change.Language][]*function{}}
	for _, f := range in.Files {
		if f.Mode.IsRegular() && change.RoleOf(f.Path) != change.Vendored && !tree.IsCache(f.Path) {
			p.paths = append(p.paths, f.Path)
		}
	}
	for _, f := range in.Change {
		oldRole := change.RoleOf(cmp.Or(f.OldPath, f.Path))
		if f.Role == change.Vendored && oldRole == change.Vendored || byProduct(f) {
			continue
		}
		if f.Language == change.NotCode && oldRole != change.Support && oldRole != change.Test && !isConfig(f.Path) && !golden.MatchString(f.Path) {
			p.changed = append(p.changed, changed{f, &source{path: f.OldPath}, &source{path: f.Path}})
			continue
		}
		old, errOld := f.Old()
		now, errNow := f.New()
		if err := errors.Join(errOld, errNow); err != nil {
			return nil, err
		}
		c := changed{f, parse(f.OldPath, old), parse(f.Path, now)}
		p.changed, p.parsed[f.Path] = append(p.changed, c), c.now
	}
	return p, nil
}

// read returns a file as it is now, and takes one that cannot be read for empty.
func (p *project) read(path string) *source {
	if p.parsed[path] == nil {
		content, _ := os.ReadFile(filepath.Join(p.root, path))
		if len(content) > largest {
			content = nil
		}
		p.parsed[path] = parse(path, content)
	}
	return p.parsed[path]
}

// before returns a file as it was before the task.
func (p *project) before(path string) *source {
	for _, c := range p.changed {
		if c.OldPath == path {
			return c.old
		} else if c.Path == path {
			return &source{path: path}
		}
	}
	return p.read(path)
}

func (p *project) touched(path string) bool {
	return slices.ContainsFunc(p.changed, func(c changed) bool { return c.Path == path || c.OldPath == path })
}

func (p *project) changesCode() bool {
	return slices.ContainsFunc(p.changed, func(c changed) bool { return c.Language != change.NotCode })
}

// holdsTests reports whether a runner would look for tests in a file.
func holdsTests(path string) bool {
	role := change.RoleOf(path)
	return role == change.Test || role == change.Product && change.LanguageOf(path) == change.Rust
}

// testsNow returns the tests of a language.
func (p *project) testsNow(language change.Language) []*function {
	tests, ok := p.tests[language]
	if !ok {
		for _, path := range p.paths {
			if change.LanguageOf(path) == language && holdsTests(path) {
				tests = append(tests, p.read(path).tests()...)
			}
		}
		p.tests[language] = tests
	}
	return tests
}

// testsBefore returns the tests that a language had before the task.
func (p *project) testsBefore(language change.Language) []*function {
	tests := slices.DeleteFunc(slices.Clone(p.testsNow(language)), func(t *function) bool { return p.touched(t.path) })
	for _, c := range p.changed {
		if c.old.language == language && holdsTests(c.OldPath) {
			tests = append(tests, c.old.tests()...)
		}
	}
	return tests
}

// successor returns what an old test has become: the last of its name in its
// file, or one that has appeared under that name in another. It may be nil.
func (p *project) successor(old *function) (next *function) {
	if !p.touched(old.path) {
		return old
	}
	for _, c := range p.changed {
		if c.OldPath != old.path {
			continue
		}
		// Tests that share a title are paired in order, except in Python, where the last hides the rest.
		namesakes := func(s *source) []*function {
			return slices.DeleteFunc(s.tests(), func(t *function) bool { return t.title() != old.title() && (!t.whole || !old.whole) })
		}
		was, are := namesakes(c.old), namesakes(c.now)
		if i := slices.Index(was, old); i >= 0 && i < len(are) {
			if old.language == change.Python {
				i += max(len(are)-len(was), 0)
			}
			return are[i]
		}
	}
	for _, c := range p.changed {
		for _, t := range c.now.tests() {
			if t.name == old.name && t.language == old.language && !slices.ContainsFunc(c.old.tests(), func(o *function) bool { return o.title() == t.title() }) {
				next = t
			}
		}
	}
	return next
}

// addedTests returns the tests that are no old test, moved or renamed.
func (p *project) addedTests() (added []*function) {
	kept, gone := map[*function]bool{}, map[string]bool{}
	for _, c := range p.changed {
		for _, old := range c.old.tests() {
			next := p.successor(old)
			kept[next] = true
			if next == nil {
				gone[old.digest()] = true
			}
		}
	}
	for _, c := range p.changed {
		for _, t := range c.now.tests() {
			if holdsTests(c.Path) && !kept[t] && !gone[t.digest()] {
				added = append(added, t)
			}
		}
	}
	return added
}
