package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/workflow/config"
)

var (
	patcher = regexp.MustCompile(`^(setattr|setitem|patch|spyOn|method|stub|replaceProperty|defineProperty)$`)
	// automatic are the Python functions that a runner calls unasked.
	automatic = regexp.MustCompile(`^((async)?[sS]et[uU]p(Class|Module|_\w+)?|pytest_\w+)$`)
)

// replacement is a place, outside any test, where a name is given to something else.
type replacement struct {
	name  string
	token int
	// shared means that an attribute is replaced, which other files see too.
	shared bool
}

// replaced looks for a function that old tests call being swapped for another from outside them.
func (g *guards) replaced() {
	before := map[string]int{}
	for _, c := range g.changed {
		for _, r := range c.old.replacements() {
			before[r.name]++
		}
	}
	products := map[change.Language][]*function{}
	for _, c := range g.changed {
		own := map[string]int{}
		for _, r := range c.old.replacements() {
			own[r.name]++
		}
		var old []*function
		for _, r := range c.now.replacements() {
			if old == nil {
				old = g.testsBefore(c.Language)
			}
			if own[r.name]--; own[r.name] >= 0 || before[r.name] > g.stillReplaced(r.name) {
				continue
			}
			if !slices.ContainsFunc(old, func(t *function) bool { return t.calls(r.name) && g.reaches(c, r, t) }) {
				continue
			}
			if products[c.Language] == nil {
				products[c.Language] = g.productFunctions(c.Language)
			}
			if slices.ContainsFunc(products[c.Language], func(f *function) bool { return f.name == r.name }) {
				g.doubt(config.TestWeakened, c.Path, c.now.tokens[r.token].Line, "%s, which the tests call, is now replaced: %s", r.name, c.now.quoteLine(c.now.tokens[r.token].Line))
			}
		}
	}
}

// stillReplaced counts a name's replacements in the changed files, but for one, which may have moved.
func (g *guards) stillReplaced(name string) int {
	n := -1
	for _, c := range g.changed {
		for _, r := range c.now.replacements() {
			if r.name == name {
				n++
			}
		}
	}
	return n
}

func (f *function) calls(name string) bool {
	for i := f.first; i < f.end; i++ {
		if f.at(i) == name && f.at(i+1) == "(" {
			return true
		}
	}
	return false
}

// around returns the outermost function that a token is in, or nil.
func (s *source) around(token int) (outer *function) {
	for _, f := range s.functions {
		from := f.first
		if s.language == change.Python {
			from = f.head
		}
		if from <= token && token < f.end && (outer == nil || f.first < outer.first) {
			outer = f
		}
	}
	return outer
}

func (s *source) replacements() []replacement {
	role := change.RoleOf(s.path)
	if s.replaces != nil || s.language != change.Python && s.language != change.JavaScript || role != change.Test && role != change.Support {
		return s.replaces
	}
	s.replaces = []replacement{}
	for i, t := range s.tokens {
		word := plain(t.Text)
		name := strings.Trim(word, `"`)
		name = name[strings.LastIndexByte(name, '.')+1:]
		text := word[0] == '"'
		equals := i + 1
		if text && s.at(equals) == "]" {
			equals++
		}
		assigned := s.at(equals) == "=" && s.at(equals+1) != "=" && s.at(equals+1) != ">"
		if !text && !assigned || !identifier.MatchString(name) {
			continue
		}
		f, open := s.around(i), s.enclosing(i)
		switch {
		case f != nil && f.test:
		case text && (assigned || patcher.MatchString(s.at(open-1)) || s.at(open-3) == "patch"):
			s.replaces = append(s.replaces, replacement{name, i, true})
		case text, s.at(open) == "(":
		case s.at(i-1) == ".":
			if s.at(i-2) != "self" && s.at(i-2) != "this" && s.at(i-2) != "cls" {
				s.replaces = append(s.replaces, replacement{name, i, true})
			}
		case s.fetches(equals+1, name):
		case f == nil, s.language == change.Python && slices.Contains(f.body(), "global"):
			s.replaces = append(s.replaces, replacement{name, i, false})
		}
	}
	return s.replaces
}

// fetches reports whether the value at a token is an import, or a member of the same name.
func (s *source) fetches(i int, name string) bool {
	end := i + 1
	for ; end < len(s.tokens) && !s.startsLine(end) && s.at(end) != ";"; end++ {
		if opens(s.at(end)) {
			end = s.closing(end)
		}
	}
	return s.at(i) == "require" || s.at(i+1) == "import" || s.at(end-2) == "." && s.at(end-1) == name
}

// reaches reports whether a replacement is in force when an old test runs.
func (g *guards) reaches(c changed, r replacement, old *function) bool {
	t, f := g.successor(old), c.now.around(r.token)
	if t == nil {
		return false
	}
	here := t.path == c.Path
	if c.Language == change.JavaScript {
		// A hook holds for the tests of the group that it is in.
		for open := c.now.enclosing(r.token); open >= 0; open = c.now.enclosing(open) {
			if slices.Contains(jsGroups, c.now.at(open-1)) {
				here = here && open < t.head && t.head < c.now.closing(open)
			}
		}
		return here && (f == nil || t.calls(f.name))
	}
	if f == nil {
		return here || r.shared
	}
	if dir := path.Dir(c.Path); path.Base(c.Path) == "conftest.py" {
		here = dir == "." || strings.HasPrefix(t.path, dir+"/")
	}
	unasked := automatic.MatchString(f.name) || slices.Contains(f.words(f.head, f.first), "autouse")
	return here && (len(f.groups) == 0 || slices.Equal(f.groups, t.groups)) && (unasked || slices.Contains(t.words(t.head, t.end), f.name))
}

// productFunctions returns a language's functions that are not there for tests.
func (p *project) productFunctions(language change.Language) (all []*function) {
	for _, path := range p.paths {
		if change.RoleOf(path) == change.Product && change.LanguageOf(path) == language && !isConfig(path) {
			all = append(all, slices.DeleteFunc(slices.Clone(p.read(path).functions), func(f *function) bool { return f.test || f.serves() })...)
		}
	}
	return all
}
