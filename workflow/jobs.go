package workflow

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// isolates reports whether a task that starts now gets a workspace.
func (s *State) isolates(t *task) bool {
	return len(t.RunsOn) > 0 || (s.usesWorkspaces() && s.settings.OnUsersServer(t.Task) == nil)
}

func (s *State) usesWorkspaces() bool { return s.options.InPlace == "" }

// lendWorkspace gives a free workspace to a step that the run's own process does, so that its commands run outside
// the checkout. It does nothing if the run uses no workspaces.
func (s *State) lendWorkspace(h *step.Header) {
	if s.usesWorkspaces() {
		h.Workspace = s.freeWorkspace()
		h.EmptyFirst = slices.Contains(s.dirtyWorkspaces, h.Workspace)
	}
}

// mayStart reports whether there is room for a task. A task in the user's tree runs alone. With one
// job a task also waits for all open steps, so that it gets the lesson from the task before.
func (s *State) mayStart(t *task) bool {
	if !s.isolates(t) || s.options.JobCount(s.settings) == 1 {
		return len(s.active) == 0 && len(s.open) == 0
	}
	return len(s.active) < s.options.JobCount(s.settings) && !s.inPlaceActive() &&
		!slices.ContainsFunc(s.open, func(o *openStep) bool { return o.obsolete })
}

func (s *State) inPlaceActive() bool {
	return slices.ContainsFunc(s.active, func(t *task) bool { return t.workspace == 0 })
}

// checkoutBusy reports whether an open step, or a task other than t, is using the user's tree.
func (s *State) checkoutBusy(t *task) bool {
	return slices.ContainsFunc(s.open, func(o *openStep) bool { return o.Placement == step.InPlace }) ||
		slices.ContainsFunc(s.active, func(other *task) bool { return other != t && (other.workspace == 0 || other.landing.underWay()) })
}

// freeWorkspace returns the lowest workspace number that is not in use, so that workspaces are reused.
func (s *State) freeWorkspace() int {
	n := 1
	for slices.ContainsFunc(s.active, func(t *task) bool { return t.workspace == n }) ||
		slices.ContainsFunc(s.open, func(o *openStep) bool { return o.Workspace == n }) {
		n++
	}
	return n
}

// treeOf returns the tree that holds a task's work.
func (s *State) treeOf(t *task) step.Tree {
	if t != nil && t.workspace > 0 {
		return t.tree
	}
	return s.Tree
}

// rankByChain ranks the tasks so that those with the longest chain of dependants start first.
func (s *State) rankByChain() {
	height := make(map[*task]int, len(s.order))
	for _, t := range slices.Backward(s.order) {
		for _, d := range t.dependants {
			height[t] = max(height[t], height[d]+1)
		}
	}
	for rank, t := range slices.SortedStableFunc(slices.Values(s.order), func(a, b *task) int { return height[b] - height[a] }) {
		t.rank = rank
	}
}
