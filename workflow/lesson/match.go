package lesson

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
	"github.com/tenaz/tenaz/workflow/step"
)

// Match describes a lesson or a task in four ways: kinds of hint, reasons for failure, programs and
// paths.
type Match struct {
	hintTypes []plan.HintKind
	reasons   []plan.Reason
	// Commands are the programs that shell hints run.
	Commands []string
	// paths holds path prefixes if the Match describes a lesson, and whole paths if it describes a task.
	paths []string
}

// minScore is how many of a Match's four fields must overlap for a lesson to apply to a task.
const minScore = 2

// Declared returns a Match built from all of a task's hints, to choose lessons for its first attempt.
func Declared(t plan.Task) Match {
	var m Match
	for _, h := range t.Hints() {
		m.add(h)
	}
	return m
}

// Failed returns a Match built from a task's failed checks, to choose lessons for a retry.
func Failed(t plan.Task, f step.Feedback) Match {
	var m Match
	for _, h := range t.Hints() {
		i := slices.IndexFunc(f.Red, func(red step.Check) bool { return red.Hint == h.Text })
		if i >= 0 {
			m.reasons = append(m.reasons, f.Red[i].Reason)
		}
		// If no hint failed, as when coverage did, describe the task by all of its automated
		// hints.
		if i >= 0 || (len(f.Red) == 0 && h.Kind != plan.Manual) {
			m.add(h)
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
	for _, c := range shell.Parse(h.Command).Calls {
		if !slices.Contains([]string{"cd", "export", "set"}, c.Program) {
			m.Commands = append(m.Commands, c.Name())
		}
		if c.Launched() { // a lesson may name the wrapper that starts the program, such as npx
			m.Commands = append(m.Commands, path.Base(c.Words[0]))
		}
		for _, word := range append([]string{c.Program}, c.Args...) {
			word, _, _ = strings.Cut(word, "::") // drop the test's name from pytest's "file.py::test"
			if p := path.Clean(strings.TrimSuffix(word, "...")); strings.Contains(word, "/") && looksLocal(p) {
				m.paths = append(m.paths, p)
			}
		}
	}
}

func looksLocal(p string) bool {
	return !strings.ContainsAny(p[:1], "/-~") && p != "." && !strings.HasPrefix(p, "..") && !strings.ContainsAny(p, ":$*^| =")
}

// asRule generalises a task's Match for use in a lesson. Files become their folders, and only the
// first command is kept.
func (m Match) asRule() Match {
	var prefixes []string
	for _, p := range m.paths {
		if dir := path.Dir(p); path.Ext(p) != "" && dir != "." {
			p = dir + "/"
		}
		prefixes = append(prefixes, p)
	}
	first := m.Commands[:min(len(m.Commands), 1)]
	return Match{hintTypes: distinct(m.hintTypes), reasons: distinct(m.reasons), Commands: first, paths: distinct(prefixes)}
}

func distinct[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// score counts how many of the four fields overlap between m, a lesson's Match, and a task's.
func (m Match) score(task Match) int {
	underPrefix := func(p string) bool {
		return slices.ContainsFunc(m.paths, func(prefix string) bool {
			return strings.HasPrefix(strings.TrimPrefix(p, "./")+"/", strings.TrimPrefix(prefix, "./"))
		})
	}
	overlaps := []bool{
		lo.Some(m.hintTypes, task.hintTypes), lo.Some(m.reasons, task.reasons),
		lo.Some(m.Commands, task.Commands), slices.ContainsFunc(task.paths, underPrefix),
	}
	return lo.Count(overlaps, true)
}

// Advice returns the lessons for a task's prompt, best match first and then newest first. It leaves out
// lessons with Requires set, which apply to PRDs instead.
func Advice(library []Lesson, task Match) []Lesson {
	matching := slices.DeleteFunc(slices.Clone(library), func(l Lesson) bool {
		return l.Requires != nil || l.Match.score(task) < minScore
	})
	slices.SortStableFunc(matching, func(a, b Lesson) int {
		return cmp.Or(b.Match.score(task)-a.Match.score(task), b.CreatedAt.Compare(a.CreatedAt))
	})
	return matching
}
