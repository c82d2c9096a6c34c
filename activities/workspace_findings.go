package activities

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

// workspaceFindings returns the findings about work that has passed in a workspace. began is when its checks began.
func workspaceFindings(j job, began time.Time) (findings []step.Finding) {
	// A missing installer is no finding: the checks then ran on the user's own dependencies, as they would
	// in the checkout.
	if failure := j.workspace.failure; failure != nil && !errors.As(failure, new(noInstallerError)) && j.changesALockFile() {
		findings = append(findings, step.Finding{Guard: step.SetUpFailed, Message: fmt.Sprintf("after the task's change, %.600s", failure)})
	}
	named := j.Task.Paths()
	for _, c := range j.Task.Criteria {
		for _, h := range c.Hints {
			named = append(named, pathWord.FindAllString(h.Command, -1)...)
		}
	}
	for _, file := range j.workspace.discarded {
		isNamed := slices.ContainsFunc(named, func(word string) bool { return strings.HasPrefix(file+"/", path.Clean(word)+"/") })
		// A file older than the checks is the user's copy. One that a check has built would be newer.
		info, err := os.Lstat(filepath.Join(j.checkout.Root, file))
		if isNamed && err == nil && !info.IsDir() && info.ModTime().Before(began.Add(-time.Second)) {
			return append(findings, step.Finding{
				Guard: step.StaleOutput,
				Message: "the agent rewrote " + file + ", which git ignores, so the checks ran on your own copy of it; " +
					"if a build writes it, have the hint run that build",
			})
		}
	}
	return findings
}

func (j job) changesALockFile() bool {
	changed, _ := j.changed(j.Base.Tree, j.Input)
	return slices.ContainsFunc(changed, func(p string) bool { return installs[path.Base(p)] != "" })
}
