package guard

import (
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/storage/tree"
)

func isSettingsFile(name string) bool { return len(runner.SettingsFiles(name)) > 0 }

// checkRunnerSettings reports changes to the runners' settings files.
func (g *guards) checkRunnerSettings() {
	report := func(path string, line int, what string) {
		g.reconfigured = true
		g.suspect(path, line, "the test runner's set-up was changed: %.200s", what)
	}
	for _, f := range g.changed {
		edit := runner.SettingsChange{Path: f.Path, Old: f.old.Text, New: f.now.Text, Added: f.Kind == tree.Added, TestsBefore: g.testsBefore}
		for _, kind := range runner.SettingsFiles(f.Path) {
			if line, what := kind.Compare(edit); what != "" {
				report(f.Path, line, what)
			}
		}
	}
}
