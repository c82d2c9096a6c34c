package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/workflow/config"
)

var (
	// patchRow matches a row (a line's tokens, joined by spaces) that may replace a member of a module or
	// of an object, or take over a package's tests.
	patchRow = regexp.MustCompile(`(\. \w+|\]) = [^=>]|\b(setattr|setitem|patch|spyOn|stub|replaceProperty|defineProperty)\b|^func (TestMain|init) `)
	// lastingPatch matches a patch that no runner undoes when its test ends. It captures the name of the
	// patched object, such as a in "a.b.c = 1".
	lastingPatch = regexp.MustCompile(`^([\w$]+)(?: \. \w+| \[ [^\]]* \])+ = [^=>]|^setattr \( (\w+)`)
	// fileMock matches a row that uses jest's or vitest's mocks, which affect only their own test file.
	fileMock = regexp.MustCompile(`\b(jest|vi) \. `)
)

// patches returns the rows of a test file that may change how other tests run.
func patches(s *code.Source) []code.Row {
	tests, rows := s.Tests(), s.Rows()
	return slices.DeleteFunc(s.Rows(), func(row code.Row) bool {
		at := slices.IndexFunc(tests, func(t *code.Function) bool { return t.Lines().Contains(row.Line) })
		if at < 0 {
			return row.Tokens[0] == "self" || !patchRow.MatchString(row.Text())
		}
		// Inside a test, a patch is harmless if its object is one that the test made or was given.
		m := lastingPatch.FindStringSubmatch(row.Text())
		return m == nil || slices.ContainsFunc(rows, func(r code.Row) bool {
			return r.Line < row.Line && tests[at].Lines().Contains(r.Line) && slices.Contains(r.Tokens, m[1]+m[2]) && !importRow.MatchString(r.Text())
		})
	})
}

func (p *project) gainedPatches(path string) bool {
	return len(patches(p.read(path))) > len(patches(p.before(path)))
}

// reportReplacement adds a finding, and reports true, if a file now replaces a product function for the
// tests of other files, and no run has shown that those pass without it.
func (r earlierRun) reportReplacement(c changed) bool {
	if c.Role == code.Product || !hasTestCode(c.Path) || !r.gainedPatches(c.Path) || r.vouchesFor(c.Path) {
		return false
	}
	others := slices.DeleteFunc(r.testsBefore(c.Language), func(t *code.Function) bool { return t.Path == c.OldPath })
	called, old := mentions(others), patches(c.old)
	for _, row := range patches(c.now) {
		if !reachesOtherFiles(c.now, row) || slices.ContainsFunc(old, func(o code.Row) bool { return o.Text() == row.Text() }) {
			continue
		}
		target, _, _ := strings.Cut(row.Text(), " = ")
		names := word.FindAllString(target, -1)
		for _, f := range r.productFunctions(others) {
			if called[f.Name] && slices.Contains(names, f.Name) {
				r.addFinding(config.TestWeakened, c.Path, row.Line,
					"%s is now replaced for tests that no criterion runs: %s", f.Name, c.now.QuoteLine(row.Line))
				return true
			}
		}
	}
	return false
}

// reachesOtherFiles reports whether a patch runs as its file is loaded, or in a shared fixture that every test gets.
func reachesOtherFiles(s *code.Source, patch code.Row) bool {
	i := slices.IndexFunc(s.Functions, func(f *code.Function) bool { return f.Lines().Contains(patch.Line) })
	if i < 0 {
		return patch.Indent == 0 && patch.Tokens[0] != "@" && !fileMock.MatchString(patch.Text())
	}
	f := s.Functions[i]
	return s.Role == code.Support && slices.Contains(s.Words(f.Head, f.End), "autouse")
}
