package cover

import (
	"fmt"
	"math"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/workflow/step"
)

// These bound the lists in a result, which must fit in a message. The percentage counts all
// lines.
const (
	maxFiles = 50
	maxLines = 200
)

// thinMain is the most lines that a main function may have without needing a test. That is
// enough to call the program and report its error.
const thinMain = 3

// cause is why some changed code was not measured.
type cause struct {
	// why states the cause and how to fix it.
	why string
	// tool means that a coverage tool was missing or did not work.
	tool bool
	// byTask means that the task's own change may be to blame. path is the file at fault, if
	// known.
	byTask bool
	path   string
}

// blaming returns the cause with the task's change to path as its culprit. It changes nothing
// if path is empty or the task is already blamed.
func (c cause) blaming(path string) cause {
	if !c.byTask && path != "" {
		c.byTask, c.path = true, path
	}
	return c
}

func (m *measurement) verdict() step.Covered {
	c := step.Covered{Threshold: m.Settings.Threshold, Uncovered: []step.FileLines{}, Gaps: []step.Gap{}}
	addFinding := func(path string, line int, why string) {
		f := step.Finding{Guard: step.CoverageDefeated, Path: path, Line: line, Message: "changed code went unmeasured: " + why}
		if len(c.Findings) < maxFiles && !slices.Contains(c.Findings, f) {
			c.Findings = append(c.Findings, f)
		}
	}
	addGap := func(path string, cause cause) {
		why := cause.why
		if cause.byTask {
			addFinding(cause.path, 0, why)
		}
		i := slices.IndexFunc(c.Gaps, func(g step.Gap) bool { return g.Why == why })
		if i < 0 {
			i, c.Gaps = len(c.Gaps), append(c.Gaps, step.Gap{Why: why})
		}
		if len(c.Gaps[i].Paths) < maxFiles {
			c.Gaps[i].Paths = append(c.Gaps[i].Paths, path)
		}
	}
	var ran, total int
	var unmeasured, lacksTool bool
	for _, s := range m.targets {
		if s.exempt != "" {
			addGap(s.Path, cause{why: s.exempt}.blaming(s.Path))
			continue
		}
		if s.Language == lang.NotCode && !s.byCommand && m.failure == "" {
			continue
		}
		if cause, ok := m.whyUnmeasured(s); ok {
			addGap(s.Path, cause)
			unmeasured, lacksTool = true, lacksTool || cause.tool
			continue
		}
		if line, ok := s.excludedItem(); ok {
			addGap(s.Path, cause{why: notCompiled})
			addFinding(s.Path, line, notCompiled)
			unmeasured = true
		}
		covered, uncovered := s.count()
		// A criterion that runs the program is not measured, and may run any line of an entry file.
		rest := slices.DeleteFunc(slices.Clone(uncovered), func(line int) bool { return s.Main[line] || (s.IsEntry && m.runsProduct) })
		if len(rest) < len(uncovered) && (m.runsProduct || len(s.Main) <= thinMain) {
			addGap(s.Path, cause{why: entryPoint})
			unmeasured, uncovered = true, rest
		}
		ran, total = ran+len(covered), total+len(covered)+len(uncovered)
		if len(uncovered) > 0 && len(c.Uncovered) < maxFiles {
			c.Uncovered = append(c.Uncovered, step.FileLines{Path: s.Path, Lines: uncovered[:min(len(uncovered), maxLines)]})
		}
	}
	for _, path := range m.notRerun {
		addGap(path, cause{why: notRerun})
	}
	switch {
	case total > 0:
		exact := float64(100*ran) / float64(total)
		// Rounded down, so that a failure never shows the threshold itself.
		c.Status, c.Percent = step.CoveragePassed, new(math.Floor(float64(1000*ran)/float64(total))/10)
		if exact < c.Threshold {
			c.Status = step.CoverageFailed
		}
	case unmeasured:
		c.Status = step.Unmeasured
	default:
		c.Status = step.NotApplicable
	}
	c.Red = c.Status == step.CoverageFailed || (m.Settings.Require && (c.Status == step.Unmeasured || lacksTool))
	return c
}

const (
	entryPoint  = "entry-point code that no test runs; to measure it, have a test call it or run the program"
	notCompiled = "compiled only for another platform, tag or feature; add a test criterion that builds it, or add the files to coverage.exclude"
	notRerun    = "changed tests count only if a criterion runs them, as Tenaz cannot select tests for this runner; have a criterion run them"
	noTool      = "Tenaz has no coverage tool for this language; set coverage.command and coverage.report, or add the files to coverage.exclude"
)

// whyUnmeasured returns the cause, if the whole file has to be left out of the percentage.
func (m *measurement) whyUnmeasured(s *target) (c cause, ok bool) {
	hooked := slices.ContainsFunc(m.starts, func(st start) bool { return st.language == s.Language })
	measured := slices.ContainsFunc(m.targets, func(o *target) bool { return o.Language == s.Language && o.ran != nil })
	script := m.setup.scripts[s.Language]
	switch {
	case m.failure != "":
		return cause{why: m.failure, tool: true, byTask: !m.uninstalled}.blaming(m.setup.script), true
	case s.byCommand:
	case s.Language.Coverage == nil:
		c = cause{why: noTool}
		if m.Settings.Command != "" && m.setup.script != s.Path {
			c = c.blaming(m.setup.script)
		}
		return c, true
	case m.unreported[s.Language] && !measured && m.tested[s.Language] && !hooked:
		why := fmt.Sprintf("the %s tests passed but reported no coverage; let them exit in the usual way", s.Language)
		return cause{why: why, tool: true, byTask: true}, true
	case !m.tested[s.Language]:
		return cause{why: fmt.Sprintf("no criterion of the task runs %s tests; add one that does", s.Language)}.blaming(script), true
	case m.missing[s.Language] != "" && s.ran == nil:
		why := fmt.Sprintf("a coverage tool for %s is missing: %s. %s", s.Language, m.missing[s.Language], s.Language.Coverage.Cure)
		return cause{why: why, tool: true, byTask: m.unreported[s.Language]}.blaming(m.setup.dropped[s.Language]).blaming(script), true
	case !hooked && !measured:
		why := fmt.Sprintf("the %s tests ran out of Tenaz's reach, as in a container or with the environment replaced; "+
			"start the runner from PATH, or set coverage.command", s.Language)
		return cause{why: why, tool: true}.blaming(script), true
	}
	if c := s.Language.Coverage; s.ran == nil && c != nil && c.Excluded != nil {
		file := code.Edited{Path: s.Path, OldPath: s.OldPath, Before: m.readBefore, Now: m.read, HasMain: len(s.Main) > 0}
		if excluded, blame := c.Excluded(file); excluded {
			return cause{why: notCompiled}.blaming(blame), true
		}
	}
	return cause{why: entryPoint}, s.IsEntry && m.runsProduct && !s.loaded()
}
