package guard

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
)

// A check that none of the task's criteria runs cannot be judged by running. One rule applies to it: it
// may be moved or reformatted, and may gain rows (lines of code) that let the old ones run as before.
// Any other change is a finding.

var (
	// golden matches the paths of files that hold a test's expected output.
	golden = regexp.MustCompile(`(?i)(^|[/._-])(goldens?|expected|want|approved)([/._-]|$)`)
	// cutsTestShort and cutsFileShort match a row that may keep the checks of a test, or of a file, from running.
	cutsTestShort = regexp.MustCompile(`\b(return|continue|break|goto|recover|_?[eE]xit|mock|patch|spyOn|setattr|` + skipWords + `)\b`)
	cutsFileShort = regexp.MustCompile(`^pytestmark |^(jest|vi) \. mock |\. only \(|^f(it|describe) \(`)
	opensBlock    = regexp.MustCompile(`\b(if|elif|else|for|while|switch|match|func|function|fn|def|class|try|except|catch|with)\b|= >`)
	// assignment matches a row that gives something a value, and captures the names on its left.
	assignment = regexp.MustCompile(`(?:^|[{;:] )(?:(?:const|let|var|mut) )*([\w$]+(?: , [\w$]+)*)(?: \. \w+| \[ [^\]]* \])* (?:[-+*/:] )?= [^=>]|` +
		`^(?:def|function|fn) (\w+)`)
	definition = regexp.MustCompile(`^(?:(?:def|fn|function) (\w+)|(\w+) *=[^=])`)
	groupRow   = regexp.MustCompile(`^(describe|suite) (\. \w+ )?\( \S`)
	importRow  = regexp.MustCompile(`^(import|from|use|pub use|mod|package) | require \(|^(\S+ )?"\S+"$`)
)

// checkUnrun applies test_weakened to what the run with the earlier checks has not judged.
func (r earlierRun) checkUnrun() {
	for _, c := range r.changed {
		if slices.Contains(r.blamed, c.Path) || slices.Contains(r.blamed, c.OldPath) {
			continue
		}
		if r.reportReplacement(c) || c.Kind == tree.Added {
			continue
		}
		hasFunctions := c.old.Language.Guards.FindFunctions != nil && !strings.Contains("/"+c.OldPath, "/testdata/")
		switch {
		case hasFunctions && hasTestCode(c.OldPath):
			old := lang.Parse(c.OldPath, []byte(r.earlierText(c)))
			r.compareTests(old, c)
			if !r.vouchesFor(c.Path) {
				r.compareSupport(old, c)
			}
		case (servesTests(c.OldPath) || (c.Language == lang.NotCode && golden.MatchString(c.OldPath))) && !r.vouchesFor(c.Path):
			r.compareData(c)
		}
	}
}

// earlierText returns a file as it was before the task, but with the renames that the task made in it.
func (g *guards) earlierText(c changed) string {
	return change.Revert(c.now.Text, g.changedChecks(c.Path, change.Hunks(c.old.Text, c.now.Text)))
}

// weakening is a harmful change to a test. how completes the sentence "the test was ...".
type weakening struct {
	path       string
	line       int
	title, how string
}

// compareTests raises one finding for each way in which a file's tests were weakened.
func (r earlierRun) compareTests(old *code.Source, c changed) {
	var first []weakening
	count := map[string]int{}
	// A renamed test keeps its place among the file's tests.
	for i, test := range old.Tests()[:min(len(old.Tests()), len(c.old.Tests()))] {
		w, weakened := r.compareTest(test, r.successor(c.old.Tests()[i]))
		if !weakened || r.MayChange.Match(w.path) {
			continue
		}
		if count[w.how]++; count[w.how] == 1 {
			first = append(first, w)
		}
	}
	for _, w := range first {
		others := ""
		if n := count[w.how] - 1; n > 0 {
			others = fmt.Sprintf("; the same goes for %d more in this file", n)
		}
		r.addFinding(config.TestWeakened, w.path, w.line, "the test %.200q was %s%s", w.title, w.how, others)
	}
}

