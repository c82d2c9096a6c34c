package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/workflow/config"
)

// patcher matches the names of library functions that replace an attribute, given its name as a string.
var patcher = regexp.MustCompile(`^(setattr|setitem|patch|spyOn|method|stub|replaceProperty|defineProperty)$`)

// checkReplacements reports a product function that an old test calls, and that new code
// outside the test replaces with something else.
func (g *guards) checkReplacements() {
	// gained counts each name's replacements now, less those before. One that only moved is no gain.
	gained := map[string]int{}
	var added []code.Replacement
	for _, c := range g.changed {
		inFile := map[string]int{}
		for _, r := range replacements(c.old) {
			gained[r.Name]--
			inFile[r.Name]--
		}
		for _, r := range replacements(c.now) {
			gained[r.Name]++
			if inFile[r.Name]++; inFile[r.Name] > 0 {
				added = append(added, r)
			}
		}
	}
	oldTests := map[*code.Language][]*code.Function{}
	for _, r := range added {
		language := r.In.Language
		if oldTests[language] == nil {
			oldTests[language] = g.testsBefore(language)
		}
		affects := func(old *code.Function) bool {
			if !old.Calls(r.Name) {
				return false
			}
			now := g.successor(old)
			return now != nil && language.Guards.Reaches(r, now)
		}
		if gained[r.Name] > 0 && slices.ContainsFunc(oldTests[language], affects) && g.isProductFunction(language, r.Name) {
			line := r.In.Tokens[r.Token].Line
			g.addFinding(config.TestWeakened, r.In.Path, line, "%s, which the tests call, is now replaced: %s", r.Name, r.In.QuoteLine(line))
		}
	}
}

// replacements finds the places in a test or support file, outside any test, that bind a name to something else.
func replacements(s *code.Source) (found []code.Replacement) {
	if s.Language.Guards.Reaches == nil || (s.Role != code.Test && s.Role != code.Support) {
		return nil
	}
	for i, t := range s.Tokens {
		word := doubleQuoted(t.Text)
		name := strings.Trim(word, `"`)
		name = name[strings.LastIndexByte(name, '.')+1:]
		isString := word[0] == '"'
		equals := i + 1
		if isString && s.At(equals) == "]" {
			equals++
		}
		assigned := s.At(equals) == "=" && s.At(equals+1) != "=" && s.At(equals+1) != ">"
		if (!isString && !assigned) || !code.IsIdentifier(name) {
			continue
		}
		f, open := s.Around(i), s.Enclosing(i)
		switch {
		case f != nil && f.IsTest:
		case isString && (assigned || patcher.MatchString(s.At(open-1)) || s.At(open-3) == "patch"):
			found = append(found, code.Replacement{In: s, Name: name, Token: i, Shared: true})
		case isString, s.At(open) == "(":
		case s.At(i-1) == ".":
			if !slices.Contains([]string{"self", "this", "cls"}, s.At(i-2)) {
				found = append(found, code.Replacement{In: s, Name: name, Token: i, Shared: true})
			}
		case isImport(s, equals+1, name):
		case f == nil, slices.Contains(f.Body(), s.Language.Guards.GlobalKeyword):
			found = append(found, code.Replacement{In: s, Name: name, Token: i})
		}
	}
	return found
}

// isImport reports whether the value at token i is an import, or a member that has the given name.
func isImport(s *code.Source, i int, name string) bool {
	end := i + 1
	for ; end < len(s.Tokens) && !s.StartsLine(end) && s.At(end) != ";"; end++ {
		if code.Opens(s.At(end)) {
			end = s.Closing(end)
		}
	}
	return s.At(i) == "require" || s.At(i+1) == "import" || (s.At(end-2) == "." && s.At(end-1) == name)
}

// isProductFunction reports whether the product code of a language defines a function of that name.
func (p *project) isProductFunction(language *code.Language, name string) bool {
	matches := func(f *code.Function) bool { return f.Name == name && !f.IsTest && !f.ServesTests() }
	return slices.ContainsFunc(p.paths, func(path string) bool {
		isProduct := lang.Of(path) == language && lang.RoleOf(path) == code.Product && !isSettingsFile(path)
		return isProduct && slices.ContainsFunc(p.read(path).Functions, matches)
	})
}
