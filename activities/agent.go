package activities

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/tenaz/tenaz/activities/internal/prompt"
	"github.com/tenaz/tenaz/workflow/step"
)

// agent has the executor work on the task. Nothing that it says is a verdict.
func (j job) agent(ctx context.Context) (step.Result, error) {
	timeout := cmp.Or(j.Task.AgentTimeout, time.Duration(j.Settings.Timeouts.AgentSeconds)*time.Second)
	result, reply, err := j.call(ctx, request{role: step.Executing, session: j.Agent.Session, timeout: timeout, prompt: j.prompt})
	if err != nil {
		return result, err
	}
	result.Called.Summary, result.Called.Blocked = summary(reply), prompt.Blocked(reply)
	result.Tree, err = j.snapshot(j.Base.Rules)
	return result, err
}

func (j job) prompt() (string, error) {
	var undo strings.Builder
	if paths := j.Agent.Feedback.Violations; len(paths) > 0 {
		if err := j.repo.Patch(j.keep, &undo, j.Input, j.Base.Tree, paths[:min(len(paths), 50)]...); err != nil {
			return "", err
		}
	}
	return prompt.Task(j.Step, prompt.Extras{Frozen: j.frozen(j.Base), Undo: undo.String()}), nil
}

// FirstPrompt returns what the agent would be told on an attempt that has no
// feedback to give.
func FirstPrompt(s step.Step) string {
	return prompt.Task(s, prompt.Extras{Frozen: job{Step: s}.frozen(s.Base)})
}

func summary(reply string) string {
	const most = 300
	words := []rune(strings.Join(strings.Fields(reply), " "))
	if len(words) > most {
		return string(words[:most]) + "…"
	}
	return string(words)
}