// compareTest compares an earlier test with what it has become, which may be nil.
func (r earlierRun) compareTest(old, now *code.Function) (w weakening, weakened bool) {
	if now == nil {
		now = r.sameBody(old)
	}
	platformFile := old.Language.Guards.PlatformFile
	switch {
	case now != nil && (!holdsTests(now.Path) || (code.Matches(platformFile, now.Path) && !code.Matches(platformFile, old.Path))):
		return weakening{now.Path, now.Line, old.Title(), "moved to a file that is not always run"}, true
	case slices.ContainsFunc(r.tests, func(t *code.Function) bool { return r.passed[t] && t.Path == old.Path && t.Title() == old.Title() }):
		return weakening{}, false
	case now == nil:
		return weakening{old.Path, old.Line, old.Title(), "removed"}, true
	case now.NewMark(old) != "":
		return weakening{now.Path, now.Line, old.Title(), "marked " + now.NewMark(old)}, true
	}
	line := firstLoss(rowsOf(old), rowsOf(now))
	return weakening{now.Path, max(line, now.Line), old.Title(), "changed, and no criterion runs it"}, line > 0
}

// compareSupport compares the helpers of a file's tests, and the code outside its functions.
func (r earlierRun) compareSupport(old *code.Source, c changed) {
	const what = "a helper, fixture or table was changed, and no criterion runs all of its tests"
	for _, f := range old.Functions {
		if f.IsTest || !f.ServesTests() || old.Around(f.Head-1) != nil || r.sameBody(f) != nil {
			continue
		}
		i := slices.IndexFunc(c.now.Functions, func(now *code.Function) bool { return now.Title() == f.Title() })
		if i < 0 || firstLoss(rowsOf(f), rowsOf(c.now.Functions[i])) > 0 {
			r.addFinding(config.TestWeakened, c.Path, f.Line, what)
			return
		}
	}
	for name, line := range shadowedImports(c.now) {
		if shadowedImports(old)[name] == 0 {
			r.addFinding(config.TestWeakened, c.Path, line, "the tests now use a %s that is defined beside them", name)
		}
	}
	before, after := rowsOutsideFunctions(old), rowsOutsideFunctions(c.now)
	line := firstLoss(before, after)
	skipsAll := func(row code.Row) bool { return cutsFileShort.MatchString(row.Text()) }
	if i := slices.IndexFunc(after, skipsAll); i >= 0 && !slices.ContainsFunc(before, skipsAll) {
		line = after[i].Line
	}
	if line > 0 && c.Kind != tree.Deleted {
		r.addFinding(config.TestWeakened, c.Path, line, what)
	}
}

// shadowedImports returns the names that a test file both imports and defines, with the line of each definition.
func shadowedImports(s *code.Source) map[string]int {
	var imported []string
	lines, text := map[string]int{}, code.Lines(s.Text)
	for _, row := range s.Rows() {
		if importRow.MatchString(row.Text()) {
			imported = append(imported, row.Tokens...)
		} else if m := definition.FindStringSubmatch(text[row.Line-1]); m != nil && s.Role != code.Product && slices.Contains(imported, m[1]+m[2]) {
			lines[m[1]+m[2]] = row.Line
		}
	}
	return lines
}

// compareData raises a finding if the task rewrote a golden file, a fixture, or a test file in a language
// whose tests Tenaz cannot find.
func (r earlierRun) compareData(c changed) {
	if strings.HasSuffix(c.Path, ".md") && !golden.MatchString(c.Path) && !strings.Contains(c.Path, "testdata/") {
		return
	}
	exact := golden.MatchString(c.OldPath) || strings.HasSuffix(c.OldPath, ".out")
	withoutLayout := strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "", ",", "").Replace
	lines := func(text string) (list []string) {
		for _, line := range code.Lines(text) {
			if !exact {
				line = withoutLayout(line)
			}
			list = append(list, line)
		}
		return list
	}
	old, now := lines(r.earlierText(c)), lines(c.now.Text)
	added, removed := change.Diff(old, now)
	if (exact && len(added)+len(removed) > 0) || (len(removed) > 0 && strings.Join(old, "") != strings.Join(now, "")) {
		r.addFinding(config.TestWeakened, c.Path, append(added, removed...)[0], "what the tests read or expect in this file was rewritten")
	}
}

