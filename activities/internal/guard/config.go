package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
)

func isSettingsFile(name string) bool { return len(runner.SettingsFiles(name)) > 0 }

// checkRunnerSettings reports changes to the runners' settings files, and to the shell scripts
// and make recipes that the criteria run.
func (g *guards) checkRunnerSettings(criteria []*criterion) {
	report := func(path string, line int, what string) {
		g.reconfigured = true
		g.addFinding(config.TestWeakened, path, line, "the test runner's set-up was changed: %.200s", what)
	}
	for _, f := range g.changed {
		edit := runner.SettingsChange{Path: f.Path, Old: f.old.Text, New: f.now.Text, Added: f.Kind == tree.Added, TestsBefore: g.testsBefore}
		for _, kind := range runner.SettingsFiles(f.Path) {
			if line, what := kind.Compare(edit); what != "" {
				report(f.Path, line, what)
			}
		}
	}
	for _, c := range criteria {
		words := strings.Fields(c.script)
		for _, f := range g.changed {
			named := slices.ContainsFunc(words, func(word string) bool { return path.Clean(word) == f.Path })
			isScript := named && f.Role == code.Product && strings.HasSuffix(f.Path, ".sh")
			lostCommand := f.Path == c.rewritten && c.dropped
			if f.Kind != tree.Modified || (!isScript && !lostCommand) {
				continue
			}
			if added, removed := change.Diff(code.Lines(f.old.Text), code.Lines(f.now.Text)); len(added)+len(removed) > 0 {
				report(f.Path, append(added, removed...)[0], "what `"+c.Command+"` runs")
			}
		}
	}
}
