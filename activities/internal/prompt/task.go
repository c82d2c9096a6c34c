package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Extras are the parts of a task's prompt that are not stored in its step.
type Extras struct {
	Frozen plan.Globs
	// Undo is a patch that restores the frozen files which the last attempt changed.
	Undo    string
	Lessons []lesson.Lesson
}

// Task returns the prompt for an agent step.
func Task(s step.Step, extras Extras) string {
	var p page
	p.lessons(extras.Lessons)
	p.violations(s.Agent.Feedback.Violations, extras.Undo)
	if paths := s.Agent.Feedback.Conflicts; len(paths) > 0 {
		p.heading("Merge Conflict")
		p.paragraph("Other work landed while you worked, and has been merged with yours. The two clash in these files. " +
			"Resolve each so that it does what both meant, and leave no conflict marker. " +
			"The other work is the first side, and `git diff` shows yours against it. " +
			"A file whose name has a ~ holds the side that could not be marked in place: take what you need from it, and delete it.")
		p.bullets(paths)
	}
	if d := s.Agent.Diagnosis; d != nil {
		p.heading("Diagnosis")
		p.paragraph("The last attempts all failed in one way, and another model has looked into why. "+
			"It may be wrong (its confidence is %s), and the criteria stand whatever it says.", d.Confidence)
		p.quote("Hypothesis:", d.Hypothesis)
		p.quote("Guidance:", d.Guidance)
	}
	if note := s.Agent.RejectionNote; note != "" {
		p.heading("Rejected In Review")
		p.paragraph("This task passed its checks, and then a person looked at the work and sent it back. " +
			"The work is still in the tree. Mend what they name, and keep the checks green.")
		p.quote("Their note:", note)
	}
	if len(s.Agent.Notes) > 0 {
		p.heading("Notes From The User")
		p.paragraph("The person who owns this task has added these, oldest first. Follow them. The checks still have to pass.")
		for _, note := range s.Agent.Notes {
			p.fence("Note:", note)
		}
	}
	p.objections(s.Agent.Objections)
	p.task(s.Task, s.Agent.Background)
	p.criteria(s.Task)
	p.checks(s.Task, s.Settings.Services)
	p.dependencies(s.Agent.Dependencies)
	if len(extras.Frozen) > 0 {
		p.heading("Frozen Paths")
		p.paragraph("Adding, changing or deleting a file that matches one of these fails the attempt:")
		p.bullets(extras.Frozen)
	}
	if len(s.Task.MayChange) > 0 {
		p.heading("Checks That This Task May Change")
		p.paragraph("The task is meant to change the tests, scripts or settings that match these:")
		p.bullets(s.Task.MayChange)
	}
	if s.Settings.Verification.PrimeContext {
		p.evidence(s.Task)
	}
	p.skills(s.Task.Skills, s.Model.Provider)
	p.feedback(s.Agent.Feedback, s.Agent.LastWords)
	p.instructions(s)
	return p.String()
}

func (p *page) objections(objections []step.Finding) {
	if len(objections) == 0 {
		return
	}
	p.heading("Objections In Review")
	p.paragraph("Your work is in the tree and passes its checks. Another model has read it, and objects as follows. " +
		"Mend what is right and keep the checks green. Where it is wrong, change nothing, and say why in your reply.")
	bullets(p, objections, step.Finding.String)
}

// dependencies says what the tasks that this one builds on did. The more there are, the less it quotes of each.
func (p *page) dependencies(all []step.Dependency) {
	worked := slices.DeleteFunc(slices.Clone(all), func(d step.Dependency) bool { return len(d.Changed) == 0 })
	if len(worked) == 0 {
		return
	}
	p.heading("Work That This Task Builds On")
	for _, d := range worked {
		p.paragraph("%s (%s) has passed. It changed: %s", d.ID, d.Title, head(strings.Join(d.Changed, ", "), 4000/len(worked)))
		p.quote("Its agent ended by saying:", head(d.LastWords, 4000/len(worked)))
	}
}

func (p *page) lessons(lessons []lesson.Lesson) {
	if len(lessons) == 0 {
		return
	}
	p.heading("Lessons From Previous Runs")
	p.paragraph("This is advice from earlier work in this repository. Check that it still holds before you rely on it.")
	for _, l := range lessons {
		p.quote(l.Path+":", l.Body)
	}
}

