package activities

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/prompt"
	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/step"
)

// keptActions is how many of an agent's steps a diagnosis may look back on.
const keptActions = 60

// agent has the executor work on the task. Nothing that it says is a verdict.
func (j job) agent(ctx context.Context) (step.Result, error) {
	result, outcome, err := j.call(ctx, request{role: step.Executing, session: j.Agent.Session, timeout: j.agentTimeout(), prompt: j.prompt})
	if err != nil {
		return result, err
	}
	// The edits went with the workspace, so the call has to go on.
	result.Interrupted = result.Interrupted || j.lost && result.Called.Fault == nil
	c := result.Called
	reply := secret.Mask(outcome.Reply)
	c.Summary, c.Blocked, c.Outside = summary(reply), prompt.Blocked(reply), outcome.Outside
	c.Actions = outcome.Actions[max(0, len(outcome.Actions)-keptActions):]
	if noted, err := os.ReadFile(j.lessonsNote()); err == nil {
		c.Lessons = strings.Split(string(noted), "\x00")
	}
	result.Tree, err = j.snapshot(j.Base.Rules)
	return result, err
}

func (j job) prompt() (string, error) {
	var undo string
	if paths := j.Agent.Feedback.Violations; len(paths) > 0 {
		var err error
		if undo, err = j.diff(j.Input, j.Base.Tree, paths[:min(len(paths), 50)]...); err != nil {
			return "", err
		}
	}
	lessons := advice(j.checkout, j.Step)
	return prompt.Task(j.Step, prompt.Extras{Frozen: j.frozen(j.Base), Undo: undo, Lessons: lessons}), j.noteLessons(lessons)
}

// FirstPrompt returns what the agent would be told if a step began now.
func FirstPrompt(checkout storage.Checkout, s step.Step) string {
	return prompt.Task(s, prompt.Extras{Frozen: job{Step: s}.frozen(s.Base), Lessons: advice(checkout, s)})
}

// advice matches a first attempt on what the task declares, and a retry on what failed.
func advice(checkout storage.Checkout, s step.Step) []lesson.Lesson {
	if s.Origin != nil {
		var sent []lesson.Lesson
		for _, a := range s.Origin.Lessons {
			sent = append(sent, lesson.Lesson{Path: a.Path, Body: a.Body})
		}
		return sent
	}
	task := lesson.Declared(s.Task)
	if s.Agent.Feedback.Attempt > 0 {
		task = lesson.Failed(s.Task, s.Agent.Feedback)
	}
	library, _ := checkout.Lessons()
	lessons := lesson.Advice(library, task)
	return lessons[:min(len(lessons), s.Settings.Reason.MaxLessonsInjected)]
}

// lessonsNote is in the spool, since the library may change before a crash's resume.
func (j job) lessonsNote() string { return filepath.Join(j.spool(j.ID), "lessons") }

func (j job) noteLessons(lessons []lesson.Lesson) error {
	if len(lessons) == 0 {
		return nil
	}
	var paths []string
	for _, l := range lessons {
		paths = append(paths, l.Path)
	}
	if err := storage.WriteFile(j.lessonsNote(), []byte(strings.Join(paths, "\x00"))); err != nil {
		return err
	}
	return j.checkout.CountLessons(paths)
}

func summary(reply string) string {
	const most = 300
	words := []rune(strings.Join(strings.Fields(reply), " "))
	if len(words) > most {
		return string(words[:most]) + "…"
	}
	return string(words)
}
