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

const (
	// keptActions is how many of an agent's actions are kept for a diagnosis.
	keptActions = 60
	// Later prompts describe the agent's work. keptPaths is the most changed files that they list.
	// keptEnding is how many bytes they quote from the end of the agent's reply.
	keptPaths  = 30
	keptEnding = 1500
)

// agent has the agent work on the task. Nothing that the agent says can pass or fail it.
func agent(ctx context.Context, j job) (step.Result, error) {
	call := j.modelCall()
	call.session = j.Agent.Session
	if j.Origin == nil && !call.begun() {
		// The user may have changed an ignored file since the run began.
		if err := j.executor.repo.NotePrivate(j.keep, j.Base.Rules, j.Input); err != nil {
			return step.Result{}, err
		}
	}
	result, outcome, err := call.run(ctx, func() (string, error) { return taskPrompt(j) })
	if err != nil {
		return result, err
	}
	c := result.Called
	if j.workspaceLost && c.Fault == nil {
		result.Interrupted = true // the agent's edits are gone, so it has to carry on
	}
	reply := secret.Mask(outcome.Reply)
	c.Summary, c.Blocked = summary(reply), prompt.Blocked(reply)
	c.Ending = ending(reply)
	c.Outside = outcome.Outside
	c.Actions = outcome.Actions[max(0, len(outcome.Actions)-keptActions):]
	if noted, err := os.ReadFile(lessonsFile(j)); err == nil {
		c.Lessons = strings.Split(string(noted), "\x00")
	}
	if result.Tree, err = j.snapshot(); err != nil {
		return result, err
	}
	changed, err := j.changed(j.Base.Tree, result.Tree)
	result.Changed = changed[:min(len(changed), keptPaths)]
	return result, err
}

func taskPrompt(j job) (string, error) {
	extras := prompt.Extras{Frozen: frozenGlobs(j.Step, j.Base), Lessons: lessonsFor(j.executor.checkout, j.Step)}
	if paths := j.Agent.Feedback.Violations; len(paths) > 0 {
		var err error
		if extras.Undo, err = j.promptDiff(j.Base.Rules, j.Input, j.Base.Tree, paths[:min(len(paths), 50)]...); err != nil {
			return "", err
		}
	}
	return prompt.Task(j.Step, extras), noteLessons(j, extras.Lessons)
}

// FirstPrompt returns what the agent would be told if the step began now.
func FirstPrompt(checkout storage.Checkout, s step.Step) string {
	return prompt.Task(s, prompt.Extras{Frozen: frozenGlobs(s, s.Base), Lessons: lessonsFor(checkout, s)})
}

// lessonsFor picks the lessons for an agent's prompt. A first attempt gets those that match
// what the task declares, and a retry those that match what failed.
func lessonsFor(checkout storage.Checkout, s step.Step) []lesson.Lesson {
	if s.Origin != nil {
		var sent []lesson.Lesson
		for _, l := range s.Origin.Lessons {
			sent = append(sent, lesson.Lesson{Path: l.Path, Body: l.Body})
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

// lessonsFile returns the path of the file that lists the lessons in the prompt. The list is saved beside
// the call's output, since the project's lessons may change between a crash and the resume.
func lessonsFile(j job) string { return filepath.Join(j.executor.spool(j.ID), "lessons") }

func noteLessons(j job, lessons []lesson.Lesson) error {
	if len(lessons) == 0 {
		return nil
	}
	var paths []string
	for _, l := range lessons {
		paths = append(paths, l.Path)
	}
	if err := storage.WriteFile(lessonsFile(j), []byte(strings.Join(paths, "\x00"))); err != nil {
		return err
	}
	return j.executor.checkout.CountLessons(paths)
}

func summary(reply string) string {
	const most = 300
	words := []rune(strings.Join(strings.Fields(reply), " "))
	if len(words) > most {
		return string(words[:most]) + "…"
	}
	return string(words)
}

func ending(reply string) string {
	if reply = strings.TrimSpace(reply); len(reply) > keptEnding {
		return "…" + strings.ToValidUTF8(reply[len(reply)-keptEnding:], "")
	}
	return reply
}
