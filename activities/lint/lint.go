// Package lint finds the criteria of a plan that would prove nothing, before an
// agent is paid to meet them. It runs nothing. Where it cannot tell whether a
// criterion is sound, it stays silent.
package lint

import (
	"fmt"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/activities/lumen"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
)

// rule is one lint.
type rule struct {
	Name plan.Family
	// Explanation says, in markdown, when the lint reports a finding.
	Explanation string
	// Strict means that --strict turns its findings into errors.
	Strict bool

	check func(*pass)
}

// rules returns every lint, the strict ones first.
func rules() []rule {
	return []rule{
		grepTarget, vacuousShell, grepTautology, frozenOverlap, docEcho, uncoveredRequirement,
		unreviewedScaffold, neverRed, emptyMatch,
		alreadyHolds, existenceOnly, hintPath, cachedVerification, discardedEvidence, skillResolution,
		unaddressedLesson, maskedExit, shellNegation, uncountableTests, quotedPattern, contradiction, manualOnly, unmatchedGlob,
		ungated,
	}
}

// Strict reports whether --strict turns the findings of the named lint into errors.
func Strict(family plan.Family) bool {
	return slices.ContainsFunc(rules(), func(r rule) bool { return r.Name == family && r.Strict })
}

// Input is a parsed plan, and the project that it is checked against.
type Input struct {
	Plan plan.Plan
	// Path is the PRD's path from the root, and Content is its text.
	Path     string
	Content  []byte
	Settings config.Config
	// Tree is the code before any work.
	Tree lumen.Files
	// SkillDirs are the folders on disk that may hold a NAME/SKILL.md.
	SkillDirs []string
	// Lessons is the library of lessons, some of which require the plan to have certain criteria.
	Lessons []lesson.Lesson
}

// Check returns the findings, sorted by line. Each has its lint's name as its family.
func Check(in Input) []plan.Problem {
	p := &pass{Input: in, files: map[string]*file{}, patterns: map[string]pattern{}, scripts: map[string]*runner.Command{}}
	all := rules()
	if in.Plan.Format != "" {
		// The Voyage format has no syntax for fixing what the other lints would report.
		all = []rule{neverRed, unmatchedGlob}
		p.Plan.Tasks = append(slices.Clip(in.Plan.Tasks), plan.Task{Criteria: in.Plan.Verification})
	}
	for _, rule := range all {
		p.rule = rule.Name
		rule.check(p)
	}
	slices.SortStableFunc(p.found, func(a, b plan.Problem) int { return a.Line - b.Line })
	return p.found
}

// pass is one run of the lints over a plan. It caches work that several lints share.
type pass struct {
	Input
	rule  plan.Family
	found []plan.Problem

	files    map[string]*file
	patterns map[string]pattern
	scripts  map[string]*runner.Command
	// retired maps a task to the hints of earlier tasks that no longer have to hold once it has passed.
	// It is filled on first use.
	retired map[plan.TaskID][]plan.Hint
}

func (p *pass) reportf(task plan.TaskID, line int, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if task != "" {
		message = string(task) + ": " + message
	}
	p.found = append(p.found, plan.Problem{Family: p.rule, Line: line, Task: task, Message: message})
}

// site is a hint, with its task and criterion.
type site struct {
	plan.Hint
	task      *plan.Task
	criterion *plan.Criterion
}

func (p *pass) flag(s site, format string, args ...any) {
	p.reportf(s.task.ID, s.criterion.Line, format, args...)
}

// sites returns a task's hints of the given kinds, or all of them.
func sites(t *plan.Task, kinds ...plan.HintKind) []site {
	var found []site
	for i := range t.Criteria {
		for _, h := range t.Criteria[i].Hints {
			if len(kinds) == 0 || slices.Contains(kinds, h.Kind) {
				found = append(found, site{h, t, &t.Criteria[i]})
			}
		}
	}
	return found
}

func eachTask(check func(*pass, *plan.Task)) func(*pass) {
	return func(p *pass) {
		for i := range p.Plan.Tasks {
			check(p, &p.Plan.Tasks[i])
		}
	}
}

func eachHint(check func(*pass, site), kinds ...plan.HintKind) func(*pass) {
	return eachTask(func(p *pass, t *plan.Task) {
		for _, s := range sites(t, kinds...) {
			check(p, s)
		}
	})
}

// quote puts text in backticks for a message, and shortens it if it is long.
func quote(text string) string {
	const most = 80
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return "`" + text + "`"
}
