// Package clash tells when meeting one hint means breaking another.
package clash

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/plan"
)

// Then is the tree on which the earlier hint held.
type Then struct {
	Files []string
	Read  func(path string) ([]byte, error)
	// ReadNow reads from the final tree instead.
	ReadNow func(path string) ([]byte, error)
}

func (t Then) has(path string) bool {
	return slices.ContainsFunc(t.Files, func(file string) bool { return within(file, path) })
}

// Undoes reports whether the later hint demands a change that breaks the
// earlier. In doubt the answer is no, since yes excuses a red check.
func Undoes(later, earlier plan.Hint, then Then) bool {
	// That a folder is no file, or a file no folder, demands nothing.
	if test, path, negated := fileTest(later); negated && test != "-e" && slices.Contains(then.Files, path) != (test == "-f") {
		return false
	}
	later, earlier = plain(later), plain(earlier)
	switch {
	case later.Kind == plan.FileAbsent:
		paths := earlier.Paths()
		if earlier.Kind == plan.Shell {
			paths = operands(earlier.Command)
		}
		// What was in no tree is some command's output, or no path at all.
		return earlier.Kind != plan.FileAbsent && slices.ContainsFunc(paths, func(p string) bool { return within(p, later.Path) && then.has(p) })
	case earlier.Kind == plan.FileAbsent:
		return later.Kind != plan.Shell && looksIn(later, earlier.Path)
	case earlier.Kind == plan.HTTP:
		// The answer to a request that changes something depends on what came before.
		return (earlier.Method == http.MethodGet || earlier.Method == http.MethodHead) && later.Kind == plan.HTTP && later.Method == earlier.Method && later.URL == earlier.URL &&
			later.Follow == earlier.Follow && later.Status != earlier.Status
	case later.Path != earlier.Path:
		return false
	case earlier.Kind == plan.Grep && later.Kind == plan.NoGrep:
		content, err := then.Read(earlier.Path)
		return implies(earlier.Pattern, later.Pattern) || err == nil && bans(later.Pattern, earlier.Pattern, content)
	case earlier.Kind == plan.NoGrep && later.Kind == plan.Grep:
		content, err := then.ReadNow(earlier.Path)
		return err == nil && implies(later.Pattern, earlier.Pattern) && accountsFor(later.Pattern, earlier.Pattern, content)
	case earlier.Kind == plan.Grep && later.Kind == plan.Grep && later.Pattern == earlier.Pattern:
		return earlier.Count > 0 && max(later.Count, later.Min) > earlier.Count ||
			later.Count > 0 && later.Count < max(earlier.Count, earlier.Min)
	}
	return false
}

func within(p, dir string) bool { return p == dir || strings.HasPrefix(p, dir+"/") }

func looksIn(h plan.Hint, dir string) bool {
	return slices.ContainsFunc(h.Paths(), func(p string) bool { return within(p, dir) })
}
