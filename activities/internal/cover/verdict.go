package cover

import (
	"fmt"
	"math"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/workflow/step"
)

// These keep a result small enough to travel. The percentage counts everything.
const (
	maxFiles = 50
	maxLines = 200
)

// thinMain is the most lines that a main may have and need no test: enough to
// call the program and report its error.
const thinMain = 3

// cures say how to get the tool for each language that has hooks.
var cures = map[change.Language]string{
	change.Go:         "Install Go 1.20 or later",
	change.Python:     "Install coverage.py for the interpreter that runs the tests (`python3 -m pip install coverage`)",
	change.Rust:       "Install the tools with `cargo install cargo-llvm-cov` and `rustup component add llvm-tools`",
	change.JavaScript: "For vitest, install one with `npm install --save-dev @vitest/coverage-v8`",
}

func (m *measurement) verdict() step.Covered {
	c := step.Covered{Threshold: m.Settings.Threshold, Uncovered: []step.FileLines{}, Gaps: []step.Gap{}}
	doubt := func(path string, line int, why string) {
		f := step.Finding{Guard: step.CoverageDefeated, Path: path, Line: line, Message: "changed code went unmeasured: " + why}
		if len(c.Findings) < maxFiles && !slices.Contains(c.Findings, f) {
			c.Findings = append(c.Findings, f)
		}
	}
	gap := func(s *subject, cause cause) {
		why := cause.why
		if cause.byTask {
			doubt(cause.path, 0, why)
		}
		i := slices.IndexFunc(c.Gaps, func(g step.Gap) bool { return g.Why == why })
		if i < 0 {
			i, c.Gaps = len(c.Gaps), append(c.Gaps, step.Gap{Why: why})
		}
		if len(c.Gaps[i].Paths) < maxFiles {
			c.Gaps[i].Paths = append(c.Gaps[i].Paths, s.Path)
		}
	}
	var ran, total int
	var unmeasured, wanting bool
	for _, s := range m.subjects {
		if s.exempt != "" {
			gap(s, cause{why: s.exempt}.or(s.Path))
			continue
		}
		if s.Language == change.NotCode && !s.reported && m.broken == "" {
			continue
		}
		if cause, ok := m.whyUnmeasured(s); ok {
			gap(s, cause)
			unmeasured, wanting = true, wanting || cause.tool
			continue
		}
		if line, ok := s.gatedItem(); ok {
			gap(s, cause{why: gatedAway})
			doubt(s.Path, line, gatedAway)
			unmeasured = true
		}
		covered, uncovered := s.count()
		if rest := slices.DeleteFunc(slices.Clone(uncovered), func(line int) bool { return s.main[line] }); len(rest) < len(uncovered) &&
			(m.proven || len(s.main) <= thinMain) {
			gap(s, cause{why: entryPoint})
			unmeasured, uncovered = true, rest
		}
		ran, total = ran+len(covered), total+len(covered)+len(uncovered)
		if len(uncovered) > 0 && len(c.Uncovered) < maxFiles {
			c.Uncovered = append(c.Uncovered, step.FileLines{Path: s.Path, Lines: uncovered[:min(len(uncovered), maxLines)]})
		}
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
	c.Red = c.Status == step.CoverageFailed || m.Settings.Require && (c.Status == step.Unmeasured || wanting)
	return c
}

const entryPoint = "entry-point code that no test runs; to measure it, have a test call it or run the program"

// whyUnmeasured gives the cause if a whole file is left out.
func (m *measurement) whyUnmeasured(s *subject) (c cause, ok bool) {
	hooked := slices.ContainsFunc(m.starts, func(st start) bool { return st.language() == s.Language })
	measured := slices.ContainsFunc(m.subjects, func(o *subject) bool { return o.Language == s.Language && o.ran != nil })
	script := m.setup.scripts[s.Language]
	switch {
	case m.broken != "":
		return cause{why: m.broken, tool: true, byTask: !m.uninstalled}.or(m.setup.script), true
	case s.reported:
	case cures[s.Language] == "":
		c = cause{why: "Tenaz has no coverage tool for this language; set coverage.command and coverage.report, or add the files to coverage.exclude"}
		if m.Settings.Command != "" && m.setup.script != s.Path {
			c = c.or(m.setup.script)
		}
		return c, true
	case m.silenced[s.Language] && !measured && m.tested[s.Language] && !hooked:
		return cause{why: fmt.Sprintf("the %s tests passed but reported no coverage; let them exit in the usual way", s.Language), tool: true, byTask: true}, true
	case !m.tested[s.Language]:
		return cause{why: fmt.Sprintf("no criterion of the task runs %s tests; add one that does", s.Language)}.or(script), true
	case m.missing[s.Language] != "" && s.ran == nil:
		why := fmt.Sprintf("a coverage tool for %s is missing: %s. %s", s.Language, m.missing[s.Language], cures[s.Language])
		return cause{why: why, tool: true, byTask: m.silenced[s.Language]}.or(m.setup.dropped[s.Language]).or(script), true
	case !hooked && !measured:
		why := fmt.Sprintf("the %s tests ran out of Tenaz's reach, as in a container or with the environment replaced; "+
			"start the runner from PATH, or set coverage.command", s.Language)
		return cause{why: why, tool: true}.or(script), true
	}
	if s.ran == nil {
		if c, ok = m.gated(s); ok {
			return c, true
		}
	}
	return cause{why: entryPoint}, s.isEntry && m.proven && !s.loaded()
}
