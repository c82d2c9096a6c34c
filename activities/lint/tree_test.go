package lint

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/workflow/plan"
)

// The lints follow a path in their own way, since their tree may be in git.
func TestAHintAlreadyHoldsJustWhenItsCheckIsGreen(t *testing.T) {
	root := t.TempDir()
	files := map[string]string{"empty": "", "plain": "a\nb a\n", "crlf": "a\r\n\r\nb\r\n", "open": "b\na"}
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	must(t, os.Mkdir(filepath.Join(root, "folder"), 0o755))
	must(t, os.Symlink("../plain", filepath.Join(root, "folder/link")))
	var hints []string
	for _, name := range []string{"empty", "plain", "crlf", "open", "folder", "folder/link", "nowhere", "plain/under"} {
		hints = append(hints, "file-exists: "+name, "file-exists: "+name+" non-empty", "file-absent: "+name)
		for _, pattern := range []string{"a", "^a$", "^$", `a\nb`, `\Ab`, `a\r$`, "z"} {
			search := pattern + " in " + name
			hints = append(hints, "grep: "+search, "no-grep: "+search, "grep: "+search+" count:1", "grep: "+search+" min:2")
		}
	}
	in := input(t, root, prd(hints...))
	criteria := in.Plan.Tasks[0].Criteria
	checks, err := check.Checker{Dir: root, Settings: in.Settings}.Criteria(t.Context(), criteria)
	must(t, err)
	holding := linesOf(slices.DeleteFunc(Check(in), func(f plan.Problem) bool {
		return f.Family != alreadyHolds.Name && f.Family != grepTautology.Name
	}))
	for i, c := range criteria {
		if slices.Contains(holding, c.Line) != (checks[i].Reason == "") {
			t.Errorf("%s: the lints differ from the check, whose reason is %q", hints[i], checks[i].Reason)
		}
	}
}