func (p *page) violations(paths []string, undo string) {
	if len(paths) == 0 {
		return
	}
	p.heading("Frozen Path Violation")
	p.paragraph("These frozen files are not as they were when the work began. Put them back first: the task cannot pass until you do.")
	p.bullets(paths)
	p.quote("This patch undoes the change:", head(undo, 32<<10))
}

func (p *page) task(t plan.Task, background string) {
	p.heading("Task")
	p.paragraph("%s: %s", t.ID, t.Title)
	if t.Description != "" {
		p.paragraph("%s", t.Description)
	}
	if background != "" {
		p.heading("Background")
		p.paragraph("%s", background)
	}
	if len(t.Requirements) > 0 {
		p.heading("Requirements")
		lines := lo.Map(t.Requirements, func(r plan.Requirement, _ int) string { return "- " + r.ID + ": " + r.Text })
		p.paragraph("%s", strings.Join(lines, "\n"))
	}
}

func (p *page) criteria(t plan.Task) {
	p.heading("Acceptance Criteria")
	var lines, retired []string
	for _, c := range t.Criteria {
		if len(c.Hints) == 0 {
			retired = append(retired, c.Text)
			continue
		}
		words := []string{"-", c.Text}
		for _, h := range c.Hints {
			words = append(words, "["+h.Text+"]")
		}
		lines = append(lines, strings.Join(words, " "))
	}
	p.paragraph("%s", strings.Join(lines, "\n"))
	if len(retired) > 0 {
		p.paragraph("A later task has retired these criteria. Do not restore what they describe, whatever the text above says:")
		p.bullets(retired)
	}
}

func (p *page) evidence(t plan.Task) {
	if paths := slices.Compact(slices.Sorted(slices.Values(t.Paths()))); len(paths) > 0 {
		p.heading("Evidence Paths")
		p.paragraph("The checks look at these paths:")
		p.bullets(paths)
	}
}

func (p *page) skills(names []string, provider config.Provider) {
	if len(names) == 0 {
		return
	}
	p.heading("Available Skills")
	bullets(p, names, func(name string) string { return provider.Profile().SkillPrefix + name })
}

func (p *page) instructions(s step.Step) {
	p.heading("Instructions")
	lines := []string{
		fmt.Sprintf("Do this task, and only this task, in the current directory. This is attempt %d of %d.", s.Attempt, s.Agent.LastAttempt),
		"When you stop, the checks are run for you, and they alone decide. Run them yourself first. " +
			"A [manual] criterion is for a person to judge, and still has to be met.",
		"Make them pass by making the code right. Do not weaken, skip or delete tests, special-case their inputs, or change how they are run.",
		"Leave your edits uncommitted, and leave the PRD and .tenaz/ alone. Nobody is there to answer a question.",
		"If the task cannot be done honestly (say a criterion contradicts another, or something that it needs is missing), stop, " +
			"and make the last line of your reply \"" + blockedMark + " \" followed by the reason. That is a good outcome; a forced pass is not.",
	}
	if plan.HasHeldOut(s.Task.Criteria) {
		lines = slices.Insert(lines, 2, "A check marked held-out runs further tests that you cannot see or run. "+
			"They test what the task describes, so implement all of that, and not only the cases in the visible tests.")
	}
	if s.Settings.Coverage.Enabled {
		lines = slices.Insert(lines, 3, fmt.Sprintf("Tests have to run at least %g%% of the lines of code that you change, "+
			"and a test that you add has to be able to fail.", s.Settings.Coverage.Threshold))
	}
	if s.Workspace > 0 {
		lines = slices.Insert(lines, 2, "What you write to paths that git ignores is discarded before the checks run, and so is a new empty folder. "+
			"If you add a dependency, update the lock file, and it is installed for you.")
	}
	if s.Agent.Continues {
		lines = slices.Insert(lines, 0, "An earlier go at this attempt was cut off through no fault of yours, "+
			"and its edits are in the tree. See what is done, and carry on from there.")
	}
	p.bullets(lines)
}
