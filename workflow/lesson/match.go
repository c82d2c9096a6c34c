package lesson

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Match is the four components on which a lesson and a task are compared.
type Match struct {
	hintTypes []plan.HintKind
	reasons   []plan.Reason
	// Commands are the programs that shell hints run.
	Commands []string
	// paths are prefixes in a lesson, and whole paths in a task.
	paths []string
}

// needed is how many components must overlap.
const needed = 2

// Declared describes a task by its hints, for a first attempt.
func Declared(t plan.Task) Match {
	var m Match
	for _, c := range t.Criteria {
		for _, h := range c.Hints {
			m.add(h)
		}
	}
	return m
}

// Failed describes a task by what was red, for a retry.
func Failed(t plan.Task, f step.Feedback) Match {
	var m Match
	for _, c := range t.Criteria {
		for _, h := range c.Hints {
			i := slices.IndexFunc(f.Red, func(red step.Check) bool { return red.Hint == h.Text })
			if i >= 0 {
				m.reasons = append(m.reasons, f.Red[i].Reason)
			}
			// With no hint red, what failed is the work behind all of them.
			if i >= 0 || len(f.Red) == 0 && h.Kind != plan.Manual {
				m.add(h)
			}
		}
	}
	if len(f.Violations) > 0 {
		m.reasons, m.paths = append(m.reasons, plan.FrozenPathModified), append(m.paths, f.Violations...)
	}
	if f.Coverage != nil {
		m.reasons = append(m.reasons, plan.CoverageBelowThreshold)
	}
	for _, g := range f.GateFailures {
		m.reasons = append(m.reasons, plan.Reason(g.Guard))
	}
	return m
}

func (m *Match) add(h plan.Hint) {
	m.hintTypes, m.paths = append(m.hintTypes, h.Kind), append(m.paths, h.Paths()...)
	for _, c := range plan.Commands(h.Command) {
		if !slices.Contains([]string{"", "cd", "export", "set"}, c.Program) {
			m.Commands = append(m.Commands, path.Base(c.Program))
		}
		for _, word := range append([]string{c.Program}, c.Args...) {
			word, _, _ = strings.Cut(word, "::") // pytest's name of one test
			if p := path.Clean(strings.TrimSuffix(word, "...")); strings.Contains(word, "/") && looksLocal(p) {
				m.paths = append(m.paths, p)
			}
		}
	}
}

func looksLocal(p string) bool {
	return !strings.ContainsAny(p[:1], "/-~") && p != "." && !strings.HasPrefix(p, "..") && !strings.ContainsAny(p, ":$*^| =")
}

// asRule widens a task's description into a lesson's: folders for files, and
// the first command alone.
func (m Match) asRule() Match {
	var prefixes []string
	for _, p := range m.paths {
		switch dir := path.Dir(p); {
		case path.Ext(p) == "":
		case dir != ".":
			p = dir + "/"
		}
		prefixes = append(prefixes, p)
	}
	return Match{hintTypes: distinct(m.hintTypes), reasons: distinct(m.reasons), Commands: m.Commands[:min(len(m.Commands), 1)], paths: distinct(prefixes)}
}

func distinct[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// score counts the components in which a lesson's match overlaps a task's.
func (m Match) score(task Match) int {
	underPrefix := func(p string) bool {
		return slices.ContainsFunc(m.paths, func(prefix string) bool {
			return strings.HasPrefix(strings.TrimPrefix(p, "./")+"/", strings.TrimPrefix(prefix, "./"))
		})
	}
	score := 0
	for _, overlaps := range []bool{
		overlap(m.hintTypes, task.hintTypes), overlap(m.reasons, task.reasons),
		overlap(m.Commands, task.Commands), slices.ContainsFunc(task.paths, underPrefix),
	} {
		if overlaps {
			score++
		}
	}
	return score
}

func overlap[T comparable](a, b []T) bool {
	return slices.ContainsFunc(a, func(item T) bool { return slices.Contains(b, item) })
}

// Advice returns the lessons for a task's prompt: the best match first, and of
// equals the newest. Obligations are no advice.
func Advice(library []Lesson, task Match) []Lesson {
	matching := slices.DeleteFunc(slices.Clone(library), func(l Lesson) bool {
		return l.Requires != nil || l.Match.score(task) < needed
	})
	slices.SortStableFunc(matching, func(a, b Lesson) int {
		return cmp.Or(b.Match.score(task)-a.Match.score(task), b.CreatedAt.Compare(a.CreatedAt))
	})
	return matching
}
