package lint

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/text"
)

var uncoveredRequirement = rule{
	Name:        "uncovered-requirement",
	Explanation: "No criterion proves a requirement",
	Strict:      true,
	check: eachTask(func(p *pass, t *plan.Task) {
		proved := map[string]bool{}
		for _, c := range t.Criteria {
			for _, id := range c.Proves {
				proved[id] = true
			}
		}
		for _, r := range t.Requirements {
			if !proved[r.ID] {
				p.reportf(t.ID, r.Line, "no criterion proves %s; add [proves: %[1]s] to the one that checks it, or write one", r.ID)
			}
		}
	}),
}

var manualOnly = rule{
	Name:        "manual-only",
	Explanation: "A task has no automated hint, so no agent will work on it",
	check: eachTask(func(p *pass, t *plan.Task) {
		if len(sites(t)) == len(sites(t, plan.Manual)) {
			p.reportf(t.ID, t.Line, "every hint is [manual], so the task goes to review without an agent's work; "+
				"add a hint that is red until the work is done")
		}
	}),
}

var skillResolution = rule{
	Name:        "skill-resolution",
	Explanation: "A skill that a task names is on no search path",
	check: eachTask(func(p *pass, t *plan.Task) {
		for _, name := range t.Skills {
			// Skip a name of the form plugin:skill, since only the agent's CLI knows where plugins are kept.
			if !strings.Contains(name, ":") && !p.hasSkill(name) {
				p.reportf(t.ID, t.Line, "there is no skill %s; "+
					"install it as .claude/skills/%s/SKILL.md or under .agents/skills, or add its parent folder to skills.search_paths",
					quote(name), name)
			}
		}
	}),
}

func (p *pass) hasSkill(name string) bool {
	return filepath.IsLocal(name) && slices.ContainsFunc(p.SkillDirs, func(dir string) bool {
		info, err := os.Stat(filepath.Join(dir, name, "SKILL.md"))
		return err == nil && info.Mode().IsRegular()
	})
}

var unaddressedLesson = rule{
	Name:        "unaddressed-lesson",
	Explanation: "A lesson's `requires` is unmet (`analyze` only)",
	check: func(p *pass) {
		for _, u := range lesson.Obligations(p.Lessons, p.Plan) {
			where := "the PRD"
			if u.Lesson.Requires.InEachTask {
				where = "this task"
			}
			p.reportf(u.Task.ID, u.Task.Line, "%s requires a criterion that matches %s; "+
				"add one to %s", u.Lesson.Path, quote(u.Lesson.Requires.Criterion.String()), where)
		}
	},
}

var (
	scaffold = regexp.MustCompile(`<!--\s*(zurdo|tenaz):scaffold\s+unreviewed\b`)
	codeSpan = regexp.MustCompile("`[^`]*`")
	fence    = regexp.MustCompile("^(```+|~~~+)([^`]*)$")
)

var unreviewedScaffold = rule{
	Name:        "unreviewed-scaffold",
	Explanation: "A `<!-- zurdo:scaffold unreviewed` comment is still there",
	Strict:      true,
	check: func(p *pass) {
		var (
			task   plan.TaskID
			opened string
		)
		ahead := p.Plan.Tasks
		for i, line := range strings.Split(text.Decode(p.Content), "\n") {
			for ; len(ahead) > 0 && ahead[0].Line <= i+1; ahead = ahead[1:] {
				task = ahead[0].ID
			}
			switch mark := fence.FindStringSubmatch(strings.TrimSpace(line)); {
			case mark != nil && opened == "":
				opened = mark[1]
			case mark != nil && mark[2] == "" && strings.HasPrefix(mark[1], opened):
				opened = ""
			case opened == "" && scaffold.MatchString(line) && scaffold.MatchString(codeSpan.ReplaceAllString(line, "")):
				p.reportf(task, i+1, "this scaffold is marked as unreviewed; check the criteria that it wrote, then delete the comment")
			}
		}
	},
}
