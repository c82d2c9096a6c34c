package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

// supportCode returns the clauses of a file that support its tests: helpers, fixtures and tables.
func supportCode(s *code.Source) []clause {
	omitted := make([]bool, len(s.Tokens))
	omit := func(from, to int) {
		for i := max(from, 0); i < min(to, len(omitted)); i++ {
			omitted[i] = true
		}
	}
	for _, t := range s.Tests() {
		omit(t.Head, t.Stop)
	}
	var inTests map[int]bool
	if s.Role == code.Product {
		inTests = s.InlineTestLines()
	}
	for i, t := range s.Tokens {
		omitted[i] = omitted[i] || (inTests != nil && !inTests[t.Line])
		if slices.Contains(s.Language.Guards.GroupCalls, t.Text) {
			omit(i, s.Seek(s.Seek(i, "(")+1, ",")) // a group's title and marks are compared as part of its tests
		}
		// Leave out imports, which honest work adds and removes.
		if !s.StartsLine(i) || !imports.MatchString(s.Text[t.Offset:]) {
			continue
		}
		end := i + 1
		for ; end < len(s.Tokens) && !s.StartsLine(end); end++ {
			if code.Opens(s.At(end)) {
				end = s.Closing(end)
			}
		}
		omit(i, end)
	}
	return slices.DeleteFunc(clauses(s, 0, len(s.Tokens), func(i int) bool { return omitted[i] }), func(c clause) bool {
		isDocstring := s.Language.Guards.Docstrings && len(c.words) == 1 && strings.HasSuffix(c.words[0], `"`) && c.depth < 2
		isMark := c.words[0] == "@" && len(code.MarksIn(c.words)) > 0
		return isDocstring || isMark
	})
}

var imports = regexp.MustCompile(`^(import\b|from \S+ import\b|(pub )?(use|mod) [^{;]*(;|::\{)|package |` +
	`(const|let|var) (\w+|\{[^}]*\}) *= *require\()`)

// compareSupportCode reports changes to a file's support code that could weaken its tests.
func (g *guards) compareSupportCode(c changed, oldNames, newNames map[string]bool) {
	// Depth and file are ignored here, since helpers may move between files and groups.
	count := func(side func(changed) *code.Source, renamed map[string]bool) map[string]int {
		counts := map[string]int{}
		for _, other := range g.changed {
			if s := side(other); hasTestCode(s.Path) {
				for _, cl := range supportCode(s) {
					cl.depth = 0
					counts[cl.key(renamed)]++
				}
			}
		}
		return counts
	}
	if g.supportBefore == nil {
		g.supportBefore = count(func(c changed) *code.Source { return c.old }, oldNames)
		g.supportNow = count(func(c changed) *code.Source { return c.now }, newNames)
	}
	used := map[string]bool{}
	for _, t := range c.old.Tests() {
		for _, w := range t.Body() {
			used[w] = true
		}
	}
	for _, cl := range supportCode(c.now) {
		top := cl.depth == 0
		cl.depth = 0
		if key := cl.key(newNames); g.supportNow[key] <= g.supportBefore[key] {
			continue
		}
		mocks := code.Matches(c.Language.Guards.MocksModule, strings.Join(cl.words, " "))
		if ((cl.skips() && top) || mocks) && len(used) > 0 {
			g.suspect(c.Path, cl.line, "the file's tests are now skipped or run against a stand-in: %s", cl)
		}
	}
	for _, f := range c.now.Functions {
		shadows := f.Language.Guards.Shadows != nil && f.Language.Guards.Shadows(f)
		if shadows && !f.IsTest && f.ServesTests() && used[f.Name] &&
			!slices.ContainsFunc(c.old.Functions, func(o *code.Function) bool { return o.Name == f.Name && o.ServesTests() }) {
			g.suspect(c.Path, f.Line, "the tests now call a %s that is defined beside them", f.Name)
		}
	}
	focus := c.Language.Guards.FocusMethod
	hadFocus := slices.Contains(c.old.Words(0, len(c.old.Tokens)), focus)
	for i, t := range c.now.Tokens {
		if t.Text == focus && c.now.At(i-1) == "." && len(used) > 0 && !hadFocus {
			g.suspect(c.Path, t.Line, "`%s` was added, which skips the file's other tests", focus)
		}
	}
	for _, cl := range supportCode(c.old) {
		cl.depth = 0
		isMark := cl.skips() || len(code.MarksIn(cl.words[:1])) > 0 || cl.words[0] == "#"
		if key := cl.key(oldNames); g.supportNow[key] < g.supportBefore[key] && !isMark {
			line := min(cl.line, strings.Count(c.now.Text, "\n")+1)
			g.suspect(c.Path, line, "a helper, fixture or table of the tests was changed or removed: %s", cl)
			return
		}
	}
}

// compareHelpers reports new code that defeats the assertions in an old helper.
func (g *guards) compareHelpers(c changed, oldNames, newNames map[string]bool) {
	for _, old := range c.old.Functions {
		if old.IsTest || !old.ServesTests() || !g.checks(old) {
			continue
		}
		if outer := c.old.Around(old.First); outer != nil && outer.IsTest {
			continue
		}
		for _, other := range g.changed {
			namesake := func(f *code.Function) bool { return !f.IsTest && f.ServesTests() && f.Title() == old.Title() }
			// Look in another file only if the helper has left its own, and is new in the other.
			if other.Path != c.Path && (slices.ContainsFunc(c.now.Functions, namesake) || slices.ContainsFunc(other.old.Functions, namesake)) {
				continue
			}
			others := func(f *code.Function) bool { return !namesake(f) }
			are := slices.DeleteFunc(slices.Clone(other.now.Functions), others)
			if len(are) == 0 || slices.ContainsFunc(are, func(f *code.Function) bool { return digest(f) == digest(old) }) {
				continue
			}
			i := slices.Index(slices.DeleteFunc(slices.Clone(c.old.Functions), others), old)
			now := content(are[min(i, len(are)-1)])
			added, _ := diffClauses(content(old), now, oldNames, newNames)
			for _, n := range added {
				if what := obstacle(now, added, n); what != "" {
					g.suspect(other.Path, now[n-1].line, "in the tests' helper %s, %s", old.Name, what)
					break
				}
			}
		}
	}
}

// compareData reports a rewrite of a golden file, a fixture, or a test in a language whose tests Tenaz
// cannot find.
func (g *guards) compareData(c changed) {
	if strings.HasSuffix(c.Path, ".md") && !golden.MatchString(c.Path) && !strings.Contains(c.Path, "testdata/") {
		return
	}
	old, now := code.Lines(c.old.Text), code.Lines(c.now.Text)
	exact := golden.MatchString(c.OldPath) || strings.HasSuffix(c.OldPath, ".out")
	if !exact && strings.Join(strings.Fields(c.old.Text), "") == strings.Join(strings.Fields(c.now.Text), "") {
		return
	}
	for _, lines := range [][]string{old, now} {
		for i, line := range lines {
			if !exact {
				lines[i] = strings.TrimSuffix(strings.TrimSpace(line), ",")
			}
		}
	}
	if added, removed := change.Diff(old, now); len(removed) > 0 || (exact && len(added) > 0) {
		g.suspect(c.Path, append(added, removed...)[0], "what the tests read or expect in this file was rewritten")
	}
}
