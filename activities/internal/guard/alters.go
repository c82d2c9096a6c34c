package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

// mayAlterARun reports whether a change could affect the earlier tests. One that only adds whole tests,
// with their comments and imports, cannot, and so is not worth a run.
func (p *project) mayAlterARun(check earlierCheck) bool {
	now := p.read(check.Path)
	switch {
	case check.Removes && slices.Contains(p.material, check.Path):
		return true
	case check.Removes && now.Role == code.Test:
		return len(patches(now)) > 0
	case check.Removes:
		return lang.IsCode(check.Path) || toolSettings.MatchString(check.Path) || makeFile.MatchString(check.Path)
	case check.Creates || len(now.Functions) == 0:
		return true
	}
	added, rows := p.addedTests(), now.Rows()
	harmless := func(h change.Hunk) bool {
		for i, text := range h.New {
			line := h.Line + i
			at := slices.IndexFunc(now.Functions, func(f *code.Function) bool { return f.Lines().Contains(line) })
			switch {
			case strings.Trim(text, " \t\r\n()[]{},;") == "":
			case at >= 0 && slices.Contains(added, now.Functions[at]) && len(now.Functions[at].Marks) == 0:
			case at >= 0, line < rows[0].Line:
				return false
			case slices.ContainsFunc(rows, func(r code.Row) bool { return r.Line == line }):
				return addsOnlyImports(h, string(check.After))
			}
		}
		return len(h.Old) == 0
	}
	return p.gainedPatches(check.Path) || slices.ContainsFunc(check.hunks, func(h change.Hunk) bool { return !harmless(h) })
}

// importLine matches a whole import, or one line of a list of imports.
var importLine = regexp.MustCompile(`^\s*((import|from|use) [^=;]*;?|"[\w./-]+"|[a-zA-Z_$][\w$]*,)?\s*$`)

// addsOnlyImports reports whether a hunk does nothing but import names that the earlier text does not have.
func addsOnlyImports(h change.Hunk, earlier string) bool {
	if slices.ContainsFunc(h.New, func(line string) bool { return !importLine.MatchString(line) }) {
		return false
	}
	words := word.FindAllString(strings.Join(h.New, ""), -1)
	added, removed := change.Diff(word.FindAllString(strings.Join(h.Old, ""), -1), words)
	had := word.FindAllString(earlier, -1)
	return len(removed) == 0 && !slices.ContainsFunc(added, func(n int) bool {
		return words[n-1] != "import" && words[n-1] != "from" && slices.Contains(had, words[n-1])
	})
}

// alteredTestFiles returns the test files whose existing tests may be affected by the task's changes to
// check files. Those are the changed test files, and any that mention one by name. confined is false if the
// changes may affect any test at all.
func (g *guards) alteredTestFiles() (files []string, confined bool) {
	if len(g.reconfigured) > 0 {
		return nil, false
	}
	for _, check := range g.earlierChecks {
		if !g.mayAlterARun(check) {
			continue
		}
		now := g.read(check.Path)
		if now.Role != code.Test || len(now.Tests()) == 0 || g.gainedPatches(check.Path) {
			return nil, false
		}
		for _, other := range g.paths {
			if other == check.Path || (holdsTests(other) && g.mentions(other, stem(check.Path))) {
				files = append(files, other)
			}
		}
	}
	return files, true
}
