package guard

import (
	"bytes"
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
)

// buildOutput matches cargo's output, which is in the tree if the project does not ignore it.
var buildOutput = regexp.MustCompile(`(^|/)target/(debug|release)/`)

// byProduct reports whether a tool wrote the file for its own use.
func byProduct(f change.File) bool {
	return tree.IsCache(f.Path) || (buildOutput.MatchString(f.Path) && f.Kind == tree.Added)
}

// project is the code before and after the task. Unchanged files are parsed on demand.
type project struct {
	root string
	// paths are the regular files of the tree as it is now.
	paths   []string
	changed []changed
	parsed  map[string]*code.Source
	tests   map[*code.Language][]*code.Function
	// helpers are the functions that serve tests, by name. They are found when first needed.
	helpers map[string][]*code.Function
	// material are the changed helpers and data files with which the task's checks judge the product.
	material []string
}

// changed is a changed file with its old and new code. Either is empty if the file did not exist.
type changed struct {
	change.File
	old, now *code.Source
}

// isNew reports whether the file had no test of that title before the task.
func (c changed) isNew(test *code.Function) bool {
	return !slices.ContainsFunc(c.old.Tests(), func(old *code.Function) bool { return old.Title() == test.Title() })
}

// maxSourceSize is the size in bytes above which an unchanged file is not parsed.
const maxSourceSize = 2 << 20

func newProject(in Input) (*project, error) {
	p := &project{root: in.Root, parsed: map[string]*code.Source{}, tests: map[*code.Language][]*code.Function{}}
	for _, f := range in.Files {
		if f.Mode.IsRegular() && lang.RoleOf(f.Path) != code.Vendored && !tree.IsCache(f.Path) {
			p.paths = append(p.paths, f.Path)
		}
	}
	for _, f := range in.Change {
		oldRole := lang.RoleOf(cmp.Or(f.OldPath, f.Path))
		if (f.Role == code.Vendored && oldRole == code.Vendored) || byProduct(f) {
			continue
		}
		affectsTests := oldRole == code.Support || oldRole == code.Test || isSettingsFile(f.Path) || golden.MatchString(f.Path)
		if f.Language == lang.NotCode && !affectsTests {
			p.changed = append(p.changed, changed{f, lang.NotCode.Lex(f.OldPath, nil), lang.NotCode.Lex(f.Path, nil)})
			continue
		}
		old, now, err := f.Contents()
		if err != nil {
			return nil, err
		}
		c := changed{f, lang.Parse(f.OldPath, old), lang.Parse(f.Path, now)}
		p.changed = append(p.changed, c)
		p.parsed[f.Path] = c.now
	}
	return p, nil
}

// read returns a file as it is now. A file that cannot be read counts as empty.
func (p *project) read(path string) *code.Source {
	if p.parsed[path] == nil {
		content, _ := storage.ReadAtMost(filepath.Join(p.root, path), maxSourceSize+1)
		if len(content) > maxSourceSize {
			content = nil
		}
		p.parsed[path] = lang.Parse(path, content)
	}
	return p.parsed[path]
}

// mentions reports whether a file holds some text. Unlike read, it parses and keeps nothing.
func (p *project) mentions(path, text string) bool {
	content, _ := storage.ReadAtMost(filepath.Join(p.root, path), maxSourceSize)
	return bytes.Contains(content, []byte(text))
}

func (p *project) content(path string) []byte { return []byte(p.read(path).Text) }

// before returns a file as it was before the task.
func (p *project) before(path string) *code.Source {
	for _, c := range p.changed {
		if c.OldPath == path {
			return c.old
		} else if c.Path == path {
			return lang.NotCode.Lex(path, nil)
		}
	}
	return p.read(path)
}

func (p *project) touched(path string) bool {
	return slices.ContainsFunc(p.changed, func(c changed) bool { return c.Path == path || c.OldPath == path })
}

func (p *project) changesCode() bool {
	return slices.ContainsFunc(p.changed, func(c changed) bool { return c.Language != lang.NotCode })
}

