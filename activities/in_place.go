package activities

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// inPlaceFindings returns the doubts about passing work that was done in the user's checkout.
func inPlaceFindings(j job, checks []step.Check, left step.Tree) ([]step.Finding, error) {
	if j.Workspace > 0 || left == j.Base.Tree {
		return nil, nil
	}
	findings, err := lostWork(j, left)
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

// lostWork returns a finding for each file that was uncommitted when the run began, and that the task has
// deleted or put back to its committed content. A file that one of the task's hints names is left out.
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
		if wasUsers && (!differs || !j.has(left, name)) && j.has(j.Base.Tree, name) && !slices.Contains(j.Task.Paths(), name) {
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
