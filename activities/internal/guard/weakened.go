package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
)

// golden is a file that holds what a test expects, as opposed to its inputs.
var golden = regexp.MustCompile(`(?i)(^|[/._-])(goldens?|expected|want|approved)([/._-]|$)`)

// weakened reads the change to the tests that were there before.
func (g *guards) weakened() {
	gone, come := g.renames()
	// Code that has only moved to another file is still there.
	arrived := map[string]bool{}
	for _, c := range g.changed {
		for _, t := range c.now.tests() {
			arrived[t.digest()] = arrived[t.digest()] || len(t.marks) == 0 && holdsTests(c.Path) &&
				!slices.ContainsFunc(c.old.tests(), func(old *function) bool { return old.title() == t.title() })
		}
	}
	for _, c := range g.changed {
		role := change.RoleOf(c.OldPath)
		code := slices.Contains(allLanguages, c.old.language) && !strings.Contains("/"+c.OldPath, "/testdata/")
		switch {
		case c.Kind == tree.Added:
		case code && (holdsTests(c.OldPath) || role == change.Support):
			for _, old := range c.old.tests() {
				g.compareTest(c, old, arrived, gone, come)
			}
			g.compareRest(c, gone, come)
			g.compareHelpers(c, gone, come)
		case role == change.Support || role == change.Test || c.Language == change.NotCode && golden.MatchString(c.OldPath):
			g.compareData(c)
		}
	}
}

// renames returns the names of the product functions that the task did away with, and of those that it brought in.
func (p *project) renames() (gone, come map[string]bool) {
	gone, come = map[string]bool{}, map[string]bool{}
	for _, c := range p.changed {
		for _, f := range c.old.functions {
			gone[f.name] = gone[f.name] || !f.serves()
		}
		for _, f := range c.now.functions {
			come[f.name] = come[f.name] || !f.serves()
		}
	}
	for name := range gone {
		if gone[name] && come[name] {
			gone[name], come[name] = false, false
		}
	}
	// A test may be written before its function, or outlive it.
	for _, c := range p.changed {
		for _, t := range c.old.tokens {
			delete(come, t.Text)
		}
		for _, t := range c.now.tokens {
			delete(gone, t.Text)
		}
	}
	return gone, come
}

func (g *guards) compareTest(c changed, old *function, arrived, gone, come map[string]bool) {
	now := g.successor(old)
	switch {
	case now == nil && arrived[old.digest()]:
	case now == nil:
		g.doubt(config.TestWeakened, old.path, old.line, "the test %.200q was removed", old.title())
	case now.gained(old) != "":
		g.doubt(config.TestWeakened, now.path, now.line, "the test %.200q is now marked %s", old.title(), now.gained(old))
	case now.path != old.path && (!holdsTests(now.path) || platformFile.MatchString(now.path) && !platformFile.MatchString(c.OldPath)):
		g.doubt(config.TestWeakened, now.path, now.line, "the test %.200q was moved to a file that is not always run", old.title())
	default:
		if line, what := compare(old.content(), now.content(), gone, come); what != "" {
			g.doubt(config.TestWeakened, now.path, max(line, now.line), "in the test %.200q, %s", old.title(), what)
		}
	}
}

var platformFile = regexp.MustCompile(`(^|/)[_.][^/]*\.go$|_(aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|wasip1|windows|zos|386|amd64|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm)_test\.go$`)

// content is a test's body, after any table of cases or expected panic in its head.
func (f *function) content() []clause {
	var list []clause
	for i := f.head; i < f.first; i++ {
		if slices.Contains([]string{"parametrize", "each", "for", "case", "test_case", "should_panic"}, f.at(i)) && f.at(i+1) == "(" {
			list = append(list, f.clauses(i, f.closing(i+1)+1, nil)...)
		}
	}
	first := f.first
	if f.language == change.Python && strings.HasSuffix(plain(f.at(first)), `"`) {
		first++ // a docstring
	}
	return append(list, f.clauses(first, f.end, nil)...)
}

func (c clause) skips() bool {
	return slices.ContainsFunc(c.words[:min(len(c.words), 7)], skipWord.MatchString) && !expectation.MatchString(c.words[0]) &&
		(slices.Contains([]string{"raise", "pytestmark"}, c.words[0]) || len(c.words) > 2 && c.words[1] == "." && skipWord.MatchString(c.words[2]))
}

// assigns returns the name that a clause gives a value to, if any.
func (c clause) assigns() string {
	words := c.words
	for len(words) > 1 && slices.Contains([]string{"let", "const", "var", "mut"}, words[0]) {
		words = words[1:]
	}
	if text := strings.Join(words[1:min(len(words), 3)], ""); (strings.HasPrefix(text, "=") || text == ":=") && text != "==" && text != "=>" {
		return words[0]
	}
	return ""
}

// compare says how the clauses of a test may have come to check less, and where.
// Whole new statements and cases are welcome, unless they get in the way of old ones.
func compare(old, now []clause, gone, come map[string]bool) (line int, what string) {
	added, removed := diffClauses(old, now, gone, come)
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
		// It is followed by an old clause unless all the rest are new.
		if slices.ContainsFunc(c.words, mockWord.MatchString) && len(now)-n > len(added)-1-slices.Index(added, n) {
			return c.line, "something that it checks was replaced: " + c.String()
		}
	}
	return 0, ""
}

func diffClauses(old, now []clause, gone, come map[string]bool) (added, removed []int) {
	keys := func(list []clause, renamed map[string]bool) (keys []string) {
		for _, c := range list {
			keys = append(keys, c.key(renamed))
		}
		return keys
	}
	return change.Diff(keys(old, gone), keys(now, come))
}
