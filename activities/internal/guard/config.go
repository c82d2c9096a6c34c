package guard

import (
	"fmt"
	"path"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

func isSettingsFile(name string) bool { return len(runner.SettingsFiles(name)) > 0 }

// settingsChanges returns the task's changes to the settings that say which tests a runner runs.
func (p *project) settingsChanges() (found []step.Finding) {
	for _, f := range p.changed {
		edit := runner.SettingsChange{Path: f.Path, Old: f.old.Text, New: f.now.Text, Added: f.Kind == tree.Added, TestsBefore: p.testsBefore}
		for _, kind := range runner.SettingsFiles(f.Path) {
			if line, what := kind.Compare(edit); what != "" {
				found = append(found, step.Finding{Path: f.Path, Line: line, Message: fmt.Sprintf("the test runner's set-up was changed: %.200s", what)})
			}
		}
	}
	return found
}

// checkSettings raises a finding for each change to a runner's settings that was not judged by running the
// criteria with the earlier settings.
func (r earlierRun) checkSettings() {
	for _, f := range r.reconfigured {
		// Only some keys of Cargo.toml are put back for that run, so it proves nothing about the other keys.
		if !slices.Contains(r.blamed, f.Path) && (!r.vouchesFor(f.Path) || path.Base(f.Path) == "Cargo.toml") {
			r.addFinding(config.TestWeakened, f.Path, f.Line, "%s", f.Message)
		}
	}
}
