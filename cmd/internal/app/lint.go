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

// lintOptions vary how a PRD is linted.
type lintOptions struct {
	// lessons turns on the unaddressed-lesson lint.
	lessons bool
	// tree, if set, is used in place of the work tree.
	tree lumen.Files
}

// lint returns the lints' findings, sorted by line, without the parser's own warnings. A PRD that does
// not parse gets none, since its plan is incomplete.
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
		in.Lessons, _ = p.Lessons() // Project.Library warns of unreadable files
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

// shownWarnings is the most lint warnings that a run prints before it starts.
const shownWarnings = 20

// warnOfLints prints the lint warnings for tasks that have not started. A started task is left out because
// its work is already in the tree, so its hints would all seem to prove nothing.
func (p *Project) warnOfLints(doc Document, source Source, settings config.Config, stored *report.Run) {
	ahead := map[plan.TaskID]bool{}
	for _, t := range source.Plan.Tasks {
		if was := stored.Task(t.ID); was == nil || (was.Status == workflow.Pending && len(was.Attempts) == 0) {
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
