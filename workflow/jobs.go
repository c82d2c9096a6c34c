package workflow

import (
	"net/url"
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// isolates reports whether a task that starts now gets a workspace.
func (s *State) isolates(t *task) bool {
	return len(t.RunsOn) > 0 || s.prefersIsolation() && !callsUsersServer(t.Task, s.settings) &&
		!slices.ContainsFunc(t.Paths(), func(path string) bool { return slices.Contains(s.ignoredTargets, path) })
}

func (s *State) prefersIsolation() bool {
	return s.options.Remote || s.options.JobCount(s.settings) > 1
}

// targets returns the paths that hints name, if that bears on where tasks run.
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

// mayStart reports whether there is room for a task. One in the user's tree is
// alone, and with one job so is any, so that it gets the last task's lesson.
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

// checkoutBusy reports whether something other than t has the user's tree.
func (s *State) checkoutBusy(t *task) bool {
	return slices.ContainsFunc(s.open, func(o *openStep) bool { return o.Placement == step.InPlace }) ||
		slices.ContainsFunc(s.active, func(other *task) bool { return other != t && (other.workspace == 0 || other.landing) })
}

// freeWorkspace returns the lowest number that is not in use, so that few are made.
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

// callsUsersServer reports whether a hint names a local server that Tenaz does
// not start, which can only be running the user's own tree.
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
