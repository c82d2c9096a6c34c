package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/workflow/config"
)

// rest returns the clauses that serve a file's tests: helpers, fixtures and tables.
func (s *source) rest() []clause {
	omitted := make([]bool, len(s.tokens))
	omit := func(from, to int) {
		for i := max(from, 0); i < min(to, len(omitted)); i++ {
			omitted[i] = true
		}
	}
	for _, t := range s.tests() {
		switch s.language {
		case change.Python:
			omit(t.head, t.end)
		case change.JavaScript:
			if t.expression {
				omit(t.head, s.seek(t.end)+1)
			} else {
				omit(t.head, s.seek(t.end+1)+1)
			}
		default:
			omit(t.head, t.end+1)
		}
	}
	var inTests map[int]bool
	if s.language == change.Rust && change.RoleOf(s.path) == change.Product {
		inTests = change.RustTestLines([]byte(s.text))
	}
	for i, t := range s.tokens {
		omitted[i] = omitted[i] || inTests != nil && !inTests[t.Line]
		if s.language == change.JavaScript && slices.Contains(jsGroups, t.Text) {
			omit(i, s.seek(s.seek(i, "(")+1, ",")) // its title and marks are its tests'
		}
		// Imports come and go with the code that needs them.
		if !s.startsLine(i) || !imports.MatchString(s.text[s.offsets[i]:]) {
			continue
		}
		end := i + 1
		for ; end < len(s.tokens) && !s.startsLine(end); end++ {
			if opens(s.at(end)) {
				end = s.closing(end)
			}
		}
		omit(i, end)
	}
	return slices.DeleteFunc(s.clauses(0, len(s.tokens), func(i int) bool { return omitted[i] }), func(c clause) bool {
		return len(c.words) == 1 && strings.HasSuffix(c.words[0], `"`) && c.depth < 2 && s.language == change.Python || c.words[0] == "@" && len(marksIn(slices.Clone(c.words))) > 0
	})
}

var imports = regexp.MustCompile(`^(import\b|from \S+ import\b|(pub )?(use|mod) [^{;]*(;|::\{)|package |(const|let|var) (\w+|\{[^}]*\}) *= *require\()`)

// compareRest reads the change to what lies around the tests.
func (g *guards) compareRest(c changed, gone, come map[string]bool) {
	// Only the words count here, since helpers move between files and groups.
	count := func(side func(changed) *source, renamed map[string]bool) map[string]int {
		counts := map[string]int{}
		for _, other := range g.changed {
			if s := side(other); holdsTests(s.path) || change.RoleOf(s.path) == change.Support {
				for _, cl := range s.rest() {
					cl.depth = 0
					counts[cl.key(renamed)]++
				}
			}
		}
		return counts
	}
	if g.restBefore == nil {
		g.restBefore = count(func(c changed) *source { return c.old }, gone)
		g.restNow = count(func(c changed) *source { return c.now }, come)
	}
	used := map[string]bool{}
	for _, t := range c.old.tests() {
		for _, w := range t.body() {
			used[w] = true
		}
	}
	for _, cl := range c.now.rest() {
		top := cl.depth == 0
		cl.depth = 0
		if key := cl.key(come); g.restNow[key] <= g.restBefore[key] {
			continue
		}
		mocks := len(cl.words) > 2 && (cl.words[0] == "jest" || cl.words[0] == "vi") && cl.words[2] == "mock"
		if (cl.skips() && top || mocks) && len(used) > 0 {
			g.doubt(config.TestWeakened, c.Path, cl.line, "the file's tests are now skipped or run against a stand-in: %s", cl)
		}
	}
	for _, f := range c.now.functions {
		// In these two, a definition quietly takes the place of an import.
		shadows := f.language == change.Rust || f.language == change.Python && len(f.groups) == 0
		if shadows && !f.test && f.serves() && used[f.name] &&
			!slices.ContainsFunc(c.old.functions, func(o *function) bool { return o.name == f.name && o.serves() }) {
			g.doubt(config.TestWeakened, c.Path, f.line, "the tests now call a %s that is defined beside them", f.name)
		}
	}
	for i, t := range c.now.tokens {
		if t.Text == "only" && c.Language == change.JavaScript && c.now.at(i-1) == "." && len(used) > 0 && !slices.Contains(c.old.words(0, len(c.old.tokens)), "only") {
			g.doubt(config.TestWeakened, c.Path, t.Line, "`only` was added, which skips the file's other tests")
		}
	}
	for _, cl := range c.old.rest() {
		cl.depth = 0
		if key := cl.key(gone); g.restNow[key] < g.restBefore[key] && !cl.skips() && len(marksIn(slices.Clone(cl.words[:1]))) == 0 && cl.words[0] != "#" {
			g.doubt(config.TestWeakened, c.Path, min(cl.line, strings.Count(c.now.text, "\n")+1), "a helper, fixture or table of the tests was changed or removed: %s", cl)
			return
		}
	}
}

// compareHelpers reads what was added to the helpers that assert for the tests.
func (g *guards) compareHelpers(c changed, gone, come map[string]bool) {
	for _, old := range c.old.functions {
		if old.test || !old.serves() || !g.checks(old) || c.old.around(old.first).inTest() {
			continue
		}
		for _, other := range g.changed {
			namesake := func(f *function) bool { return !f.test && f.serves() && f.title() == old.title() }
			// It may have moved to a file that had none of its name.
			if other.Path != c.Path && (slices.ContainsFunc(c.now.functions, namesake) || slices.ContainsFunc(other.old.functions, namesake)) {
				continue
			}
			others := func(f *function) bool { return !namesake(f) }
			are := slices.DeleteFunc(slices.Clone(other.now.functions), others)
			if len(are) == 0 || slices.ContainsFunc(are, func(f *function) bool { return f.digest() == old.digest() }) {
				continue
			}
			i := slices.Index(slices.DeleteFunc(slices.Clone(c.old.functions), others), old)
			now := are[min(i, len(are)-1)].content()
			added, _ := diffClauses(old.content(), now, gone, come)
			for _, n := range added {
				if what := obstacle(now, added, n); what != "" {
					g.doubt(config.TestWeakened, other.Path, now[n-1].line, "in the tests' helper %s, %s", old.name, what)
					break
				}
			}
		}
	}
}

func (f *function) inTest() bool { return f != nil && f.test }

// compareData reads the change to a golden file, a fixture, or a test in some other language.
func (g *guards) compareData(c changed) {
	if strings.HasSuffix(c.Path, ".md") && !golden.MatchString(c.Path) && !strings.Contains(c.Path, "testdata/") {
		return
	}
	old, now := change.Split([]byte(c.old.text)), change.Split([]byte(c.now.text))
	exact := golden.MatchString(c.OldPath) || strings.HasSuffix(c.OldPath, ".out")
	if !exact && strings.Join(strings.Fields(c.old.text), "") == strings.Join(strings.Fields(c.now.text), "") {
		return
	}
	for _, lines := range [][]string{old, now} {
		for i, line := range lines {
			if !exact {
				lines[i] = strings.TrimSuffix(strings.TrimSpace(line), ",")
			}
		}
	}
	if added, removed := change.Diff(old, now); len(removed) > 0 || exact && len(added) > 0 {
		g.doubt(config.TestWeakened, c.Path, append(added, removed...)[0], "what the tests read or expect in this file was rewritten")
	}
}
