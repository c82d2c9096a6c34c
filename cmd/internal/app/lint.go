package app

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lint"
	"github.com/tenaz/tenaz/activities/lumen"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
)

// lintOptions say what a PRD is held to.
type lintOptions struct {
	// lessons includes unaddressed-lesson.
	lessons bool
	// tree stands in for the work tree, if it is set.
	tree lumen.Files
}

// lint returns the lints' findings by line, each with its lint's name as its
// family. They do not include the source's own warnings. A PRD with problems has
// no findings, since its plan is only what could be made out.
func (p *Project) lint(source Source, settings config.Config, opts lintOptions) []plan.Problem {
	if len(source.Problems) > 0 && source.Plan.Format == "" {
		return nil
	}
	in := lint.Input{
		Plan: source.Plan, Path: source.Path, Content: source.Content,
		Settings: settings, Tree: opts.tree, SkillDirs: p.skillDirs(settings),
	}
	if in.Tree == nil {
		in.Tree = storage.Folder(p.Root)
	}
	if opts.lessons {
		in.Lessons, _ = p.Lessons() // Library is what warns of those skipped
	}
	return lint.Check(in)
}

func (p *Project) skillDirs(settings config.Config) []string {
	usual := config.SkillDirs()
	for _, dir := range config.SkillDirs() {
		usual = append(usual, "~/"+dir)
	}
	home, homeErr := os.UserHomeDir()
	var dirs []string
	for _, dir := range slices.Concat(usual, settings.Skills.SearchPaths) {
		switch rest, atHome := strings.CutPrefix(dir, "~/"); {
		case filepath.IsAbs(dir):
			dirs = append(dirs, dir)
		case !atHome:
			dirs = append(dirs, filepath.Join(p.Root, dir))
		case homeErr == nil:
			dirs = append(dirs, filepath.Join(home, rest))
		}
	}
	return dirs
}

// shownWarnings is the most that a run prints before it starts.
const shownWarnings = 20

// warnOfLints shows the warnings for the tasks that are yet to start. The tree
// holds the work of the others, so their hints would all seem to prove nothing.
func (p *Project) warnOfLints(doc Document, source Source, settings config.Config, stored *report.Run) {
	ahead := map[plan.TaskID]bool{}
	for _, t := range source.Plan.Tasks {
		if was := stored.Task(t.ID); was == nil || was.Status == workflow.Pending && len(was.Attempts) == 0 {
			ahead[t.ID] = true
		}
	}
	if len(ahead) == 0 {
		return
	}
	found := slices.Concat(source.Warnings, p.lint(source, settings, lintOptions{}))
	found = slices.DeleteFunc(found, func(w plan.Problem) bool { return w.Task != "" && !ahead[w.Task] })
	slices.SortStableFunc(found, byLine)
	for _, w := range found[:min(len(found), shownWarnings)] {
		p.Warn("%s [%s]", doc.Describe(w), w.Family)
	}
	if more := len(found) - shownWarnings; more > 0 {
		p.Warn("and %d more; `tenaz validate %s` lists them all", more, doc.Name)
	}
}
