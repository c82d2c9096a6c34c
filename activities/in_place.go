package activities

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/workflow/step"
)

// inPlaceFindings returns the findings about passing work that was done in the user's checkout.
func inPlaceFindings(j job, checks []step.Check, left step.Tree) ([]step.Finding, error) {
	if j.Workspace > 0 || left == j.Base.Tree {
		return nil, nil
	}
	findings, err := lostWork(j, left)
	for _, name := range j.Base.DotenvFiles {
		if !j.onDisk(name) {
			findings = append(findings, step.Finding{Guard: step.UsersWorkLost, Message: "the task deleted your " + name + ", which git ignores and so no snapshot holds"})
		}
	}
	for _, h := range j.Settings.OnUsersServer(j.Task) {
		before := slices.ContainsFunc(j.Base.Baselines, func(b step.Baseline) bool { return b.Hint == h.Text && b.Passed })
		after := slices.ContainsFunc(checks, func(c step.Check) bool { return c.Hint == h.Text && c.Passed })
		if before && after {
			findings = append(findings, step.Finding{
				Guard: step.StaleServer,
				Message: "[" + h.Text + "] passed before the change too, on a server that Tenaz did not start and that may be " +
					"running the old code; add the server to [[services]]",
			})
		}
	}
	return findings, err
}

// lostWork returns findings for the files in which the task discarded work that was uncommitted when the run began.
// The task may have deleted or reverted such a file, or removed every line that the user had added. Deleting or
// reverting a file that a hint names does not count by itself, since the hint may ask for it.
func lostWork(j job, left step.Tree) ([]step.Finding, error) {
	if j.StartHead == "" {
		return nil, nil
	}
	committed, err := j.repo.CommitTree(j.keep, j.StartHead, j.Start)
	if err != nil {
		return nil, nil //nolint:nilerr // the commit has been pruned, so nothing says what was uncommitted
	}
	uncommitted, err1 := j.changed(committed, j.Start)
	byTask, err2 := j.changed(j.Base.Tree, left)
	stillUncommitted, err3 := j.changed(committed, left)
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	var lost []string
	for _, name := range byTask {
		_, wasUsers := slices.BinarySearch(uncommitted, name)
		_, differs := slices.BinarySearch(stillUncommitted, name)
		if !wasUsers || !j.has(j.Base.Tree, name) {
			continue
		}
		gone := (!differs || !j.has(left, name)) && !slices.Contains(j.Task.Paths(), name)
		if gone || (j.has(committed, name) && lostEveryLine(j, name, committed, left)) {
			lost = append(lost, name)
		}
	}
	var findings []step.Finding
	for some := range slices.Chunk(lost, 100) {
		command := fmt.Sprintf("git --git-dir=%s --work-tree=. --literal-pathspecs restore --source=%s --", shellQuote(j.repo.Dir()), j.Base.Tree)
		for _, name := range some {
			command += " " + shellQuote(name)
		}
		findings = append(findings, step.Finding{
			Guard: step.UsersWorkLost, Path: some[0],
			Message: "the task discarded work of yours that was not committed; to get it back, run this at the top of the checkout: " + command,
		})
	}
	return findings, nil
}

// lostEveryLine reports whether the user had added lines to a committed file, and the task has kept none of them.
func lostEveryLine(j job, name string, committed, left step.Tree) bool {
	lines := func(t step.Tree) map[string]bool {
		content, _ := j.repo.ReadFile(j.keep, t, name)
		set := map[string]bool{}
		for line := range strings.Lines(string(content)) {
			set[strings.TrimSpace(line)] = true
		}
		return set
	}
	old, before, after, lost := lines(committed), lines(j.Base.Tree), lines(left), false
	for line := range lines(j.Start) {
		if line == "" || old[line] || !before[line] {
			continue
		}
		if after[line] {
			return false
		}
		lost = true
	}
	return lost
}

// dotenvFiles returns the ignored .env files that are in the checkout now.
func dotenvFiles(j job, rules step.Rules) ([]string, error) {
	withheld, err := j.repo.WithheldPaths(j.keep, rules)
	return slices.DeleteFunc(withheld, func(name string) bool { return !secret.IsDotenv(name) || !j.onDisk(name) }), err
}

func (j job) onDisk(name string) bool {
	_, err := os.Lstat(filepath.Join(j.checkout.Root, name))
	return err == nil
}