// changesOnlyProse reports whether the task changed nothing but documents and the comments of product code.
func (p *project) changesOnlyProse() bool {
	return !slices.ContainsFunc(p.changed, func(c changed) bool {
		if c.Role != code.Product || c.Language == lang.NotCode {
			return c.Role != code.Product || !slices.Contains([]string{".md", ".rst"}, filepath.Ext(c.Path))
		}
		commentsMayAct := c.Language == lang.Other || strings.Contains(c.old.Text+c.now.Text, "//go:")
		return !slices.Equal(codeLines(c.old), codeLines(c.now)) || c.OldPath != c.Path || c.TooLarge || commentsMayAct
	})
}

// codeLines returns the tokens of each line of a file, with its indent.
func codeLines(s *code.Source) (list []string) {
	text := code.Lines(s.Text)
	for _, row := range s.Rows() {
		list = append(list, strings.Repeat(" ", code.IndentWidth(text[row.Line-1]))+row.Text())
	}
	return list
}

// holdsTests reports whether a runner would look for tests in a file.
func holdsTests(path string) bool {
	role := lang.RoleOf(path)
	return role == code.Test || (role == code.Product && lang.Of(path).InlineTests != nil)
}

// hasTestCode reports whether a file may hold tests or code that supports them.
func hasTestCode(path string) bool { return holdsTests(path) || lang.RoleOf(path) == code.Support }

// testsNow returns the tests of a language.
func (p *project) testsNow(language *code.Language) []*code.Function {
	tests, ok := p.tests[language]
	if !ok {
		for _, path := range p.paths {
			if lang.Of(path) == language && holdsTests(path) {
				tests = append(tests, p.read(path).Tests()...)
			}
		}
		p.tests[language] = tests
	}
	return tests
}

// testsBefore returns the tests that a language had before the task.
func (p *project) testsBefore(language *code.Language) []*code.Function {
	tests := slices.DeleteFunc(slices.Clone(p.testsNow(language)), func(t *code.Function) bool { return p.touched(t.Path) })
	for _, c := range p.changed {
		if c.old.Language == language && holdsTests(c.OldPath) {
			tests = append(tests, c.old.Tests()...)
		}
	}
	return tests
}

// successor returns what an old test has become: the test of the same title in its file, or else a
// test of the same name that is new in another file. It returns nil if there is neither.
func (p *project) successor(old *code.Function) (next *code.Function) {
	if !p.touched(old.Path) {
		return old
	}
	for _, c := range p.changed {
		if c.OldPath != old.Path {
			continue
		}
		// Tests that share a title are paired in order.
		namesakes := func(s *code.Source) []*code.Function {
			return slices.DeleteFunc(s.Tests(), func(t *code.Function) bool {
				return t.Title() != old.Title() && (!t.WholeFile || !old.WholeFile)
			})
		}
		was, are := namesakes(c.old), namesakes(c.now)
		if i := slices.Index(was, old); i >= 0 && i < len(are) {
			if old.Language.Guards.LastDefinitionWins {
				i += max(len(are)-len(was), 0)
			}
			return are[i]
		}
	}
	for _, c := range p.changed {
		for _, t := range c.now.Tests() {
			if t.Name == old.Name && t.Language == old.Language && c.isNew(t) {
				next = t
			}
		}
	}
	return next
}

// addedTests returns the new tests, leaving out old ones that were only moved or renamed.
func (p *project) addedTests() (added []*code.Function) {
	kept, gone := map[*code.Function]bool{}, map[string]bool{}
	for _, c := range p.changed {
		for _, old := range c.old.Tests() {
			next := p.successor(old)
			kept[next] = true
			if next == nil {
				gone[digest(old)] = true
			}
		}
	}
	for _, c := range p.changed {
		for _, t := range c.now.Tests() {
			if holdsTests(c.Path) && !kept[t] && !gone[digest(t)] {
				added = append(added, t)
			}
		}
	}
	return added
}
