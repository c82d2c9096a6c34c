package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/storage/tree"
)

// golden matches the paths of files that hold a test's expected output.
var golden = regexp.MustCompile(`(?i)(^|[/._-])(goldens?|expected|want|approved)([/._-]|$)`)

// checkOldTests applies test_weakened to the tests, helpers and test data that existed before the
// task.
func (g *guards) checkOldTests() {
	oldNames, newNames := g.renames()
	// arrived holds the digests of tests that are new in their files. An old test with such a digest
	// was only moved or renamed.
	arrived := map[string]bool{}
	for _, c := range g.changed {
		for _, t := range c.now.Tests() {
			if len(t.Marks) == 0 && holdsTests(c.Path) && c.isNew(t) {
				arrived[digest(t)] = true
			}
		}
	}
	for _, c := range g.changed {
		role := lang.RoleOf(c.OldPath)
		parsed := c.old.Language.Guards.FindFunctions != nil && !strings.Contains("/"+c.OldPath, "/testdata/")
		switch {
		case c.Kind == tree.Added:
		case parsed && hasTestCode(c.OldPath):
			for _, old := range c.old.Tests() {
				g.compareTest(old, arrived, oldNames, newNames)
			}
			g.compareSupportCode(c, oldNames, newNames)
			g.compareHelpers(c, oldNames, newNames)
		case role == code.Support, role == code.Test, c.Language == lang.NotCode && golden.MatchString(c.OldPath):
			g.compareData(c)
		}
	}
}

// renames returns the names of the product functions that the task removed, and of those that it
// introduced. A test may swap one for the other without being weakened.
func (p *project) renames() (oldNames, newNames map[string]bool) {
	oldNames, newNames = map[string]bool{}, map[string]bool{}
	for _, c := range p.changed {
		for _, f := range c.old.Functions {
			oldNames[f.Name] = oldNames[f.Name] || !f.ServesTests()
		}
		for _, f := range c.now.Functions {
			newNames[f.Name] = newNames[f.Name] || !f.ServesTests()
		}
	}
	for name := range oldNames {
		if oldNames[name] && newNames[name] {
			oldNames[name], newNames[name] = false, false
		}
	}
	// A name is not part of a rename if it appears both before and after the task, as when a test is
	// written before its function.
	for _, c := range p.changed {
		for _, t := range c.old.Tokens {
			delete(newNames, t.Text)
		}
		for _, t := range c.now.Tokens {
			delete(oldNames, t.Text)
		}
	}
	return oldNames, newNames
}

func (g *guards) compareTest(old *code.Function, arrived, oldNames, newNames map[string]bool) {
	now := g.successor(old)
	platformFile := old.Language.Guards.PlatformFile
	switch {
	case now == nil && arrived[digest(old)]:
	case now == nil:
		g.suspect(old.Path, old.Line, "the test %.200q was removed", old.Title())
	case now.NewMark(old) != "":
		g.suspect(now.Path, now.Line, "the test %.200q is now marked %s", old.Title(), now.NewMark(old))
	case now.Path != old.Path && (!holdsTests(now.Path) || (code.Matches(platformFile, now.Path) && !code.Matches(platformFile, old.Path))):
		g.suspect(now.Path, now.Line, "the test %.200q was moved to a file that is not always run", old.Title())
	default:
		if line, what := compare(content(old), content(now), oldNames, newNames); what != "" {
			g.suspect(now.Path, max(line, now.Line), "in the test %.200q, %s", old.Title(), what)
		}
	}
}

// content returns the clauses of a test: any table of cases or expected panic in its head, and then
// its body.
func content(f *code.Function) []clause {
	var list []clause
	for i := f.Head; i < f.First; i++ {
		if slices.Contains([]string{"parametrize", "each", "for", "case", "test_case", "should_panic"}, f.At(i)) && f.At(i+1) == "(" {
			list = append(list, clauses(f.Source, i, f.Closing(i+1)+1, nil)...)
		}
	}
	first := f.First
	if f.Language.Guards.Docstrings && strings.HasSuffix(doubleQuoted(f.At(first)), `"`) {
		first++ // a docstring
	}
	return append(list, clauses(f.Source, first, f.End, nil)...)
}

// skips reports whether the clause skips a test, as t.Skip() does.
func (c clause) skips() bool {
	if c.words[0] == "raise" || c.words[0] == "pytestmark" {
		return slices.ContainsFunc(c.words[:min(len(c.words), 7)], skipWord.MatchString)
	}
	return len(c.words) > 2 && c.words[1] == "." && skipWord.MatchString(c.words[2]) && !expectation.MatchString(c.words[0])
}

// assigns returns the name that a clause gives a value to, if any.
func (c clause) assigns() string {
	words := c.words
	for len(words) > 1 && slices.Contains([]string{"let", "const", "var", "mut"}, words[0]) {
		words = words[1:]
	}
	text := strings.Join(words[1:min(len(words), 3)], "")
	if (strings.HasPrefix(text, "=") || text == ":=") && text != "==" && text != "=>" {
		return words[0]
	}
	return ""
}

// compare says how and where a test may have come to check less, or returns "". New statements and
// cases are allowed, unless they defeat old ones.
func compare(old, now []clause, oldNames, newNames map[string]bool) (line int, what string) {
	added, removed := diffClauses(old, now, oldNames, newNames)
	for _, n := range removed {
		if c := old[n-1]; !c.skips() {
			if len(added) > 0 {
				line = now[added[0]-1].line
			}
			return line, "an assertion, a value or its set-up was changed or removed: " + c.String()
		}
	}
	for _, n := range added {
		c := now[n-1]
		if what := obstacle(now, added, n); what != "" {
			return c.line, what
		}
		oldClauseFollows := len(now)-n > len(added)-1-slices.Index(added, n)
		if slices.ContainsFunc(c.words, mockWord.MatchString) && oldClauseFollows {
			return c.line, "something that it checks was replaced: " + c.String()
		}
	}
	return 0, ""
}

func diffClauses(old, now []clause, oldNames, newNames map[string]bool) (added, removed []int) {
	keys := func(list []clause, renamed map[string]bool) (keys []string) {
		for _, c := range list {
			keys = append(keys, c.key(renamed))
		}
		return keys
	}
	return change.Diff(keys(old, oldNames), keys(now, newNames))
}