// firstLoss returns a line at which now has lost one of the old rows, or has gained one that may cut the
// old ones short. It returns 0 if there is none. Removing a row that skips a test is no loss.
func firstLoss(old, now []code.Row) (line int) {
	texts := func(rows []code.Row) (list []string) {
		for _, row := range rows {
			list = append(list, withoutLayout(row.Tokens))
		}
		return list
	}
	if strings.Join(texts(old), "") == strings.Join(texts(now), "") {
		return 0
	}
	added, removed := change.Diff(texts(old), texts(now))
	var kept []code.Row
	for i, row := range now {
		if !slices.Contains(added, i+1) && word.MatchString(row.Text()) {
			kept = append(kept, row)
		}
	}
	for _, n := range added {
		row := now[n-1]
		next := slices.IndexFunc(kept, func(k code.Row) bool { return k.Line > row.Line })
		if next >= 0 && (cutsTestShort.MatchString(row.Text()) || kept[next].Line <= blockEnd(now, n-1) || feeds(row, kept[next:])) {
			return row.Line
		}
	}
	for _, n := range removed {
		if words := old[n-1].Tokens; len(code.MarksIn(words)) == 0 && !slices.ContainsFunc(words, skipWord.MatchString) {
			return old[n-1].Line
		}
	}
	return 0
}

// blockEnd returns the last line of the block that row i opens, or 0 if it opens none.
func blockEnd(rows []code.Row, i int) (line int) {
	if !opensBlock.MatchString(rows[i].Text()) {
		return 0
	}
	end := code.ClosingRow(rows, i)
	text := rows[end].Text()
	if lacksBraces := end == i && rows[i].Tokens[0] == "if" && strings.HasSuffix(text, ")"); lacksBraces && end+1 < len(rows) {
		end++
	}
	for strings.HasSuffix(text, ":") && end+1 < len(rows) && rows[end+1].Indent > rows[i].Indent {
		end++
	}
	return rows[end].Line
}

// feeds reports whether a row assigns to a name that the later rows read before they assign to it themselves.
func feeds(row code.Row, later []code.Row) bool {
	return slices.ContainsFunc(assignedBy(row), func(name string) bool {
		i := slices.IndexFunc(later, func(r code.Row) bool { return slices.Contains(r.Tokens, name) })
		if i < 0 || name == "_" {
			return false
		}
		_, value, _ := strings.Cut(later[i].Text(), "= ")
		return !slices.Contains(assignedBy(later[i]), name) || slices.Contains(strings.Fields(value), name)
	})
}

func assignedBy(row code.Row) (names []string) {
	for _, m := range assignment.FindAllStringSubmatch(row.Text(), -1) {
		names = append(names, word.FindAllString(m[1]+m[2], -1)...)
	}
	return names
}

// rowsOf returns the rows of a function's whole definition, without its name and docstring.
func rowsOf(f *code.Function) []code.Row {
	part := code.Source{Text: f.Text, Tokens: slices.Clone(f.Tokens[f.Head:min(max(f.Stop, f.End), len(f.Tokens))])}
	part.Tokens = slices.DeleteFunc(part.Tokens, func(t code.Token) bool { return strings.Trim(t.Text, "'\"`") == f.Name })
	return slices.DeleteFunc(part.Rows(), func(row code.Row) bool { return strings.HasPrefix(row.Text(), `"""`) })
}

// rowsOutsideFunctions returns the rows of a test file, other than imports, that are in no function.
func rowsOutsideFunctions(s *code.Source) []code.Row {
	return slices.DeleteFunc(s.Rows(), func(row code.Row) bool {
		inFunction := slices.ContainsFunc(s.Functions, func(f *code.Function) bool { return f.Lines().Contains(row.Line) })
		// A group's marks are compared as part of its tests, and its title does not matter.
		onlyGroups := withoutLayout(row.Tokens) == "}" || (groupRow.MatchString(row.Text()) && !cutsFileShort.MatchString(row.Text()))
		return s.Role == code.Product || onlyGroups || importRow.MatchString(row.Text()) || (inFunction && !cutsFileShort.MatchString(row.Text()))
	})
}
