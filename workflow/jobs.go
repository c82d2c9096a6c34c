package workflow

import (
	"net/url"
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// isolates reports whether a task that starts now gets a workspace. It does not if its
// hints need the user's own server or ignored files.
func (s *State) isolates(t *task) bool {
	if len(t.RunsOn) > 0 {
		return true
	}
	isIgnored := func(path string) bool { return slices.Contains(s.ignoredTargets, path) }
	return s.prefersIsolation() && !callsUsersServer(t.Task, s.settings) && !slices.ContainsFunc(t.Paths(), isIgnored)
}

func (s *State) prefersIsolation() bool {
	return s.options.Remote || s.options.JobCount(s.settings) > 1
}

// targets returns the paths that hints name, if tasks may get workspaces.
func (s *State) targets() []string {
	var paths []string
	if s.prefersIsolation() {
		for _, t := range s.order {
			paths = append(paths, t.Paths()...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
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
	for slices.ContainsFunc(s.active, func(t *task) bool { return t.workspace == n }) {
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

// rankByChain puts first the tasks that the longest chains of others wait for.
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

var localAddress = regexp.MustCompile(`(?i)(?:\blocalhost\b|\b127(?:\.\d+){3}|\b0\.0\.0\.0|\[::1\])(?::(\d+))?`)

// callsUsersServer reports whether a hint names a local server that Tenaz does not start. Such a
// server runs the code in the user's tree, not the code in a workspace.
func callsUsersServer(t plan.Task, settings config.Config) bool {
	for _, c := range t.Criteria {
		for _, h := range c.Hints {
			for _, named := range localAddress.FindAllStringSubmatch(h.URL+" "+h.Command, -1) {
				if !slices.ContainsFunc(settings.Services, func(service config.Service) bool {
					ready, err := url.Parse(service.Ready)
					return err == nil && ready.Port() == named[1] && localAddress.MatchString(ready.Host)
				}) {
					return true
				}
			}
		}
	}
	return false
}
